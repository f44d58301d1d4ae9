"""The product and its peers side by side, on real speech. It needs Linux and the `bench` extra.

python -m streamload_tools.benchmarks SPEECH_FOLDER
"""

import resource
import statistics
import subprocess
import sys
import time
import warnings
from collections.abc import Sequence
from itertools import cycle
from pathlib import Path

import numpy as np
import typer
from numpy.typing import ArrayLike
from threadpoolctl import threadpool_limits

from streamload.audio.files import read
from streamload.audio.folders import recordings_in
from streamload.features.window import WINDOW_FRAMES
from streamload.frontend.blocks import blocks
from streamload.frontend.frames import STEP_SAMPLES, Floats
from streamload.models.folder import load_all
from streamload_tools.benchmarks import daemon, peers, tasks
from streamload_tools.benchmarks.rig import without_pauses

WINDOW_SAMPLES = WINDOW_FRAMES * STEP_SAMPLES
WINDOWS = 20
TURNS = 7
PEER_TURN_S = 3


def peer_cpu_s(peer: peers.Peer, inputs: Sequence[Floats]) -> float:
    """The mean for one input, once warm."""
    peer(inputs[0])
    began_s, count, samples = time.process_time(), 0, cycle(inputs)
    while (spent_s := time.process_time() - began_s) < PEER_TURN_S:
        peer(next(samples))
        count += 1
    return spent_s / count


def spread(values: ArrayLike, decimals: int = 1) -> str:
    """The median, then the least and the most."""
    median, least, most = np.percentile(np.asarray(values), [50, 0, 100])
    return f"{median:.{decimals}f} ({least:.{decimals}f} to {most:.{decimals}f})"


def predict_s(path: Path) -> tuple[float, float]:
    """The CPU and wall time of a whole `streamload predict`, its workers included."""

    def children_s() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before_s, began_s = children_s(), time.monotonic()
    command = [sys.executable, "-m", "streamload", "predict", "--json", str(path)]
    subprocess.run(command, check=True, capture_output=True)
    return children_s() - before_s, time.monotonic() - began_s


def compare_live(speech: Floats) -> float:
    """Print what a live prediction costs beside each peer, and return its median CPU time."""
    windows = list(blocks(without_pauses(speech), WINDOW_SAMPLES, WINDOW_SAMPLES)[:WINDOWS])
    with warnings.catch_warnings(action="ignore"):  # the peers' classifiers do not converge
        others = {
            "openSMILE": peers.opensmile_peer(),
            "wav2vec2-base": peers.wav2vec2_peer(),
            "the obvious build": peers.obvious_peer(windows),
        }
    # A shared machine's speed drifts, so each ratio is of two times from the same turn.
    turns = [
        [
            daemon.live_cost(speech).each_s,
            *(peer_cpu_s(peer, windows) for peer in others.values()),
            daemon.live_cost(speech, streams=1).each_s,
        ]
        for _ in range(TURNS)
    ]
    own_ms, *theirs_ms, alone_ms = 1000 * np.transpose(turns)
    print(f"one live prediction    {spread(own_ms, 2)} ms")
    print(f"of a stream alone      {spread(alone_ms, 2)} ms")
    for name, cost_ms in zip(others, theirs_ms, strict=True):
        print(f"{name:<23}{spread(cost_ms)} ms")
        print(f"  times as much        {spread(cost_ms / own_ms)}")
        print(f"  as a stream alone    {spread(cost_ms / alone_ms)}")
    return float(np.median(own_ms)) / 1000


def compare_outputs(speech: Floats) -> None:
    """What telling voices apart, and values and episodes, add to the same streams."""
    ratios = [
        daemon.live_cost(speech, "--voices", "auto").cpu_s / daemon.live_cost(speech).cpu_s
        for _ in range(3)
    ]
    print(f"--voices auto          {spread(ratios, 2)} times the CPU")
    labels_ms, whole_ms = tasks.costs_ms(speech, load_all(["emotion"]))
    print(f"values and episodes    {whole_ms / labels_ms - 1:+.1%}")


def compare_files(folder: Path) -> None:
    """Both sides decode the files; only streamload is also charged for starting up."""
    paths, smile = recordings_in(folder), peers.opensmile_peer()
    with daemon.held_to(1):  # like its peer
        own_s, _ = predict_s(folder)
    began_s = time.process_time()
    for path in paths:
        smile(read(path))
    theirs_s = time.process_time() - began_s
    print(f"predict, {len(paths)} files     {own_s:.1f} s")
    print(f"  openSMILE            {theirs_s:.1f} s, {theirs_s / own_s:.1f} times as much")
    print(f"predict, one clip      {statistics.median(predict_s(p)[1] for p in paths[:5]):.2f} s")


@threadpool_limits.wrap(limits=1)
def main(speech_folder: Path, peers_only: bool = False) -> None:
    """Compare CPU times with the peers', then measure the daemon alone."""
    speech = np.concatenate([read(path) for path in recordings_in(speech_folder)[: daemon.CLIPS]])
    cost_s = compare_live(speech)
    compare_outputs(speech)
    compare_files(speech_folder)
    if not peers_only:
        daemon.report(speech, cost_s)


if __name__ == "__main__":
    typer.run(main)
