"""Rating scenes in real browsers. No verdict may be lost, or saved under another person's name."""

import csv
import json
import shlex

import numpy as np
import pytest
from selenium.webdriver import Keys
from selenium.webdriver.common.actions.action_builder import ActionBuilder
from selenium.webdriver.common.actions.pointer_input import PointerInput

from movielights.report import write_report
from movielights.storage.shots import scene_of_shots
from movielights.tasks.labelling.people import people_labels


@pytest.fixture
def review(page, report, keys, tmp_path):
    """The blind review of film A, which has four scenes, in a browser that holds nothing."""
    review = Review(page, report / f"films/{keys['A']}.html", tmp_path)
    review.visit()
    page.value("localStorage.clear()")
    review.visit()
    return review


class Review:
    def __init__(self, page, html, folder):
        self.page, self.html, self.folder = page, html, folder

    def visit(self):
        self.page.open(self.html, "#test")

    def sign(self, name, then=Keys.ENTER):
        self.page.click("#annotator")
        self.page.act().key_down(Keys.CONTROL).send_keys("a").key_up(Keys.CONTROL).send_keys(name, then).perform()

    def marks(self):
        return [mark.get_attribute("data-verdict") for mark in self.page.all("#scene-marks button")]

    def rows(self):
        """Save, and read the file."""
        return list(csv.DictReader(self.page.download(self.folder).read_text("utf-8-sig").splitlines()))

    def saved(self):
        return [(row["annotator"], row["highlight"]) for row in self.rows()]


def test_a_second_person_gets_none_of_the_first_ones_verdicts(review, page):
    review.sign("Ann")
    page.press("y", "y")
    review.sign("Bob")
    assert review.marks() == [""] * 4
    page.press("n")
    assert review.saved() == [("Bob", "no")]

    review.visit()
    assert (page.one("#annotator").get_property("value"), review.marks()) == ("", [""] * 4)
    assert page.texts("#others button") == ["Ann (2 rated, not saved)", "Bob (1 rated)"]
    page.click("#others button")
    page.press("n")
    page.click("#forget")
    assert review.marks() == [""] * 4
    review.sign("ANN")
    assert review.saved() == [("ANN", "yes"), ("ANN", "yes"), ("ANN", "no")]


def test_a_name_signs_only_the_unsaved_verdicts_of_the_same_visit(review, page):
    page.press("y")
    review.visit()
    page.press("n")
    page.driver.refresh()
    review.sign("Ann")
    assert review.saved() == [("Ann", "no")]

    page.click("#others button")
    [(unnamed, verdict)] = review.saved()
    assert (unnamed.split()[0], verdict) == ("unnamed", "yes")
    review.sign("Bob")
    assert review.marks() == [""] * 4


def test_a_click_that_leaves_the_name_box_rates_the_scene_in_sight_for_the_new_name(review, page):
    review.sign("Ann")
    page.press("y")
    review.sign("Bob", then="")
    page.click("#no")
    assert review.marks() == ["", "no", "", ""]
    assert review.saved() == [("Bob", "no")]


@pytest.mark.parametrize(
    ("second", "in_first", "in_second"),
    [("Bob", ["yes", "yes"], ["no", "no"]), ("Ann", ["yes", "yes", "no"], ["yes", "yes", "no"])],
)
def test_two_tabs_keep_each_others_verdicts(review, page, second, in_first, in_second):
    driver, first_tab = page.driver, page.driver.current_window_handle
    review.sign("Ann")
    page.press("y")
    driver.switch_to.new_window("tab")
    second_tab = driver.current_window_handle
    review.visit()
    review.sign(second)
    page.press("n", "n")
    driver.switch_to.window(first_tab)
    page.until("document.querySelector('#others button, #scene-marks :nth-child(3)[data-verdict=no]')")
    page.press("y")
    assert review.saved() == [("Ann", each) for each in in_first]
    driver.switch_to.window(second_tab)
    assert review.saved() == [(second, each) for each in in_second]
    driver.close()
    driver.switch_to.window(first_tab)


def test_a_double_click_a_double_tap_or_a_held_key_rates_one_scene(review, page):
    page.act().double_click(page.one("#yes")).perform()
    assert review.marks() == ["yes", "", "", ""]

    finger = ActionBuilder(page.driver, mouse=PointerInput("touch", "finger"), duration=0)
    finger.pointer_action.move_to(page.one("#no")).pointer_down().pointer_up().pointer_down().pointer_up()
    finger.perform()
    page.until("document.querySelector('#scene-marks [data-verdict=no]')")
    assert review.marks() == ["yes", "no", "", ""]

    page.press("y")
    page.value("document.body.dispatchEvent(new KeyboardEvent('keydown', { key: 'y', repeat: true, bubbles: true }))")
    assert review.marks() == ["yes", "no", "yes", ""]


def test_space_presses_the_button_in_focus_but_not_one_that_the_mouse_left(review, page):
    page.click("#yes")
    page.press(" ")
    assert review.marks() == ["yes", "", "", ""]
    page.click("#annotator")
    page.press(Keys.TAB, Keys.TAB, " ")
    assert review.marks() == ["yes", "no", "", ""]


def test_unrating_withdraws_a_saved_verdict_with_a_later_row(review, page):
    page.press("y", "n")
    before = review.rows()
    page.press(Keys.LEFT, "u")
    kept, withdrawn = review.rows()
    assert kept == before[0]
    assert withdrawn == before[1] | {"highlight": "unrated", "saved": withdrawn["saved"]}
    assert int(withdrawn["saved"]) > int(before[1]["saved"])
    assert len(list(review.folder.glob("*.highlights.csv"))) == 2


def test_verdicts_that_the_first_release_held_on_other_scenes_are_saved_under_their_name(built, keys, review, page):
    cut_s, second_cut_s = built.store.read("scenes", keys["A"])["end_s"].to_pylist()[:2]
    held = {"0,1.5": "no", f"1.5,{cut_s + 0.001}": "no", f"{cut_s + 0.001},{second_cut_s + 1}": "yes"}
    old = json.dumps({"verdicts": held, "annotator": " Ann", "at": "0,1.5"})
    page.value(f"localStorage.setItem('movielights/{keys['A']}/test', '{old}')")
    review.visit()
    review.sign("Bob")
    page.press("n")
    assert review.saved() == [("Bob", "no")]

    review.sign("Ann")
    assert "2 verdicts from before the scenes changed" in page.text("#rated")
    assert review.saved() == [("Ann", "no"), ("Ann", "no"), ("Ann", "yes")]
    page.press("y", "n")
    review.visit()
    review.sign("Ann")
    rows = review.rows()
    assert [row["highlight"] for row in rows] == ["yes", "no", "yes"]
    assert [float(row["end"]) for row in rows] == pytest.approx([cut_s, second_cut_s, second_cut_s + 1])


def test_a_browser_that_keeps_nothing_says_so_and_still_saves(review, page):
    page.value("void (Storage.prototype.setItem = () => { throw new DOMException('', 'QuotaExceededError') })")
    page.press("y")
    review.sign("Ann")
    page.press("n")
    assert "save before you leave" in page.text("#rated")
    assert review.saved() == [("Ann", "yes"), ("Ann", "no")]


def test_corrections_start_with_the_most_doubtful_scene(built, report, keys, page, tmp_path):
    [(scene, start_s)] = built.sql(
        "select scene, min(start_s) from predictions join labels using (video_id, shot) "
        f"join shots using (video_id, shot) where video_id = '{keys['B']}' group by scene "
        "order by sum(label_quality * (end_s - start_s)) / sum(end_s - start_s) limit 1"
    )
    page.open(report / f"films/{keys['B']}.html", "#training")
    assert page.text("#scene-name").startswith(f"Scene {scene + 1} of")
    page.press("n")
    [row] = [line.split(",") for line in page.download(tmp_path).read_text().splitlines()[1:]]
    assert (float(row[0]), row[3:6]) == (pytest.approx(start_s), ["no", "training", keys["B"]])


def test_a_blind_review_saved_in_the_overlay_of_a_read_only_library_is_evaluated(site, keys, page, cli, out, tmp_path):
    (site.library / "A/highlights.csv").unlink()
    (overlay := tmp_path / "overlay" / "A").mkdir(parents=True)
    site.build(overlay=overlay.parent)
    library = {path: path.stat().st_mtime_ns for path in site.library.rglob("*")}
    for path in library:
        path.chmod(path.stat().st_mode & 0o555)
    assert json.loads(cli("evaluate", "--json", "--store", site.store.path)[1])["people"] is None

    page.open(write_report(site.store, out))
    page.follow("Blind review")
    page.one("#annotator").send_keys('=Ann "y", n', Keys.ENTER)
    page.press("y", Keys.RIGHT)
    page.driver.refresh()
    assert page.text("#scene-name").startswith("Scene 3 of")
    page.press("n", "y")
    assert '"\'=Ann ""y"", n"' in page.download(overlay).read_text()
    page.press("u")
    page.download(overlay)

    assert json.loads(cli(*shlex.split(page.text("#saved code"))[1:], "--json")[1])["people"]["films"] == 1
    scene = scene_of_shots(site.store, keys["A"])
    assert np.array_equal(people_labels(site.store, keys["A"]), np.select([scene == 0, scene == 2], [1, 0], -1))
    assert {path: path.stat().st_mtime_ns for path in site.library.rglob("*")} == library
