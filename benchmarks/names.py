"""Compare our reading of file names with guessit's, on the synthetic names of tests/storage/names.txt.

    pip install guessit && python -m benchmarks.names

A name is right if its kind is: film, piece (a part or an episode), trailer or extra. Our time includes the listing.
"""

import tempfile
import time
from pathlib import Path

from guessit import guessit

from movielights.storage.library import scan

NAMES = Path(__file__).parents[1] / "tests/storage/names.txt"


def ours(root: Path, paths: list[str]) -> list[str]:
    library = scan(root)
    kinds = dict.fromkeys(library.videos(), "trailer")
    kinds |= {path: "piece" if path in film.pieces else "film" for film in library.films for path in film.movies}
    return [kinds.get(root / path, "extra") for path in paths]


def theirs(_: Path, paths: list[str]) -> list[str]:
    def kind(path: str) -> str:
        guess = guessit(path, {"enforce_list": True})
        if "Trailer" in guess.get("other", []):
            return "trailer"
        if "bonus" in guess or {"Sample", "Extras", "Bonus", "Clip"} & set(guess.get("other", [])):
            return "extra"
        return "piece" if guess["type"] == ["episode"] or {"cd", "part", "disc"} & guess.keys() else "film"

    return list(map(kind, paths))


def main() -> None:
    guessit("Film.mkv")  # its first call builds its rules
    blocks = NAMES.read_text(encoding="utf-8").split("\n\n")[1:]
    libraries = [[[cell.strip() for cell in line.split("|")] for line in block.splitlines()] for block in blocks]
    count = sum(map(len, libraries))
    for name, read in {"MovieLights": ours, "guessit": theirs}.items():
        right, cpu_s = 0, 0.0
        for library in libraries:
            kinds, _, paths = map(list, zip(*library, strict=True))
            with tempfile.TemporaryDirectory() as root:
                for path in paths:
                    Path(root, path).parent.mkdir(parents=True, exist_ok=True)
                    Path(root, path).touch()
                start = time.process_time()
                found = read(Path(root), paths)
                cpu_s += time.process_time() - start
            right += sum(got == wanted for got, wanted in zip(found, kinds, strict=True))
        print(f"{name}: {right} of {count} right, {1000 * cpu_s / count:.2f} ms of CPU time a name")


if __name__ == "__main__":
    main()
