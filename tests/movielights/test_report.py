import json
import re
import shutil
from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect

import movielights
from benchmarks.harness import ffmpeg
from benchmarks.report import add_long_film
from movielights.report import write_report
from movielights.storage.journal import note
from movielights.storage.shots import scene_of_shots
from movielights.storage.store import Store
from movielights.tasks.labelling.people import people_labels

TITLE = '=1+1 "千尋" <img src=x onerror=alert(1)> &amp; {{7*7}} #?%'


@pytest.fixture
def page(browser):
    """Fails its test on any error in the console, any dialog, or any request that is not for a file."""
    context, faults = browser.new_context(viewport={"width": 1280, "height": 900}), []
    page = context.new_page()
    page.set_default_timeout(15_000)
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on(
        "request", lambda request: request.url.startswith(("file:", "data:", "blob:")) or faults.append(request.url)
    )
    yield page
    context.close()
    assert faults == []


def key_of(site, title):
    return next(
        key for key, name in site.sql("select video_id, title from videos where kind = 'movie'") if name == title
    )


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def save(page, folder):
    with page.expect_download() as download:
        press(page, "s")
    download.value.save_as(path := folder / download.value.suggested_filename)
    return path


def wait_for(page, condition):
    page.wait_for_function(f"() => {condition}")


def played_from_s(page):
    """Click the best moment, and give the time in the file that the browser goes to."""
    page.locator("video").evaluate("(video) => { video.onseeking = () => (window.from ??= video.currentTime) }")
    page.locator(".moment").first.click()
    wait_for(page, "window.from !== undefined && document.querySelector('video').currentTime > window.from")
    return page.evaluate("window.from")


def test_the_pages_show_the_store_with_titles_as_text_and_play_a_moment(site, page, tmp_path):
    (site.library / "B").rename(site.library / TITLE)
    site.build()
    key, tag = key_of(site, TITLE), "</script><b>dance"
    with site.store.writing():
        site.store.write_rows("tags", key, [{"start_s": 0, "end_s": 1, "tag": tag, "score": 0.9}], {})
        [twin], [row] = (site.store.read("videos", key_of(site, title)).to_pylist() for title in "CD")
        site.store.write_rows("videos", row["video_id"], [row | {"film_id": twin["film_id"]}], {})
        note(site.store, failed={"<i>.mkv": "the file is empty"})
    page.goto(write_report(site.store, tmp_path / "report").as_uri())
    expect(page.locator("#attention")).to_contain_text(re.compile("<i>.mkv.*the file is empty.*same film as D", re.S))
    page.fill("#filter", "千")
    expect(page.locator(".films tbody tr:visible")).to_have_count(1)
    page.get_by_role("link", name=TITLE).click()

    expect(page.locator("h1")).to_have_text(TITLE)
    assert page.locator("#lane-names div").all_text_contents()[-4:] == [
        "Trailer matches",
        "Trailer labels",
        "Label quality",
        f"# {tag}",
    ]
    reasons = site.sql(f"select rejected_because from matches where movie_id = '{key}' order by trailer_start_s")
    assert page.locator(".rejected figcaption").all_text_contents() == [why for (why,) in reasons if why]
    expect(page.locator(".pairs figure")).to_have_count(reasons.count((None,)))
    wait_for(page, "document.querySelector('.moment img').naturalWidth > 0")

    moment = movielights.predict(key, site.store.path).moments[0]
    assert played_from_s(page) == pytest.approx(moment.start_s, abs=0.02)
    page.hover("#timeline")
    expect(page.locator("#tip")).to_contain_text("Predicted score")
    page.mouse.wheel(0, -300)
    wait_for(page, "document.getElementById('timeline').dataset.start > 0")


def test_a_blind_review_saved_in_the_overlay_of_a_read_only_library_is_evaluated(site, page, cli, tmp_path):
    (site.library / "A/highlights.csv").unlink()
    (overlay := tmp_path / "overlay" / "A").mkdir(parents=True)
    site.build(overlay=overlay.parent, train=True)
    library = {path: path.stat().st_mtime_ns for path in site.library.rglob("*")}
    for path in library:
        path.chmod(path.stat().st_mode & 0o555)
    assert json.loads(cli("evaluate", "--json", "--store", site.store.path)[1])["people"] is None

    page.goto(write_report(site.store, tmp_path / "report").as_uri())
    page.get_by_role("link", name="Blind review").first.click()
    expect(page.locator("#scene-name")).to_contain_text("Scene 1 of")
    assert not re.search(r"\d\.\d\d|Trailer|Correct labels", page.inner_text("body"))
    assert page.locator(".moment, .pairs, #lane-names div").count() == 0
    page.fill("#annotator", '=Ann "y", n')
    press(page, "Enter", "y", "ArrowRight")
    page.reload()
    expect(page.locator("#scene-name")).to_contain_text("Scene 3 of")
    press(page, "n")
    assert '"\'=Ann ""y"", n"' in save(page, overlay).read_text()

    assert json.loads(cli("evaluate", "--json", "--store", site.store.path)[1])["people"]["films"] == 1
    scene = scene_of_shots(site.store, key := key_of(site, "A"))
    assert np.array_equal(people_labels(site.store, key), np.select([scene == 0, scene == 2], [1, 0], -1))
    assert {path: path.stat().st_mtime_ns for path in site.library.rglob("*")} == library


def test_corrections_start_with_the_most_doubtful_scene(built, page, tmp_path):
    write_report(built.store, tmp_path, only="B")
    [(scene, start_s)] = built.sql(
        "select scene, min(start_s) from predictions join labels using (video_id, shot) "
        "join shots using (video_id, shot) "
        f"where video_id = '{(key := key_of(built, 'B'))}' group by scene "
        "order by sum(label_quality * (end_s - start_s)) / sum(end_s - start_s) limit 1"
    )
    page.goto(f"{tmp_path.as_uri()}/films/{key}.html#training")
    expect(page.locator("#scene-name")).to_contain_text(f"Scene {scene + 1} of")
    press(page, "n", "y", "ArrowLeft", "u")
    [row] = [line.split(",") for line in save(page, tmp_path).read_text().splitlines()[1:]]
    assert (float(row[0]), row[3:6]) == (pytest.approx(start_s), ["no", "training", key])


def test_a_new_video_gets_one_file_and_a_thumbnail_where_it_cannot_play(built, page, cli, tmp_path):
    ffmpeg("-i", built.library / "A/A.mp4", "-t", 8, "-c:v", "mpeg4", "-q:v", 3, video := tmp_path / "new.avi")
    assert cli("predict", video, "--min-clip", 1, "--out", tmp_path / "new.html", "--store", built.store.path)[0] == 0
    assert sorted(file.name for file in tmp_path.iterdir()) == ["new.avi", "new.html"]
    page.goto((tmp_path / "new.html").as_uri())
    page.locator(".moment").first.click()
    expect(page.locator("#player figcaption")).to_contain_text("cannot play")
    wait_for(page, "document.querySelector('#player img').naturalWidth > 0")


def test_a_moment_is_played_from_the_first_pictures_timestamp(built, page, tmp_path):
    ffmpeg("-i", built.library / "A/A.mp4", "-an", "-c", "copy", "-output_ts_offset", 7, late := tmp_path / "late.mkv")
    prediction = movielights.predict(built.library / "A/A.mp4", built.store.path)
    movielights.write(replace(prediction, path=late), tmp_path / "late.html")
    page.goto((tmp_path / "late.html").as_uri())
    assert played_from_s(page) == pytest.approx(7 + prediction.moments[0].start_s, abs=0.02)


def test_several_videos_get_a_list_of_pages(built, page, cli, tmp_path):
    out = tmp_path / "a #1.html"
    assert cli("predict", "--all", "--count", 1, "--out", out, "--store", built.store.path)[0] == 0
    page.goto(out.as_uri())
    page.get_by_role("link", name="C", exact=True).click()
    expect(page.locator(".moment")).to_have_count(1)
    page.get_by_role("link", name="All films").click()
    expect(page.locator("h1")).to_have_text("Highlights of 4 videos")


def test_a_long_film_loads_few_of_its_thumbnails(built, page, tmp_path):
    store = Store(shutil.copytree(built.store.path, tmp_path / "store"))
    key, asked = add_long_film(store, key_of(built, "B")), []
    write_report(store, tmp_path / "report", only="long")
    page.on("request", lambda request: asked.append(request.url))
    page.goto((html := tmp_path / f"report/films/{key}.html").as_uri())
    wait_for(page, "document.querySelector('.moment img').naturalWidth > 0")
    assert html.stat().st_size < 200_000
    assert 0 < sum(key in url and url.endswith(".js") for url in asked) <= 30
