"""The library's page and a film's overview, in real browsers."""

import re
import shlex
import shutil
from dataclasses import replace

import pytest
from browsers import PHONE
from selenium.webdriver import Keys
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin

import movielights
from benchmarks.harness import ffmpeg
from benchmarks.report import add_long_film
from movielights.report import write_report
from movielights.storage.journal import note
from movielights.storage.shots import scene_of_shots

TITLE = '=1+1 "千尋" <img src=x onerror=alert(1)> &amp; {{7*7}} #?%'
VIDEO = "document.querySelector('video')"


def played_from_s(page):
    """Click the best moment, and give the time in the file that the browser goes to."""
    page.value(f"{VIDEO}.addEventListener('seeking', () => (window.from ??= {VIDEO}.currentTime))")
    page.click(".moment")
    page.until(f"window.from !== undefined && {VIDEO}.currentTime > window.from")
    return page.value("window.from")


def picture(page, selector):
    """The address of an image, once it is loaded."""
    image = f"document.querySelector('{selector} img')"
    return page.until(f"{image}.naturalWidth && {image}.src")


def change_video(store, key, **columns):
    with store.writing():
        store.write_rows("videos", key, [store.read("videos", key).to_pylist()[0] | columns], {})


def test_the_pages_show_the_store_with_titles_as_text_and_play_a_moment(built, store, keys, page, out):
    key, tag = keys["B"], "</script><b>dance"
    change_video(store, key, title=TITLE)
    change_video(store, keys["D"], film_id=store.read("videos", keys["C"])["film_id"][0].as_py())
    with store.writing():
        store.write_rows("tags", key, [{"start_s": 0, "end_s": 1, "tag": tag, "score": 0.9}], {})
        note(store, failed={"<i>.mkv": "the file is empty"})
    page.open(write_report(store, out))
    assert re.search("<i>.mkv.*the file is empty.*same film as D", page.text("#attention"), re.S)
    page.one("#filter").send_keys("千")
    assert sum(row.is_displayed() for row in page.all(".films tbody tr")) == 1
    page.follow(TITLE)

    assert page.text("h1") == TITLE
    assert page.texts("#lane-names div")[-4:] == ["Trailer matches", "Trailer labels", "Label quality", f"# {tag}"]
    reasons = built.sql(f"select rejected_because from matches where movie_id = '{key}' order by trailer_start_s")
    assert page.texts(".rejected figcaption") == [why for (why,) in reasons if why]
    assert len(page.all(".pairs figure")) == reasons.count((None,))

    moment = movielights.predict(key, store.path).moments[0]
    assert played_from_s(page) == pytest.approx(moment.start_s, abs=0.02)
    page.act().move_to_element(page.one("#timeline")).perform()
    assert "Predicted score" in page.text("#tip")
    page.act().scroll_from_origin(ScrollOrigin.from_element(page.one("#timeline")), 0, -300).perform()
    page.until("document.getElementById('timeline').dataset.start > 0")


def test_the_timelines_keys_work_before_any_click(report, keys, page):
    page.open(report / f"films/{keys['B']}.html")
    page.press("+")
    start_s = page.until("Number(document.getElementById('timeline').dataset.start)")
    page.press(Keys.RIGHT)
    page.until(f"document.getElementById('timeline').dataset.start > {start_s}")
    page.press("-")
    page.until("document.getElementById('timeline').dataset.start < 0.001")


def test_a_click_enlarges_the_picture_that_was_clicked(report, keys, page):
    page.open(report / f"films/{keys['B']}.html")
    for still in (".moment:last-child", ".pairs .still:nth-child(2)", ".pairs .still", ".moment"):
        page.value(f"document.querySelector('{still}').scrollIntoView()")
        page.click(still)
        page.until(f"document.querySelector('#player img').src == '{picture(page, still)}'")


def test_a_filter_that_finds_nothing_says_so(report, page):
    page.open(report / "index.html")
    page.one("#filter").send_keys("<b")
    assert page.text("#no-films") == "No film has “<b” in its title."
    page.one("#filter").send_keys(Keys.HOME, Keys.DELETE)
    assert page.text("#no-films") == ""


def test_on_a_phone_all_that_a_review_needs_is_within_the_screens_width(report, page):
    def fits(selector):
        return page.value(
            f"[...document.querySelectorAll('{selector}')].map((each) => each.getBoundingClientRect())"
            ".map(({ left, right }) => left >= 0 && right <= document.documentElement.clientWidth)"
        )

    page.resize(*PHONE)
    page.open(report / "index.html")
    assert fits(".films .button") == [True] * 4
    page.follow("Blind review")
    assert set(fits("nav a, .review button, .review input, .card")) == {True}


def test_the_overview_shows_the_reviewers_and_their_disputes_and_a_blind_review_does_not(site, keys, page, out):
    key = keys["A"]
    scenes = site.store.read("scenes", key).to_pylist()
    verdicts = {"ann": "ynnn", "<i>bob": "yynn"}
    rows = [
        f"{scene['start_s']:f},{scene['end_s']:f},{name},{verdict}"
        for name, own in verdicts.items()
        for scene, verdict in zip(scenes, own, strict=True)
    ]
    (site.library / "A/highlights.csv").write_text("\n".join(["start,end,annotator,highlight", *rows]))
    site.build()
    scene = scene_of_shots(site.store, key)
    ann, bob = (scene < 1).mean(), (scene < 2).mean()
    by_luck = ann * bob + (1 - ann) * (1 - bob)
    agreement = f"agreement {((scene != 1).mean() - by_luck) / (1 - by_luck):.2f}"

    page.open(write_report(site.store, out))
    assert page.text(".reviewers").split("\n") == ["<i>bob, ann", agreement]
    page.follow("Blind review")
    assert not re.search(r"ann|bob|\d\.\d\d|Trailer|Correct labels|[Dd]isputed", page.text("body"))
    assert not page.all(".moment, .pairs, #lane-names div, #disputes figure, #scene-marks [data-verdict=yes]")
    page.follow("Overview")
    page.one("#disputes figure")
    assert agreement in page.text("#reviewers")
    assert page.texts("#reviewers bdi") == ["<i>bob", "ann"]
    [dispute] = page.texts("#disputes figcaption")
    assert re.fullmatch(r"Scene 2, .*\nHighlight: <i>bob\nNot: ann", dispute)
    assert "Disputed" in page.texts("#lane-names div")


def test_the_librarys_page_says_what_waits_and_its_advice_leads_on(site, page, cli, out):
    page.open(write_report(site.store, out))
    assert page.all(".meter") and not page.all("#behind")

    (site.library / "A/highlights.csv").write_text("start,end\n0,4\n")
    (site.library / "E").mkdir()
    shutil.copy(site.library / "A/trailers/trailer.mp4", site.library / "E/E.mp4")
    page.open(write_report(site.store, out))
    assert "reviews or roles, and 1 video" in page.text("#behind")
    assert "E/E.mp4" in page.text("#attention") and "Nothing" not in page.text("#attention")
    assert not page.all(".meter")

    assert cli(*shlex.split(page.text("#scores code"))[1:])[0] == 0
    page.open(write_report(site.store, out))
    assert page.all(".meter") and "reviews" not in page.text("#behind")


def test_train_is_advised_only_if_there_is_something_to_train_on(store, page, out):
    manifest = store.path / "store.json"
    manifest.write_text(re.sub(r'"model_id": "\w+"', '"model_id": null', manifest.read_text()))
    page.open(write_report(store, out))
    assert page.text("#scores code").startswith("movielights train --store")

    for key in store.keys("labels"):
        store.remove("labels", key)
    page.open(write_report(store, out))
    assert "no film to train on" in page.text("#scores") and not page.all("#scores code")


def test_only_keeps_and_lists_the_pages_of_other_films(built, page, tmp_path):
    write_report(built.store, tmp_path, only="C")
    page.open(write_report(built.store, tmp_path, only="A"))
    assert page.texts(".films .name a") == ["A", "C"]
    page.value("document.getElementById('films').scrollIntoView()")
    picture(page, ".films tr:last-child")
    page.follow("C")
    page.value("document.getElementById('trailers').scrollIntoView()")
    assert picture(page, ".moment") != picture(page, ".pairs")


def test_a_new_video_gets_one_file_and_a_thumbnail_where_it_cannot_play(built, page, unplayable):
    assert sorted(file.name for file in unplayable.parent.iterdir()) == ["new.avi", "new.html"]
    page.open(unplayable)
    page.click(".moment")
    page.until("document.querySelector('#player figcaption').textContent.includes('cannot play')")
    assert picture(page, "#player") == picture(page, ".moment")


@pytest.fixture(scope="session")
def unplayable(built, tmp_path_factory):
    video = tmp_path_factory.mktemp("unplayable") / "new.avi"
    ffmpeg("-i", built.library / "A/A.mp4", "-t", 8, "-c:v", "mpeg4", "-q:v", 3, video)
    movielights.write(movielights.predict(video, built.store.path, min_clip_s=1), video.with_suffix(".html"))
    return video.with_suffix(".html")


def test_a_moment_is_played_from_the_first_pictures_timestamp(built, page, tmp_path):
    ffmpeg("-i", built.library / "A/A.mp4", "-an", "-c", "copy", "-output_ts_offset", 7, late := tmp_path / "late.mkv")
    prediction = movielights.predict(built.library / "A/A.mp4", built.store.path)
    movielights.write(replace(prediction, path=late), tmp_path / "late.html")
    page.open(tmp_path / "late.html")
    # Chromium's clock keeps the file's timestamps, and Firefox's starts from 0.
    origin_s = 7 if page.driver.name == "chrome" else 0
    assert played_from_s(page) == pytest.approx(origin_s + prediction.moments[0].start_s, abs=0.02)
    page.value("document.getElementById('trailers').scrollIntoView()")
    assert picture(page, ".pairs").startswith("data:")


def test_several_videos_get_a_list_of_pages(built, page, cli, tmp_path):
    out = tmp_path / "a #1.html"
    assert cli("predict", "--all", "--count", 1, "--out", out, "--store", built.store.path)[0] == 0
    page.open(out)
    page.follow("C")
    assert len(page.all(".moment")) == 1
    page.follow("All films")
    assert page.text("h1") == "Highlights of 4 videos"


def test_a_long_film_loads_few_of_its_thumbnails(store, keys, page, tmp_path):
    key = add_long_film(store, keys["B"])
    write_report(store, tmp_path / "report", only="long")
    page.open(html := tmp_path / f"report/films/{key}.html")
    picture(page, ".moment")
    assert html.stat().st_size < 200_000
    assert 0 < len(page.all("script[src]")) <= 30
