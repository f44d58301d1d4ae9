import msgspec
import numpy as np
import pytest
import soxr

from streamload.features.prosody import MEASURES
from streamload.frontend.analyser import analyse
from streamload.frontend.frames import RATE_HZ
from streamload.messages import Prosody
from streamload.pipeline.recording import timeline


def published(frames, baseline=None):
    messages = timeline([frames], [], name="mic", baseline=baseline)
    return [message for message in messages if isinstance(message, Prosody)]


def test_every_measure_is_published_without_any_model(speech):
    last = published(analyse(speech))[-1]
    body = msgspec.json.decode(msgspec.json.encode(last))
    assert last.topic == "prosody/mic/"
    assert all(isinstance(body[name], float) for name in MEASURES)
    assert body["vs_baseline"] is None


def test_changes_from_the_baseline(speech):
    phrase = speech[: 2 * RATE_HZ]  # repeated, so that any window holds the same mix of sounds
    usual = np.tile(phrase, 6)
    higher, softer = (
        published(analyse(altered), analyse(usual))[-1].vs_baseline
        for altered in (soxr.resample(usual, 2 ** (3 / 12), 1), usual / 2)
    )
    assert higher["pitch_st"] == pytest.approx(3, abs=1)
    assert (softer["pitch_st"], softer["loudness_db"]) == pytest.approx((0, -6), abs=0.5)


def test_what_cannot_be_measured_is_null(speech):
    whispered = analyse(speech)
    whispered["pitch_hz"] = 0
    last = published(whispered, analyse(speech))[-1]
    assert last.pitch_hz is last.vs_baseline["pitch_st"] is None
    assert last.loudness_db is not None
