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
from pathlib import Path

import numpy as np
import typer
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
ROUNDS = 3


def peer_cpu_s(peer: peers.Peer, inputs: Sequence[Floats]) -> float:
    """The mean for one input, once warm."""
    peer(inputs[0])
    began_s = time.process_time()
    for samples in inputs:
        peer(samples)
    return (time.process_time() - began_s) / len(inputs)


def predict_s(path: Path) -> tuple[float, float]:
    """The CPU and wall time of a whole `streamload predict`, its workers included."""

    def children_s() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before_s, began_s = children_s(), time.monotonic()
    command = [sys.executable, "-m", "streamload", "predict", "--json", str(path)]
    subprocess.run(command, check=True, capture_output=True)
    return children_s() - before_s, time.monotonic() - began_s


def compare_live(speech: Floats) -> daemon.Cost:
    """Print what a live prediction costs beside each peer, and return the median turn's cost."""
    windows = list(blocks(without_pauses(speech), WINDOW_SAMPLES, WINDOW_SAMPLES)[:WINDOWS])
    with warnings.catch_warnings(action="ignore"):  # the peers' classifiers do not converge
        others = {
            "openSMILE": peers.opensmile_peer(),
            "wav2vec2-base": peers.wav2vec2_peer(),
            "the obvious build": peers.obvious_peer(windows),
        }
    # They take turns, so that a busy spell of the machine falls on all of them.
    rounds = [
        (daemon.live_cost(speech), [peer_cpu_s(peer, windows) for peer in others.values()])
        for _ in range(ROUNDS)
    ]
    own = sorted(cost for cost, _ in rounds)[ROUNDS // 2]
    own_s, theirs_s = own.each_s, np.median([costs_s for _, costs_s in rounds], axis=0)
    print(f"one live prediction    {1000 * own_s:.2f} ms")
    for name, cost_s in zip(others, theirs_s, strict=True):
        print(f"  {name:<21}{1000 * cost_s:.1f} ms, {cost_s / own_s:.1f} times as much")
    alone_s = daemon.live_cost(speech, streams=1).each_s
    print(f"of a stream alone      {1000 * alone_s:.2f} ms")
    for name, cost_s in zip(others, theirs_s, strict=True):
        print(f"  {name:<21}{cost_s / alone_s:.1f} times as much")
    return own


def compare_outputs(speech: Floats, plain: daemon.Cost) -> None:
    """What telling voices apart, and values and episodes, add to the same streams."""
    with_voices = daemon.live_cost(speech, "--voices", "auto")
    print(f"--voices auto          {with_voices.cpu_s / plain.cpu_s:.2f} times the CPU")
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
    cost = compare_live(speech)
    compare_outputs(speech, cost)
    compare_files(speech_folder)
    if not peers_only:
        daemon.report(speech, cost.each_s)


if __name__ == "__main__":
    typer.run(main)
