import numpy as np
import pytest
import torch

from streamload.frontend.analyser import analyse
from streamload.frontend.frames import BANDS
from streamload.onnx_session import Graph
from streamload.voices.prints import PIECE_FRAMES
from streamload_tools.extraction.augment import at_speed
from streamload_tools.maintenance.speaker_judges import Examples, fitted
from streamload_tools.maintenance.speaker_network import Network, export
from streamload_tools.maintenance.speaker_sessions import repitched


def test_the_graph_computes_what_the_network_does():
    torch.manual_seed(0)
    network, bands_db = Network(), -90 * torch.rand(8, PIECE_FRAMES, BANDS)
    for _ in range(30):  # so that its normalisation has something to fold in
        network(bands_db)
    expected = network.eval()(bands_db).detach().numpy()
    found = Graph(export(network).SerializeToString()).run(bands_db.numpy())
    np.testing.assert_allclose(found, expected, atol=0.1 * expected.std())


def test_a_raised_pitch_keeps_the_formants(speech):
    def voice(samples):
        frames = analyse(samples)
        voiced = frames[frames["pitch_hz"] > 0]
        return np.median(voiced["pitch_hz"]), voiced["mfcc"][:, 1:13].mean(axis=0)

    said = speech[:80_000]
    (pitch_hz, shape), (raised_hz, kept), (faster_hz, moved) = map(
        voice, (said, repitched(said, 1.3), at_speed(said, 1.3))
    )
    assert raised_hz == pytest.approx(faster_hz, rel=0.06)
    assert raised_hz > 1.2 * pitch_hz
    assert np.linalg.norm(kept - shape) < np.linalg.norm(moved - shape) / 2


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_a_judge_gives_log_odds_for_cues_in_their_own_units():
    rng = np.random.default_rng(0)
    odds = rng.uniform(-3, 3, 4000)
    answers = rng.logistic(size=len(odds)) < odds
    judge = fitted([Examples(100 + 20 * odds[:, None], answers, np.ones(len(odds)))], rng)
    assert judge(np.array([[60], [100], [140]])) == pytest.approx([-2, 0, 2], abs=0.35)
