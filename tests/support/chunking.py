"""Cutting an array at random places, for tests that results do not depend on it."""

import numpy as np
from hypothesis import strategies as st

cuts = st.lists(st.floats(0, 1), max_size=25)


def chunked(array, fractions):
    return np.split(array, sorted(int(fraction * len(array)) for fraction in fractions))
