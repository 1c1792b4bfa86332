from fractions import Fraction

import pytest

from movielights.storage.errors import BadFileError
from movielights.storage.tags import read_tags
from movielights.storage.timebase import Timebase


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "tags.csv").write_bytes(text.encode(encoding))
    return read_tags(tmp_path / "tags.csv", Timebase(100.0, Fraction(24)))


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("tag,start,end\ncar chase,10,62.5\ncafé\n", "utf-8"),
        ("My tags\r\n\r\nTags;Start;End\r\nCAFÉ;;\r\n Car  Chase ;10;62,5\r\n;;\r\n", "utf-8-sig"),
        ("end\ttag\tstart\tnote\n1:02.5\tcar chase\t0:10\tfast\n\tcafe\u0301\n\tcar chase\n", "utf-16"),
        ("tag,start,end\ncafé\ncar chase,10,62.5\ncar chase,10,62.5\ncafé\n", "utf-8"),
    ],
)
def test_files_as_people_save_them_read_alike(tmp_path, text, encoding):
    assert read(tmp_path, text, encoding) == {"café": [], "car chase": [(10, 62.5)]}


@pytest.mark.parametrize("last", ["Total", "TOTAL:,,", "Grand total,10,62.5", ",Sum,1", "Total: 1", "```"])
def test_a_closing_row_is_no_tag(tmp_path, last):
    assert read(tmp_path, f"tag,start,end\ntotal eclipse,10,62.5\n{last}\n") == {"total eclipse": [(10, 62.5)]}


def test_times_are_optional_and_so_are_tags(tmp_path):
    assert read(tmp_path, "tag\ndance\ncar chase\n") == {"car chase": [], "dance": []}
    assert read(tmp_path, "tag,start,end\n") == {}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("dance\ncar chase\n", "no line names the column `tag`"),
        ("tag\ndance,car chase\n", "line 2: it has more cells"),
        ("tag,start,end\ndance,5,\n", "line 2: it needs both"),
        ("tag,start,end\ndance\n,5,6\n", "line 3: it has no tag"),
        ("tag,start,end\ndance,90,200\n", "line 2: it ends at 200 s"),
        ("tag,a,b\ndance,5,0:09\n", "look like times"),
        ("tag,when\ndance,10 to 20\n", "looks like times"),
        ("tag,time\ndance,0:10\n", "looks like times"),
        ("tag,start,end,start\ndance,1,5,2\n", "two columns are `start`"),
        ("tag,present\ndance,no\n", "holds yes or no"),
    ],
)
def test_a_fault_is_named(tmp_path, text, cause):
    with pytest.raises(BadFileError, match=cause):
        read(tmp_path, text)
