"""What values and episodes, and each further task, add to the CPU time of a live stream.

python -m streamload_tools.benchmarks.tasks SPEECH_FOLDER emotion my_cognitive_load

Only the front end and the pipeline are timed. The daemon's other costs hardly grow with its tasks,
so there the shares are smaller.
"""

import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np
import typer
from threadpoolctl import threadpool_limits

from streamload.audio.files import read
from streamload.audio.folders import recordings_in
from streamload.features.window import HOP_FRAMES
from streamload.frontend.analyser import Analyser
from streamload.frontend.blocks import blocks
from streamload.frontend.frames import STEP_SAMPLES, Floats
from streamload.messages import Message
from streamload.models.folder import load_all
from streamload.models.model import Model
from streamload.pipeline.episode_rule import DEFAULT_RULE
from streamload.pipeline.episodes import Episodes
from streamload.pipeline.stream import Stream

CLIPS = 15
HOPS = 120
REPEATS = 9
HOP_SAMPLES = HOP_FRAMES * STEP_SAMPLES


class _NoEpisodes(Episodes):
    def follow(self, messages: Iterable[Message]) -> Iterator[Message]:
        return iter(messages)


def without_values(model: Model) -> Model:
    spec = msgspec.structs.replace(model.spec, values=[], value_members=[])
    return replace(model, spec=spec, ensemble=replace(model.ensemble, values=None, derivation=None))


def hop_cpu_ms(hops: Floats, models: Sequence[Model], has_episodes: bool) -> float:
    analyser, stream = Analyser(), Stream("speech", models)
    if not has_episodes:
        stream.episodes = _NoEpisodes(models, DEFAULT_RULE, stream.envelopes.stamp)
    began_s = time.process_time()
    for samples in hops:
        for message in stream.push(analyser.push(samples), 0):
            msgspec.json.encode(message)
    return 1000 * (time.process_time() - began_s) / len(hops)


def costs_ms(speech: Floats, models: Sequence[Model]) -> list[float]:
    """A hop of the first model's labels, then of all of it, then with each of the others added."""
    hops = blocks(speech, HOP_SAMPLES, HOP_SAMPLES)[:HOPS]
    bare = without_values(models[0]) if models[0].labels else models[0]
    sets = [([bare], False), *((models[: count + 1], True) for count in range(len(models)))]
    # The sets take turns and keep their best time, since other programs only ever add to it.
    turns = [[hop_cpu_ms(hops, *own) for own in sets] for _ in range(REPEATS)]
    return list(np.min(turns, axis=0))


@threadpool_limits.wrap(limits=1)
def main(speech_folder: Path, model_names: list[str]) -> None:
    """Serve the first model's labels, then all of it, then add the others one at a time."""
    models = load_all(model_names)
    speech = np.concatenate([read(path) for path in recordings_in(speech_folder)[:CLIPS]])
    costs = costs_ms(speech, models)
    print(f"{models[0].task:<24}{costs[0]:5.2f} ms a hop")
    names = ["values and episodes", *(model.task for model in models[1:])]
    for name, cost_ms, added_ms in zip(names, costs[1:], np.diff(costs), strict=True):
        print(f"+ {name:<22}{cost_ms:5.2f} ms a hop, {added_ms / costs[0]:+.1%}")


if __name__ == "__main__":
    typer.run(main)
