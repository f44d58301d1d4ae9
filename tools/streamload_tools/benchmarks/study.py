"""A study at scale: segments against whole recordings, and the summary of a long log.

python -m streamload_tools.benchmarks.study

It needs ffmpeg to make its files, and Linux.
"""

import itertools
import math
import tempfile
from collections.abc import Iterator
from pathlib import Path

import msgspec
import typer

import streamload
from streamload.messages import Marker, Message
from streamload_tools.benchmarks.daemon import held_to
from streamload_tools.benchmarks.long_file import usage_of
from streamload_tools.benchmarks.width import SPEECH, later, make

SEGMENT_S = 3
SEGMENTS_A_FILE = 1000
CONDITIONS = ("rest", "easy", "hard")
CLIPS_A_CONDITION = 20


def compare_segments(folder: Path, count: int) -> None:
    """The segments tile the recordings, so both runs hear the same speech."""
    lines = ["file,start,end"]
    for number in range(math.ceil(count / SEGMENTS_A_FILE)):
        own = min(SEGMENTS_A_FILE, count - number * SEGMENTS_A_FILE)
        file = make(folder / f"{number}.opus", own * SEGMENT_S, "-c:a copy")
        lines += [f"{file.name},{n * SEGMENT_S},{(n + 1) * SEGMENT_S}" for n in range(own)]
    (manifest := folder / "segments.csv").write_text("\n".join(lines))
    with held_to(1):  # so that no worker process escapes the count
        whole, parts = (usage_of("predict", data, "--json") for data in (folder, manifest))
    ratio = parts.cpu_s / whole.cpu_s
    print(f"whole recordings  {whole.cpu_s:7.1f} CPU s {whole.peak_mb:5.0f} MB")
    print(
        f"{count:<9,}segments {parts.cpu_s:7.1f} CPU s {parts.peak_mb:5.0f} MB  {ratio:.2f} times"
    )


def summarise_log(folder: Path, count: int) -> None:
    """The demo clip's messages again and again, with a marker every few minutes."""
    clip = list(streamload.timeline(SPEECH))
    length_s = math.ceil(clip[-1].time) + 1

    def messages() -> Iterator[Message]:
        for number in itertools.count():
            began_s = number * length_s
            trial, place = divmod(number, CLIPS_A_CONDITION)
            if not place:
                who, condition = divmod(trial, len(CONDITIONS))
                text = f"participant=p{who} condition={CONDITIONS[condition]}"
                yield Marker(stream="all", run="", seq=trial, time=began_s, text=text)
            yield from (later(began_s, each) for each in clip)

    with (log := folder / "log.jsonl").open("wb") as file:
        file.writelines(msgspec.json.encode(x) + b"\n" for x in itertools.islice(messages(), count))
    used = usage_of("summarise", log, "--out", folder / "table.csv", "--plot", folder / "plot.png")
    size_mb = log.stat().st_size / 1e6
    print(f"{count:,} messages ({size_mb:.0f} MB)  {used.cpu_s:.1f} CPU s {used.peak_mb:5.0f} MB")


def main(segments: int = 10_000, messages: int = 1_000_000) -> None:
    """Either count may be 0, to leave that part out."""
    for measure, count in ((compare_segments, segments), (summarise_log, messages)):
        if count:
            with tempfile.TemporaryDirectory() as folder:
                measure(Path(folder), count)


if __name__ == "__main__":
    typer.run(main)
