"""Filling in the templates. Users' text is escaped everywhere."""

from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined, select_autoescape

from movielights.storage.wording import counted

_HERE = Path(__file__).parent


def render(template: str, out: Path, **content: Any) -> None:
    page = _ENVIRONMENT.get_template(template).render({"home": None, "pictures": {}} | content)
    out.write_text(page, encoding="utf-8", errors="replace")


def _length(seconds: float) -> str:
    minutes = round(seconds / 60)
    if minutes >= 60:
        return f"{minutes // 60:,} h {minutes % 60:02} min"
    return f"{minutes} min" if seconds >= 120 else f"{seconds:.0f} s"


def _figure(value: float | None) -> str:
    return "–" if value is None else f"{value:,}"


_ENVIRONMENT = Environment(
    loader=FileSystemLoader([_HERE / "templates", _HERE]),
    autoescape=select_autoescape(),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_ENVIRONMENT.filters |= {"length_of_time": _length, "figure": _figure, "counted": counted}
_ENVIRONMENT.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
