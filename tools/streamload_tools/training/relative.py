"""Training on each speaker's change from their own baseline."""

from collections import Counter
from dataclasses import replace

import numpy as np

from streamload.corpora import Dataset
from streamload.errors import InputError
from streamload.frontend.frames import Floats
from streamload.models.ensemble import Ensemble
from streamload.models.score import softmax
from streamload.models.scoring import mean_features
from streamload.models.stages import Decision
from streamload_tools.options import Options
from streamload_tools.training.windows import Mask, Windows

BASELINE_SHARE = 0.65  # a few seconds give a noisy mean, so not all of it is taken off
FALSE_SHARE = 0.05  # of clips at rest that may be called loaded
BASELINE_FRAMES = (500, 1500)  # as short and as long as users' baselines


def baseline_share(dataset: Dataset, options: Options, resting: str | None) -> float:
    """How much of a speaker's baseline is taken off their features; 0 for a plain model.

    Load is a change within a person. So a model of it loses the whole baseline, and is relative
    unasked if every speaker was recorded at rest.
    """
    if not options.is_load:
        return BASELINE_SHARE if options.relative else 0
    if options.relative is not None or resting is None or dataset.features is not None:
        return 1 if options.relative else 0
    calm = Counter(row.person for row in dataset.rows if row.label == resting)
    return 1 if all(row.person and calm[row.person] >= 2 for row in dataset.rows) else 0


def for_changes(decision: Decision, at_rest: Floats, resting: int) -> Decision:
    """A baseline is rest, so that label needs only even odds, and any other needs to be rare there.

    `at_rest` are the held-out logits of clips at rest. No threshold is raised.
    """
    probabilities, is_resting = softmax(at_rest), np.arange(at_rest.shape[1]) == resting
    rare = np.quantile(probabilities[:, ~is_resting].max(axis=1), 1 - FALSE_SHARE)
    enough = np.where(is_resting, 0.5, max(rare, 0.5)).astype(np.float32)
    return replace(decision, thresholds=np.minimum(decision.thresholds, enough))


def zeroed(relative: Ensemble) -> Ensemble:
    """With its derived values at exactly 0 where nothing has changed."""
    if not relative.derivation:
        return relative
    (unchanged,) = relative.score(np.zeros_like(relative.projection.mean)[None])
    bias = relative.derivation.bias - np.arctanh(unchanged.values)
    return replace(relative, derivation=replace(relative.derivation, bias=bias))


def against_baselines(
    windows: Windows, at_rest: Mask, share: float, seed: int
) -> tuple[Windows, Mask]:
    """The windows with a baseline taken off their features, and which of them have one.

    Each clip draws its own from its speaker's other clips at rest, as if they had enrolled anew.
    """
    rng, people = np.random.default_rng(seed), windows.of_rows("person")
    is_calm = at_rest & windows.is_plain & ~windows.is_live
    features, has_baseline = windows.features.copy(), np.zeros(len(windows), bool)
    for person in sorted(set(people.tolist()) - {""}):
        own = np.flatnonzero(people == person)
        for clip in np.unique(windows.clips[own]):
            in_clip = windows.clips[own] == clip
            drawn = rng.permutation(own[is_calm[own] & ~in_clip])
            enough = np.searchsorted(windows.sizes[drawn].cumsum(), rng.uniform(*BASELINE_FRAMES))
            if len(drawn := drawn[: enough + 1]):
                usual = mean_features(windows.features[drawn], windows.sizes[drawn])
                features[own[in_clip]] -= share * usual
                has_baseline[own[in_clip]] = True
    if set(windows.labels[has_baseline & ~windows.is_ordinary]) != set(windows.labels):
        raise InputError(
            "--relative needs a 'speaker' column, and for every label some speakers who also have "
            "two clips or more at rest, from which their baseline is drawn"
        )
    return replace(windows, features=features), has_baseline
