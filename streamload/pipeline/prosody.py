"""The `prosody` topic: measures that need no model."""

import math
from typing import Any

from streamload.features.prosody import semitones
from streamload.features.window import Window
from streamload.frontend.frames import seconds
from streamload.messages import Prosody
from streamload.pipeline.envelopes import Stamp

PROSODY_FRAMES = 600  # long enough to hold a pause or two, short enough to follow the speaker
DECIMALS = 3


def report(window: Window, baseline: dict[str, float] | None, stamp: Stamp) -> Prosody:
    """`baseline` holds the measures of the speaker's enrolled speech, if there is any."""
    measures = window.prosody
    return Prosody(
        **stamp,
        start_s=seconds(window.start),
        end_s=seconds(window.stop),
        **_published(measures),
        vs_baseline=None if baseline is None else _published(_changes(measures, baseline)),
    )


def _changes(measures: dict[str, float], baseline: dict[str, float]) -> dict[str, float]:
    """Differences in each measure's own unit, but for pitch, which is heard as a ratio."""
    changes = {name: measures[name] - baseline[name] for name in measures if name != "pitch_hz"}
    return {"pitch_st": semitones(measures["pitch_hz"], baseline["pitch_hz"]), **changes}


def _published(measures: dict[str, float]) -> dict[str, Any]:
    return {
        name: None if math.isnan(value) else round(value, DECIMALS)
        for name, value in measures.items()
    }
