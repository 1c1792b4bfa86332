from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from movielights.storage.annotations import Annotation, latest_verdicts, read_annotations, reviewed_videos
from movielights.storage.errors import BadFileError
from movielights.storage.timebase import Timebase

TIMEBASE = Timebase(100.0, Fraction(24), "01:00:00:00")


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "highlights.csv").write_bytes(text.encode(encoding))
    return read_annotations(tmp_path / "highlights.csv", TIMEBASE)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("start,end\n10,62.5\n", "utf-8"),
        ("Start,END\r\n\r\n 10 , 62.5 \r\n,\r\n", "utf-8-sig"),
        ("My picks\n\nstart;end\n10;62,5\n", "cp1252"),
        ("end\tstart\tnote\n1:02.5\t0:00:10\tcafé\n", "utf-16"),
        ('"Start time","end_s"\n"01:00:10:00","01:01:02:12"\n', "utf-8"),
        ('"Scene, or note",start,end\n5,10,62.5\nTotal,10,62.5\n', "utf-8"),
    ],
)
def test_files_as_people_save_them_read_alike(tmp_path, text, encoding):
    expected = [
        Annotation(0, 10, "", False),
        Annotation(10, 62.5, "", True),
        Annotation(62.5, 100, "", False),
    ]
    assert read(tmp_path, text, encoding) == expected


def test_with_verdicts_the_rest_is_unrated(tmp_path):
    found = read(tmp_path, "start,end,annotator,highlight\n1,2,Ann,Yes\n3,4,ann,no\n")
    assert found == [Annotation(1, 2, "ann", True), Annotation(3, 4, "ann", False)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1,2\n", "no line names"),
        ("start,end\n1,2\n5,4\n", "line 3: it ends at 4 s"),
        ("start,end\n1,500\n", "the video at 100 s"),
        ("start,end\nsoon,2\n", "'soon' is not a time"),
        ("start,end\n1,5,2,5\n", "more cells"),
        ("start;end\n1;2,500\n", "decimals or thousands"),
        ("start,end,keep\n1,2,1\n3,4,0\n", "Call it `highlight`"),
        ("start,end,highlight,purpose\n1,2,no,fun\n", "test or training"),
        ("start,end,highlight,review_of\n1,2,no,abc\n", "needs its `highlight` and its `purpose`"),
        ("start,end,highlight 1,highlight 2\n1,2,no,yes\n", "two columns are `highlight`"),
        ("start,end,highlight,purpose,review_of,saved\n1,2,no,test,abc,1.8E+09\n", "write all its digits"),
        ("start_s,end_s,model_id\n1,2,abc\n", "a model's predictions"),
        ("start,end,highlight\n1,2,maybe\n", "yes or no"),
        ("start,end\n00:00:10:00,00:00:20:00\n", "before the video's first timecode"),
    ],
)
def test_a_fault_is_named(tmp_path, text, cause):
    with pytest.raises(BadFileError, match=cause):
        read(tmp_path, text)


def test_drop_frame_timecode_keeps_to_the_clock():
    assert Timebase(1e4, Fraction(30000, 1001), "00:00:00;00").seconds("02:00:00;00") == pytest.approx(7200, abs=0.01)
    assert Timebase(1e4, Fraction(24000, 1001)).seconds("02:00:00:00") == pytest.approx(7207.2)


def test_a_review_is_known_by_its_content_even_after_a_spreadsheet(tmp_path):
    text = "start;end;annotator;highlight;purpose;review_of;saved\r\n1,5;2;Ann;yes;training;ABC;1800000000\r\n"
    assert read(tmp_path, text) == [Annotation(1.5, 2, "ann", True, "training")]
    assert reviewed_videos((tmp_path / "highlights.csv").rename(tmp_path / "highlights (1).csv")) == {"abc"}
    read(tmp_path, "start,end\n1,2\n")
    assert reviewed_videos(tmp_path / "highlights.csv") == set()


def test_a_later_review_overrules_only_its_own_annotator_purpose_and_times():
    others = [Annotation(0, 9, "ann", True, "training", 1), Annotation(0, 9, "ben", True, "test", 1)]
    first, second = Annotation(0, 9, "ann", True, "test", 1), Annotation(3, 5, "ann", False, "test", 2)
    expected = [Annotation(0, 3, "ann", True), second, Annotation(5, 9, "ann", True), *others]
    assert latest_verdicts([second, first, first, *others]) == latest_verdicts([*others, first, second]) == expected


@pytest.mark.parametrize("saved", ["1800000001", "1,800,000,001", "1.800.000.001,00", "1800000001.0"])
def test_saved_survives_a_spreadsheets_number_format(tmp_path, saved):
    [found] = read(tmp_path, f"start;end;highlight;saved\n1;2;no;{saved}\n")
    assert found.saved == 1_800_000_001


def test_unrating_withdraws_only_that_annotators_earlier_verdicts_for_that_purpose(tmp_path):
    rows = ["0,9,ann,yes,test,1", "0,9,ben,no,test,1", "0,9,ann,no,training,1", "3,7,ann,unrated,test,2"]
    rows += ["6,7,ann,no,test,3", "20,30,ann,unrated,test,2"]
    assert latest_verdicts(read(tmp_path, "\n".join(["start,end,annotator,highlight,purpose,saved", *rows]))) == [
        Annotation(0, 3, "ann", True),
        Annotation(6, 7, "ann", False),
        Annotation(7, 9, "ann", True),
        Annotation(0, 9, "ann", False, "training"),
        Annotation(0, 9, "ben", False),
    ]


@given(st.lists(st.tuples(st.integers(0, 15), st.integers(1, 15), st.booleans() | st.none(), st.integers(0, 3))))
def test_each_second_has_the_verdicts_of_the_last_review_that_covers_it(rows):
    rows = [Annotation(start, start + length, "", verdict, "test", saved) for start, length, verdict, saved in rows]
    kept = latest_verdicts(rows)
    for second in range(30):
        before, after = ([each for each in some if each.start_s <= second < each.end_s] for some in (rows, kept))
        last = max((each.saved for each in before), default=0)
        assert {each.highlight for each in after} == {each.highlight for each in before if each.saved == last} - {None}


def test_long_rows_that_are_cut_often_do_not_multiply():
    long = [Annotation(0, 1000 + each, "", True) for each in range(200)]
    cuts = [Annotation(2 * each + 1, 2 * each + 2, "", False, "test", 1) for each in range(200)]
    assert len(latest_verdicts(long + cuts)) < 3 * len(long + cuts)
