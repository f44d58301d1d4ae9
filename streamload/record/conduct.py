"""One run of `streamload record`, from the checks to the command that comes next."""

import shlex
from datetime import UTC, datetime
from pathlib import Path
from random import Random

from streamload import baselines
from streamload.errors import InputError
from streamload.names import check_name, distinct_names
from streamload.record import protocol
from streamload.record.guide import Guide
from streamload.record.session import (
    LONGEST_TAKE_S,
    MANIFEST_FILE,
    SHORTEST_TAKE_S,
    Session,
    SessionPlan,
    begin,
    check_manifest,
    unfinished,
)


def conduct(
    guide: Guide,
    folder: Path,
    speaker: str,
    task: protocol.LoadTask,
    *,
    rounds: int | None = None,
    take_s: float | None = None,
    new: bool = False,
) -> Path:
    """Resume the speaker's unfinished session or begin another. Return the manifest's path."""
    _check(folder, speaker, take_s)
    session = None if new else unfinished(folder, speaker, task)
    if session:
        _check_resumable(session, rounds, take_s)
    try:
        guide.ask_consent(folder, speaker, task)
        consented_at = datetime.now(UTC).replace(microsecond=0)
        guide.check_level()
        if not session:
            blocks = protocol.plan(task, rounds or protocol.USUAL_ROUNDS[task], Random())
            take_s = take_s or protocol.USUAL_TAKE_S
            plan = SessionPlan(task=task, take_s=take_s, consented_at=consented_at, blocks=blocks)
            session = begin(folder, speaker, plan)
        guide.say(_progress(session))
        guide.run(session)
    except EOFError:
        raise InputError("record needs someone to answer, but its input ended") from None
    finally:
        if session and session.remaining():
            guide.say(f"\n{_progress(session)} Run the same command to resume.")

    path = folder / MANIFEST_FILE
    steps = "\n".join(shlex.join(["streamload", *step]) for step in _next_steps(session, path))
    guide.say(f"\nThe session is complete. To make a model and hear it live:\n{steps}", wrap=False)
    return path


def _next_steps(session: Session, manifest: Path) -> list[list[str]]:
    """A load model judges a speaker against a baseline, which the blocks at rest supply."""
    task, model = session.plan.task, f"my_{session.plan.task}"
    (name,) = distinct_names([session.speaker], baselines.names())
    at_rest = session.takes_at_rest()[: max(2, int(baselines.MOST_S // session.plan.take_s))]
    return [
        ["train", str(manifest), "--label", task, "--out", model],
        ["enrol", name, *map(str, at_rest)],
        ["run", "--model", model, "--speaker", name],
    ]


def _check(folder: Path, speaker: str, take_s: float | None) -> None:
    """Refuse what would fail later, before the speaker has spent any time."""
    check_name(speaker, "speaker")
    if take_s is not None and not SHORTEST_TAKE_S <= take_s <= LONGEST_TAKE_S:
        raise InputError(
            f"a take of {take_s:g} s is outside {SHORTEST_TAKE_S} to {LONGEST_TAKE_S} s"
        )
    for needed in (folder, folder / speaker):
        if needed.exists() and not needed.is_dir():
            raise InputError(f"{needed} is not a folder")
    check_manifest(folder)


def _check_resumable(session: Session, rounds: int | None, take_s: float | None) -> None:
    plan = session.plan
    planned_rounds = len(plan.blocks) // len(protocol.plan(plan.task, 1, Random()))
    if rounds not in (None, planned_rounds) or take_s not in (None, plan.take_s):
        raise InputError(
            f"session {session.number} of {session.speaker} is unfinished, and has --rounds "
            f"{planned_rounds} --take {plan.take_s:g}: resume it with those, or use --new-session"
        )


def _progress(session: Session) -> str:
    total = len(session.plan.blocks)
    saved = total - len(session.remaining())
    return f"Session {session.number} of {session.speaker}: {saved} of {total} blocks are saved."
