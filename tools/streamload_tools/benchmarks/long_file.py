"""`streamload predict` on long recordings: its time, the cores that it keeps busy, and its memory.

python -m streamload_tools.benchmarks.long_file 1 10

It needs ffmpeg to make its files, and Linux.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import typer

from streamload_tools.benchmarks.width import make


class Usage(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_mb: float


def usage_of(*arguments: object) -> Usage:
    """What a whole `streamload` command takes."""
    command = [sys.executable, "-m", "streamload", *map(str, arguments)]
    began_s = time.monotonic()
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    if status:
        sys.exit(f"{arguments[0]} failed")
    return Usage(
        time.monotonic() - began_s, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
    )


def main(hours: list[float], timeline: bool = False, voices: str | None = None) -> None:
    """Predict on unbroken speech of each of these lengths, coded as Opus."""
    options = ["--timeline"] * timeline + (["--voices", voices] if voices else [])
    print(f"{'hours':>6}{'wall s':>9}{'CPU s':>9}{'cores':>7}{'peak MB':>9}")
    for length_h in hours:
        with tempfile.TemporaryDirectory() as folder:
            file = make(Path(folder, "long.opus"), 3600 * length_h, "-c:a copy")
            wall_s, cpu_s, peak_mb = usage_of("predict", file, *options)
        print(f"{length_h:6g}{wall_s:9.1f}{cpu_s:9.1f}{cpu_s / wall_s:7.2f}{peak_mb:9.0f}")


if __name__ == "__main__":
    typer.run(main)
