"""What `--voices` and `--turns` ask for, checked."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from streamload import baselines
from streamload.errors import InputError
from streamload.pipeline.enrolment import Baseline

if TYPE_CHECKING:
    from streamload.pipeline.voices import Voices

AUTO = "auto"

VoicesChoice = int | str | Sequence[str] | None
"""How many people speak, `"auto"`, or their enrolled names as a list or as `"ada,bo"`.

`"2:ada,bo"` gives both, and so says that nobody else speaks.
"""


def choose_voices(
    voices: VoicesChoice, turns: str | PathLike[str] | None = None, speaker: str | None = None
) -> "Voices | None":
    """None if people are not told apart. An enrolled name in `turns` brings its baseline."""
    if voices is None and turns is None:
        return None
    from streamload.pipeline.voices import Voices
    from streamload.voices import MOST_VOICES

    if voices is not None and turns is not None:
        raise InputError("--turns already says who speaks when: leave out --voices")
    if speaker is not None:
        how = f"--voices {speaker}" if turns is None else "their enrolled name in the turns"
        raise InputError(f"--speaker takes all speech as one person's: use {how} instead")
    if turns is not None:
        from streamload.api.turns import EACH, read_turns

        marked = read_turns(Path(turns), baselines.names())
        named = {turn.speaker for own in marked.values() for turn in own}
        enrolled = _enrolled([name for name in baselines.names() if name in named])
        is_for_any = len(marked) == 1 and EACH not in str(turns)
        return Voices(None, enrolled, marked, is_for_any)
    if isinstance(voices, Sequence) and not isinstance(voices, str):
        return Voices(None, _enrolled(_names(voices)))
    text = str(voices).strip()
    if text.lower() == AUTO:
        return Voices()
    count, colon, rest = (part.strip() for part in text.partition(":"))
    if count.isdecimal() and len(count) < 3 and 1 <= int(count) <= MOST_VOICES:
        names = _names(rest.split(",")) if colon else []
        if len(names) > int(count):
            raise InputError(f"--voices counts {count} but names {len(names)} people")
        return Voices(int(count), _enrolled(names))
    if not isinstance(voices, str) or colon or (_is_number(text) and text not in baselines.names()):
        raise InputError(
            f"--voices takes a count from 1 to {MOST_VOICES}, {AUTO}, enrolled names, "
            f"or both as in 2:ada,bo, not {text[:40]}"
        )
    return Voices(None, _enrolled(_names(text.split(","))))


def _is_number(text: str) -> bool:
    return text.lstrip("+-").replace(".", "", 1).isdecimal()


def _names(given: Sequence[str]) -> list[str]:
    names = [name for each in given if (name := str(each).strip())]
    if not names:
        raise InputError(f"--voices needs a count, {AUTO} or enrolled names, such as ada,bo")
    if len(set(names)) < len(names):
        raise InputError(f"--voices names {max(names, key=names.count)} twice")
    return names


def _enrolled(names: Sequence[str]) -> tuple[Baseline, ...]:
    return tuple(map(baselines.load, names))
