"""Training on each speaker's change from their own baseline."""

from dataclasses import replace

import numpy as np

from streamload.errors import InputError
from streamload.models.scoring import mean_features
from streamload_tools.training.windows import Mask, Windows

BASELINE_SHARE = 0.75  # a few seconds give a noisy mean, so not all of it is taken off
BASELINE_FRAMES = (500, 1500)  # as short and as long as users' baselines


def against_baselines(windows: Windows, resting: int, seed: int) -> tuple[Windows, Mask]:
    """The windows with a baseline taken off their features, and which of them have one.

    Each clip draws its own from its speaker's other clips at rest, as if they had enrolled anew.
    """
    rng, people = np.random.default_rng(seed), windows.of_rows("person")
    is_calm = (windows.labels == resting) & windows.is_plain & ~windows.is_live
    features, has_baseline = windows.features.copy(), np.zeros(len(windows), bool)
    for person in sorted(set(people.tolist()) - {""}):
        own = np.flatnonzero(people == person)
        for clip in np.unique(windows.clips[own]):
            in_clip = windows.clips[own] == clip
            drawn = rng.permutation(own[is_calm[own] & ~in_clip])
            enough = np.searchsorted(windows.sizes[drawn].cumsum(), rng.uniform(*BASELINE_FRAMES))
            if len(drawn := drawn[: enough + 1]):
                usual = mean_features(windows.features[drawn], windows.sizes[drawn])
                features[own[in_clip]] -= BASELINE_SHARE * usual
                has_baseline[own[in_clip]] = True
    if set(windows.labels[has_baseline & ~windows.is_ordinary]) != set(windows.labels):
        raise InputError(
            "--relative needs a 'speaker' column, and for every label some speakers who also have "
            "two clips or more at rest, from which their baseline is drawn"
        )
    return replace(windows, features=features), has_baseline
