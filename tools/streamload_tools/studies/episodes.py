"""How well `high_arousal` episodes find anger, and how often they come in ordinary talk.

python -m streamload_tools.studies.episodes CORPORA --arousal 0.4 --arousal 0.5 --hold 1 --hold 2
python -m streamload_tools.studies.episodes CORPORA --test

Each speaker's angry clips are joined, and should give one or two episodes. Settings are chosen on
the speakers whom the encoder was not tuned on, and on the training consultations. The test data
takes one setting, and no sweep.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain, product
from pathlib import Path
from typing import Annotated

import msgspec
import typer
from threadpoolctl import threadpool_limits

from streamload import atomic, corpora
from streamload.audio.files import decode
from streamload.frontend.analyser import analyse_chunks
from streamload.frontend.frames import seconds
from streamload.messages import HIGH_AROUSAL, Episode, Prediction
from streamload.models.folder import load
from streamload.models.model import Model
from streamload.pipeline.envelopes import Envelopes
from streamload.pipeline.episode_rule import DEFAULT_RULE, EpisodeRule
from streamload.pipeline.episodes import Episodes
from streamload.pipeline.stream import Stream
from streamload.text import print_table

HEADINGS = ["arousal", "hold_s", "release_s", "none", "one or two", "more", "an hour of talk"]


class Recording(msgspec.Struct):
    duration_s: float
    predictions: list[Prediction]


class Predicted(msgspec.Struct):
    angry: list[Recording]  # one for each speaker
    ordinary: list[Recording]


def predict(paths: Iterable[Path], model: Model) -> Recording:
    """The clips as one live stream."""
    stream, count, messages = Stream("joined", [model]), 0, []
    for frames in analyse_chunks(chain.from_iterable(map(decode, paths))):
        messages += stream.push(frames, 0)
        count += len(frames)
    return Recording(seconds(count), [each for each in messages if isinstance(each, Prediction)])


def count_episodes(recording: Recording, model: Model, rule: EpisodeRule) -> int:
    messages = Episodes([model], rule, Envelopes("joined").stamp).follow(recording.predictions)
    starts = (each for each in messages if isinstance(each, Episode) and each.phase == "start")
    return sum(start.name == HIGH_AROUSAL for start in starts)


def table_row(predicted: Predicted, model: Model, rule: EpisodeRule) -> list[str]:
    angry = [count_episodes(each, model, rule) for each in predicted.angry]
    kinds = angry.count(0), angry.count(1) + angry.count(2), sum(count > 2 for count in angry)
    false_count = sum(count_episodes(each, model, rule) for each in predicted.ordinary)
    return [
        *(f"{setting:g}" for setting in msgspec.structs.astuple(rule)),
        *(f"{count / len(angry):.0%}" for count in kinds),
        f"{false_count / _hours(predicted.ordinary):.1f}",
    ]


def _hours(recordings: Sequence[Recording]) -> float:
    return sum(each.duration_s for each in recordings) / 3600


def angry_clips(folder: Path, model: Model, is_test: bool) -> list[list[Path]]:
    """By speaker, without those that the encoder was tuned on."""
    where = ["fold=1" if is_test else "fold!=1", "emotion=anger"]
    tuned_on = model.encoder.speakers if model.encoder else frozenset()
    clips = defaultdict(list)
    for row in corpora.load([folder / "crema-d"], label=None, where=where).rows:
        if row.path and row.listed_id not in tuned_on:
            clips[row.listed_id].append(row.path)
    return list(clips.values())


def _predict_all(folder: Path, model: Model, is_test: bool) -> Predicted:
    where = ["split=test" if is_test else "split=train"]
    calls = corpora.load([folder / "consultations"], label=None, where=where).rows
    return Predicted(
        [predict(clips, model) for clips in angry_clips(folder, model, is_test)],
        [predict([call.path], model) for call in calls if call.path],
    )


Sweep = Annotated[list[float] | None, typer.Option(help="Repeat it to try each.")]


@threadpool_limits.wrap(limits=1)
def main(
    folder: Path,
    model: str = "emotion",
    arousal: Sweep = None,
    hold: Sweep = None,
    release: Sweep = None,
    test: Annotated[bool, typer.Option("--test", help="Measure on the test data.")] = False,
    cache: Annotated[Path | None, typer.Option(help="A folder to keep predictions in.")] = None,
) -> None:
    """FOLDER holds crema-d and consultations."""
    settings = product(
        arousal or [DEFAULT_RULE.arousal],
        hold or [DEFAULT_RULE.hold_s],
        release or [DEFAULT_RULE.release_s],
    )
    rules = [EpisodeRule(arousal=a, hold_s=b, release_s=c) for a, b, c in settings]
    if test and len(rules) > 1:
        raise typer.BadParameter("choose the settings without --test, then test one")
    loaded = load(model)
    if not loaded.labels or "arousal" not in loaded.spec.values:
        raise typer.BadParameter(f"{model} gives no arousal from -1 to 1")
    kept = cache / f"{loaded.id}-{'test' if test else 'development'}.json" if cache else None
    if kept and kept.exists():
        predicted = msgspec.json.decode(kept.read_bytes(), type=Predicted)
    else:
        if kept:
            kept.parent.mkdir(parents=True, exist_ok=True)
        predicted = _predict_all(folder, loaded, test)
        if kept:
            atomic.write(kept, msgspec.json.encode(predicted))
    print(f"{len(predicted.angry)} angry speakers, {_hours(predicted.ordinary):.2f} hours of talk")
    print_table([HEADINGS, *(table_row(predicted, loaded, rule) for rule in rules)])


if __name__ == "__main__":
    typer.run(main)
