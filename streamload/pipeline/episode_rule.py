"""The settings of episodes. They are apart from the rest, so that options need no numpy."""

import msgspec

from streamload.errors import InputError

LONGEST_S = 600


class EpisodeRule(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """When an episode starts and ends."""

    arousal: float = 0.62  # from here up, arousal is high
    hold_s: float = 2.0  # this much speech must show a label, or high arousal, to start one
    release_s: float = 4.0  # it ends after this long without, in speech or in silence

    def __post_init__(self) -> None:
        for name, value, least, most in (
            ("arousal threshold", self.arousal, -1, 1),
            ("hold time in seconds", self.hold_s, 0, LONGEST_S),
            ("release time in seconds", self.release_s, 1, LONGEST_S),
        ):
            if not least <= value <= most:
                raise InputError(f"an episode's {name} must be {least} to {most}, not {value}")


DEFAULT_RULE = EpisodeRule()
