"""Keeping filters alive when a stream changes part-way.

ffmpeg rebuilds a filter graph whenever an input changes its size, layout or rate. Every filter in that graph then
forgets what it has counted or buffered. A second graph that is fed by the first, in one fixed format, is never rebuilt.
That second graph is not flushed at the end of the stream, so padding and resampling belong in the first.
One ffmpeg may do this for only one stream, or its scheduler can deadlock.
"""

import re
from typing import Any, Literal

_JOINT = "@joint"


def in_new_graph(stream: Any, kind: Literal["picture", "sound"]) -> Any:
    """The same stream, of which any further filters run in a graph of their own. Its format must not vary."""
    if kind == "sound":
        return stream.filter(f"anull{_JOINT}")
    # While a picture has a stated rate, ffmpeg rounds its timestamps to that rate on the way to the next graph.
    return stream.filter("setpts", "PTS", strip_fps=1).filter(f"null{_JOINT}")


def arguments(output: Any) -> list[str]:
    """ffmpeg-python's arguments for an output, with its single graph divided at the joints."""
    given: list[str] = output.get_args()
    if "-filter_complex" not in given:
        return given
    at = given.index("-filter_complex")
    graphs: list[tuple[set[str], list[str]]] = []  # the labels of a graph's links, and its filters
    for step in given[at + 1].split(";"):
        links, steps = set(re.findall(r"\[s\d+\]", step.partition(_JOINT)[0])), [step]
        for graph in [each for each in graphs if each[0] & links]:
            graphs.remove(graph)
            links, steps = links | graph[0], graph[1] + steps
        graphs.append((links, steps))
    divided = [word for _, steps in graphs for word in ("-filter_complex", ";".join(steps))]
    return [*given[:at], *divided, *given[at + 2 :]]
