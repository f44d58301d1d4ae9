"""The `prosody` topic: measures that need no model, and their changes from a baseline.

Many measures depend on the length of speech that they cover: 40 s hold a longer run than 6 s can.
So a baseline is always measured in spans like those that it is compared with.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np

from streamload.features.pauses import pause_measures, speech_runs, spoken
from streamload.features.prosody import MEASURES, measure, semitones
from streamload.features.window import Window
from streamload.frontend.frames import FRAMES_PER_S, Frames, no_frames, seconds
from streamload.messages import Prosody
from streamload.pipeline.enrolment import Baseline
from streamload.pipeline.envelopes import Stamp
from streamload.pipeline.gate import stretches
from streamload.pipeline.live_windows import live_windows

PROSODY_FRAMES = 600  # long enough to hold a pause or two, short enough to follow the speaker
PART_FRAMES = 600 * FRAMES_PER_S  # a longer recording is measured in parts
MOST_SPANS = 80  # more would slow a stream's start, and hardly move the mean
DECIMALS = 3

Measures = dict[str, float]


def of_recording(
    turns: Sequence[Frames], start: int, baseline: Baseline | None, stamp: Stamp
) -> Prosody:
    """One person's `turns`, joined. The end of a turn ends a run, and begins no pause."""
    frames = np.concatenate([no_frames(), *turns])
    measures = measure(frames)
    if len(turns) > 1 and not math.isnan(measures["run_mean_s"]):
        masks = np.split(spoken(frames), np.cumsum([len(turn) for turn in turns[:-1]]))
        if runs := [run for mask in masks for run in speech_runs(mask)]:
            lengths = np.cumsum([0, *(end_s - start_s for start_s, end_s in runs)]).tolist()
            apart = pause_measures(list(pairwise(lengths)))
            measures |= {name: apart[name] for name in apart if name.startswith("run_")}
    name = baseline.name if baseline else None
    return Prosody(
        **stamp,
        start_s=seconds(start),
        end_s=seconds(start + len(frames)),
        **_published(measures),
        vs_baseline=_published(recording_changes(frames, baseline.frames)) if baseline else None,
        speaker=name,
        baseline=name,
    )


def report(window: Window, vs_baseline: Measures | None, stamp: Stamp) -> Prosody:
    return Prosody(
        **stamp,
        start_s=seconds(window.start),
        end_s=seconds(window.stop),
        **_published(window.prosody),
        vs_baseline=None if vs_baseline is None else _published(vs_baseline),
    )


def changes(measures: Measures, usual: Measures) -> Measures:
    """Differences in each measure's own unit, but for pitch, which is heard as a ratio."""
    differences = {name: measures[name] - usual[name] for name in measures if name != "pitch_hz"}
    return {"pitch_st": semitones(measures["pitch_hz"], usual["pitch_hz"]), **differences}


@lru_cache(maxsize=4)  # many streams may share a baseline
def usual_live(baseline: Baseline) -> Measures:
    """The mean of what a stream would publish for the baseline."""
    windows = live_windows(baseline.frames, PROSODY_FRAMES, shortest=0)
    return _mean_measures([window.frames for window in windows])


def recording_changes(frames: Frames, baseline: Frames) -> Measures:
    """Whichever is the longer is measured in parts about as long as the other."""
    talks = _trimmed(frames), _trimmed(baseline)
    size = min(map(len, talks))
    parts = (np.array_split(talk, round(len(talk) / size)) if size else [] for talk in talks)
    return changes(*map(_mean_measures, parts))


def _trimmed(frames: Frames) -> Frames:
    found = stretches(frames)
    return frames[found[0].start : found[-1].stop] if found else frames[:0]


def _mean_measures(spans: Sequence[Frames]) -> Measures:
    measured = [measure(span) for span in spans[:: math.ceil(len(spans) / MOST_SPANS) or 1]]
    means = dict.fromkeys(MEASURES, math.nan)
    for name in MEASURES:
        if known := [each[name] for each in measured if not math.isnan(each[name])]:
            mean = np.exp(np.log(known).mean()) if name == "pitch_hz" else np.mean(known)
            means[name] = float(mean)
    return means


def _published(measures: Measures) -> dict[str, Any]:
    return {
        name: None if math.isnan(value) else round(value, DECIMALS)
        for name, value in measures.items()
    }
