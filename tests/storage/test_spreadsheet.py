from fractions import Fraction

import pytest

from movielights.storage.errors import BadFileError
from movielights.storage.spreadsheet import MAX_BYTES, read_table
from movielights.storage.timebase import Timebase

TIMEBASE = Timebase(7200.0, Fraction(24))


def read(tmp_path, content):
    (tmp_path / "tags.csv").write_bytes(content)
    return read_table(tmp_path / "tags.csv", "tag")


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("tag\nJosé Müller\n", "utf-8"),
        ('"Tags"\r\n"José\r\nMüller"\r\n', "utf-8-sig"),
        ("sep=;\r\ntag\r\nJosé\xa0Müller\r\n", "cp1252"),
        ("tag\rJosé Müller\r", "macroman"),
        ("tag\nJose\u0301  Mu\u0308ller", "utf-16"),
    ],
)
def test_text_reads_alike_however_it_was_saved(tmp_path, text, encoding):
    header, [(_, cells)] = read(tmp_path, text.encode(encoding))
    assert (header, cells) == (["tag"], ["José Müller"])


@pytest.mark.parametrize(
    ("encoding", "tags"),
    [
        ("cp1252", ["Hélène"]),
        ("cp1252", ["forêt", "l’été – “naïve”"]),
        ("cp1251", ["погоня", "танец"]),
        ("cp1253", ["καταδίωξη", "χορός"]),
        ("cp932", ["カーチェイス", "戦いの場面"]),
        ("gbk", ["追车", "打斗场面", "舞蹈"]),
        ("utf-16-le", ["Zoë"]),
        ("utf-8", ["dance"] * 50_000 + ["café"]),
    ],
)
def test_the_encoding_is_detected(tmp_path, encoding, tags):
    _, rows = read(tmp_path, "\r\n".join(["tag", *tags, ""]).encode(encoding))
    assert [tag for _, [tag] in rows] == tags


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ('"Who, if known",tag\nann,dance\n', 2),
        ('"Who; if known";tag\nann;dance\n', 2),
        ('"Who,\nif known",tag,"more\nnotes"\nann,dance\n', 4),
        ('"who" , "tag"\nann,dance\n', 2),
        ("кто;tag\nann;dance\n", 2),
        ("Tags,\n,\nwho,tag\nann,dance\n", 4),
        ('My "best\nwho,tag\nann,dance\n', 3),
    ],
)
def test_cells_stay_under_their_own_names(tmp_path, text, line):
    header, rows = read(tmp_path, text.encode())
    assert (header.index("tag"), rows) == (1, [(line, ["ann", "dance"])])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'tag,note\na,\nb,"so good\nc,\n', "line 3: a quotation mark is left open"),
        (b"tag,Tags\na,b\n", "two columns are `tag`"),
        (bytes(range(256)), "not text"),
        (b"PK\x03\x04 tag", "workbook"),
        (b"\n" * MAX_BYTES, "no line names"),
        (b"tag\n" + b"a" * MAX_BYTES, "limit of 5 MB"),
    ],
    ids=range(6),
)
def test_a_fault_is_named(tmp_path, content, cause):
    with pytest.raises(BadFileError, match=cause):
        read(tmp_path, content)


@pytest.mark.parametrize(
    "text",
    [
        "3723.5 s",
        "3.7235E+03",
        "3,723.5",
        "3.723,50",
        "3 723,5",
        "62:03.5",
        "01:02:03,500",
        "1:02:03.5 AM",
        "1h2m3.5s",
        "01;02;03;12",
    ],
)
def test_times_as_people_and_spreadsheets_write_them(text):
    assert TIMEBASE.seconds(text) == 3723.5


def test_a_time_in_the_first_hour_may_have_become_a_time_of_day():
    assert TIMEBASE.seconds("12:01:30 AM") == 90


@pytest.mark.parametrize(
    ("start", "end", "cause"),
    [
        ("0.000116", "0.000723", "parts of a day"),
        ("1.250", "1.312", "write 1.2500 or 1250"),
        ("1:75", "3:00", "not a time"),
        ("1:75:00", "1:80:00", "not a time"),
        ("1:02 AM", "1:03 AM", "lost its seconds"),
        ("-5", "5", "not a time"),
        ("", "5", "not a time"),
    ],
)
def test_a_doubtful_time_is_refused(start, end, cause):
    with pytest.raises(ValueError, match=cause):
        TIMEBASE.interval(start, end)
