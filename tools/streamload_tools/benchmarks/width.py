"""Each decoder, call, option and export on a small input and on one ten times the size.

python -m streamload_tools.benchmarks.width

It needs ffmpeg and Linux. A ratio well above 10 marks work that outgrows its input.
"""

import itertools
import os
import shutil
import subprocess
import tempfile
import time
import timeit
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import typer
from msgspec.structs import replace
from threadpoolctl import threadpool_limits

import streamload
from streamload.audio.files import read
from streamload.frontend.frames import RATE_HZ
from streamload.messages import Message
from streamload_tools.benchmarks.daemon import held_to

SPEECH = Path(streamload.__file__).parent / "assets" / "demo.opus"
ENCODINGS = {
    "mono-16k.wav": "-ar 16000",
    "stereo-48k.wav": "-ar 48000 -ac 2 -c:a pcm_s24le",
    "eight-channel-48k.wav": "-ar 48000 -ac 8",
    "mu-law-8k.wav": "-ar 8000 -c:a pcm_mulaw",
    "stereo-44k.flac": "-ar 44100 -ac 2",
    "stereo-44k.mp3": "-ar 44100 -ac 2 -compression_level 9",
    "stereo-44k.m4a": "-ar 44100 -ac 2 -aac_coder fast",
    "mono.opus": "-c:a copy",
    "mono.webm": "-c:a copy",
}
EXPORTS = (".csv", ".jsonl", ".TextGrid", ".txt", ".rttm", ".png")
EXPORT_SCALE = 20  # exports are quick, so theirs is the timeline of this much more audio
CLIP_S = 3
REPEATS = 2

Case = tuple[str, Callable[[], object]]


def make(path: Path, length_s: float, encoding: str) -> Path:
    """The demo clip, looped."""
    source = ["-stream_loop", "-1", "-i", str(SPEECH), "-t", str(length_s)]
    subprocess.run(["ffmpeg", "-v", "error", *source, *encoding.split(), str(path)], check=True)
    return path


def decoders(folder: Path, length_s: int) -> Iterator[Case]:
    for name, encoding in ENCODINGS.items():
        yield f"decode {name}", partial(read, make(folder / name, length_s, encoding))
    for name in ("stereo-48k.wav", "stereo-44k.mp3", "mono.opus"):
        yield f"last 3 s of {name}", partial(read, folder / name, start_s=length_s - CLIP_S)


def calls(folder: Path, length_s: int) -> Iterator[Case]:
    file = folder / "mono-16k.wav"
    samples = read(file)
    as_48k_stereo = (np.outer(samples.repeat(3), (1, 1)) * 2**15).astype(np.int16)
    clip = make(folder / "clip.wav", CLIP_S, "-ar 16000")
    clips = [shutil.copy(clip, folder / f"{number}.wav") for number in range(length_s // CLIP_S)]

    def in_chunks_of_10_ms() -> None:
        stream = streamload.Stream(3 * RATE_HZ)
        for chunk in np.split(as_48k_stereo, range(480, len(as_48k_stereo), 480)):
            stream.push(chunk)

    yield "classify a file", partial(streamload.classify, file)
    yield "classify an array, stereo 48 kHz", partial(streamload.classify, as_48k_stereo, 48_000)
    yield "embed", partial(streamload.embed, file)
    yield "timeline", lambda: deque(streamload.timeline(file), maxlen=0)
    yield "Stream, 10 ms chunks, stereo 48 kHz", in_chunks_of_10_ms
    yield "enrol", partial(streamload.enrol, "ada", file, replace=True)
    yield "classify each 3 s clip", lambda: [streamload.classify(each) for each in clips]
    yield "the same, enrolled", lambda: [streamload.classify(each, speaker="ada") for each in clips]


def options(folder: Path, length_s: int) -> Iterator[Case]:
    file, starts_s = folder / "mono-16k.wav", range(0, length_s, CLIP_S)
    two = make(folder / "two.wav", length_s, "-ar 16000 -af pan=stereo|c0=c0|c1=0.1*c0")
    rows = [
        f"{file.name},{s},{s + CLIP_S},p{s % 2},{'task' if s > 15 else 'rest'}" for s in starts_s
    ]
    manifest, turns = folder / "manifest.csv", folder / "turns.csv"
    for path in (manifest, turns):
        path.write_text("\n".join(["file,start,end,speaker,condition", *rows]))
    asked: dict[str, tuple[Path, dict[str, object]]] = {
        "a file": (file, {}),
        "--prosody": (file, {"prosody": True}),
        "--prosody --speaker": (file, {"prosody": True, "speaker": "ada"}),
        "--embeddings": (file, {"embeddings": True}),
        "with physical_load": (file, {"model": ["emotion", "physical_load"], "speaker": "ada"}),
        "--channel each": (two, {"channel": "each"}),
        "--voices 2": (file, {"voices": 2}),
        "--voices auto": (file, {"voices": "auto"}),
        "--turns": (file, {"turns": turns}),
        "a manifest of 3 s rows": (manifest, {}),
        "it with --prosody --baseline": (manifest, {"prosody": True, "baseline": "condition=rest"}),
    }
    for name, (data, keywords) in asked.items():
        yield f"predict {name}", partial(streamload.predict, data, **keywords)


def exports(folder: Path, length_s: int) -> Iterator[Case]:
    received = list(streamload.timeline(folder / "mono-16k.wav"))
    shifts_s = range(0, EXPORT_SCALE * length_s, length_s)
    messages = [later(*each) for each in itertools.product(shifts_s, received)]
    for suffix in EXPORTS:
        path = folder / f"export{suffix}"
        yield f"export {suffix}", partial(streamload.export, messages, path, replace=True)
    yield "table", partial(streamload.table, messages)
    yield "read_log", lambda: deque(streamload.read_log(folder / "export.jsonl"), maxlen=0)
    for suffix in (".jsonl", ".csv"):
        yield (
            f"summarise {suffix}",
            partial(streamload.summarise, folder / f"export{suffix}", "stream"),
        )


def later(shift_s: float, message: Message) -> Message:
    times = {key: getattr(message, key, None) for key in ("time", "start_s", "end_s")}
    return replace(
        message, **{key: x + shift_s for key, x in times.items() if isinstance(x, float)}
    )


def cpu_ms(work: Callable[[], object]) -> float:
    """The best of a few runs, on all threads together."""
    return 1000 * min(timeit.repeat(work, timer=time.process_time, number=1, repeat=REPEATS))


@threadpool_limits.wrap(limits=1)
def main(small_s: int = 30) -> None:
    """Print CPU times for SMALL_S seconds of speech and for ten times as much."""
    print(f"{'CPU ms':<38}{small_s:>7} s{10 * small_s:>7} s    ratio")
    with tempfile.TemporaryDirectory() as scratch, held_to(1):  # so no worker escapes the count
        os.environ["STREAMLOAD_HOME"] = scratch  # so that its baseline is not the user's
        small, large = (Path(tempfile.mkdtemp(dir=scratch)) for _ in range(2))
        for cases in (decoders, calls, options, exports):
            pairs = zip(cases(small, small_s), cases(large, 10 * small_s), strict=True)
            for (name, on_small), (_, on_large) in pairs:
                small_ms, large_ms = cpu_ms(on_small), cpu_ms(on_large)
                print(f"{name:<38}{small_ms:9.1f}{large_ms:9.1f}{large_ms / small_ms:9.1f}")


if __name__ == "__main__":
    typer.run(main)
