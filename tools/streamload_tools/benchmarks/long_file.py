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

import typer

from streamload_tools.benchmarks.width import make


def main(hours: list[float], timeline: bool = False) -> None:
    """Predict on unbroken speech of each of these lengths, coded as Opus."""
    print(f"{'hours':>6}{'wall s':>9}{'CPU s':>9}{'cores':>7}{'peak MB':>9}")
    for length_h in hours:
        with tempfile.TemporaryDirectory() as folder:
            file = make(Path(folder, "long.opus"), 3600 * length_h, "-c:a copy")
            command = [sys.executable, "-m", "streamload", "predict", str(file)]
            began_s = time.monotonic()
            process = subprocess.Popen(
                [*command, "--timeline"] if timeline else command, stdout=subprocess.DEVNULL
            )
            _, status, usage = os.wait4(process.pid, 0)
            wall_s, cpu_s = time.monotonic() - began_s, usage.ru_utime + usage.ru_stime
        if status:
            sys.exit("predict failed")
        peak_mb = usage.ru_maxrss / 1024
        print(f"{length_h:6g}{wall_s:9.1f}{cpu_s:9.1f}{cpu_s / wall_s:7.2f}{peak_mb:9.0f}")


if __name__ == "__main__":
    typer.run(main)
