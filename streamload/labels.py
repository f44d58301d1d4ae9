"""The order in which labels are shown."""

from collections.abc import Iterable

LEVELS = ("rest", "very low", "low", "medium", "moderate", "high", "very high")


def in_order(labels: Iterable[str]) -> list[str]:
    """Levels of load go from low to high. Any other labels keep their order."""
    levels = {label: label.casefold().replace("_", " ") for label in labels}
    if set(levels.values()) <= set(LEVELS):
        return sorted(levels, key=lambda label: LEVELS.index(levels[label]))
    return list(levels)
