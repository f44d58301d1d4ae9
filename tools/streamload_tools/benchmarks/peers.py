"""Other ways to get a prediction from speech. They need the `bench` extra.

Only their cost matters here, so their classifiers are fitted to arbitrary labels.
"""

from collections.abc import Callable, Sequence

import numpy as np

from streamload.frontend.frames import FRAME_SAMPLES, RATE_HZ, STEP_SAMPLES, Floats

CLASSES = 6
Peer = Callable[[Floats], object]


def opensmile_peer() -> Peer:
    """The ComParE set, then one matrix product as its linear classifier."""
    import opensmile

    smile = opensmile.Smile(opensmile.FeatureSet.ComParE_2016, opensmile.FeatureLevel.Functionals)
    weights = np.ones((len(smile.feature_names), CLASSES), np.float32)
    # Calling the object skips the pandas frame that `process_signal` would build.
    return lambda samples: smile(samples, RATE_HZ).ravel() @ weights


def wav2vec2_peer() -> Peer:
    """wav2vec2-base in torch, pooled over time."""
    import torch
    from transformers import Wav2Vec2Model

    torch.set_num_threads(1)
    network = Wav2Vec2Model.from_pretrained("facebook/wav2vec2-base-960h").eval()
    return torch.inference_mode()(
        lambda samples: network(torch.tensor(samples)[None]).last_hidden_state.mean(dim=1)
    )


def obvious_peer(windows: Sequence[Floats]) -> Peer:
    """Both methods on librosa's MFCCs, hmmlearn and scikit-learn, with no encoder or detector."""
    import librosa
    from hmmlearn.hmm import GMMHMM
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.linear_model import LogisticRegression
    from sklearn.neighbors import KNeighborsClassifier
    from sklearn.neural_network import MLPClassifier

    def mfccs(samples: Floats) -> Floats:
        return librosa.feature.mfcc(
            y=samples,
            sr=RATE_HZ,
            n_mfcc=13,
            n_fft=FRAME_SAMPLES,
            hop_length=STEP_SAMPLES,
            n_mels=80,
        ).T

    frames = np.concatenate([mfccs(window) for window in windows[:4]])
    hmms = [GMMHMM(5, 5, n_iter=1, random_state=0).fit(frames[:, :size]) for size in (3, 6, 13)]
    rows, labels = np.hstack((frames, frames**2)), np.arange(len(frames)) % CLASSES
    linear = [LogisticRegression(), LogisticRegression(), LinearDiscriminantAnalysis()]
    others = [KNeighborsClassifier(20), RandomForestClassifier(60, max_leaf_nodes=64)]
    networks = [MLPClassifier(max_iter=5), MLPClassifier(max_iter=5)]
    members = [member.fit(rows, labels) for member in (*linear, *others, *networks)]

    def predict(samples: Floats) -> object:
        own = mfccs(samples)
        statistics = np.hstack((own.mean(axis=0), own.std(axis=0)))[None]
        return (
            [hmm.score(own[:, : hmm.n_features]) for hmm in hmms for _ in range(CLASSES)],
            [member.predict_proba(statistics) for member in members],
        )

    return predict
