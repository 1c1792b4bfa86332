"""Writing predictions in the format that a file's ending asks for."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from movielights.destination import check_destination, check_folder
from movielights.outputs import clips, tables
from movielights.outputs.clip_folder import add_clips, check_clips
from movielights.storage.atomic import staged
from movielights.storage.errors import BadFileError, MovieLightsError, UsageError
from movielights.storage.store import Store
from movielights.storage.video_id import video_id
from movielights.tasks.highlights.prediction import Prediction, naming
from movielights.tasks.media.cut import is_our_cut
lazy from movielights.outputs.timelines import write_edl, write_otio
lazy from movielights.report import write_pages

_FILES = {
    ".json": tables.write_json,
    ".csv": tables.write_csv,
    ".otio": lambda predictions, out: write_otio(predictions, out),
    ".edl": lambda predictions, out: write_edl(predictions, out),
    ".mp4": clips.write_reel,
}
_TIMELINES = {".otio": "opentimelineio", ".edl": "otio_cmx3600_adapter"}  # the module that each needs
_ENDINGS = (*_FILES, ".html")
_WITHOUT_FOOTAGE = (".json", ".csv", ".html")


@dataclass(frozen=True)
class Output:
    """A place that has been checked. `ending` is empty for a folder of clips."""

    path: Path
    ending: str
    store: Store

    @classmethod
    def at(cls, out: Path | str, store: Store, videos: Iterable[Path]) -> Output:
        """Refuse a wrong place now, before any video is decoded. A folder has no ending, ends in a slash, or exists."""
        path, videos = Path(out).expanduser(), list(videos)
        check_destination(path, store, videos)
        ending = "" if str(out).endswith(("/", os.sep)) else path.suffix.lower()
        if path.is_dir() and ending in _ENDINGS:
            raise UsageError(f"{path} is a folder. End it with a slash for clips, or name a file.")
        ending = "" if path.is_dir() else ending
        if ending not in ("", *_ENDINGS):
            raise UsageError(f"{path} must end in {', '.join(_ENDINGS)}, or in a slash for a folder of clips.")
        if ending in _TIMELINES and not find_spec(_TIMELINES[ending]):
            raise UsageError(
                f'Writing {ending} needs the timelines extra: in a clone, run `pip install ".[timelines]"`.'
            )
        if ending == ".mp4" and path.exists() and not is_our_cut(path):
            raise UsageError(f"{path} is there already, and is not a reel from MovieLights. Name another file.")
        if not ending:
            check_folder(path)
            if (path / clips.MANIFEST).exists() and any(path.resolve() == video.resolve().parent for video in videos):
                raise UsageError(f"The clips in {path} would be replaced, and are being read. Name another folder.")
        return cls(path, ending, store)

    def check(self, prediction: Prediction) -> None:
        """Raise a BadFileError if this output needs the video's file, and that is gone or has changed."""
        if self.ending not in _WITHOUT_FOOTAGE and not prediction.path.is_absolute():
            raise UsageError("An exported data set has no video. Write .json, .csv or .html, or name the video's file.")
        if self.ending in ("", ".mp4"):
            with naming(prediction.path):
                if video_id(prediction.path) != prediction.video_id:
                    raise BadFileError("it has changed since it was scored")
        if not self.ending:
            check_clips(prediction, self.path)

    def write(self, predictions: Sequence[Prediction]) -> None:
        if self.ending not in _WITHOUT_FOOTAGE and not any(each.moments for each in predictions):
            raise MovieLightsError(f"There is no moment to put in {self.path}, so it was not written.")
        if self.ending == ".html":
            write_pages(predictions, self.store, self.path)
        elif self.ending:
            with staged(self.path) as file:
                _FILES[self.ending](predictions, file)
        else:
            add_clips(predictions, self.path)
