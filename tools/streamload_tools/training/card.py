"""`CARD.md`: what a model learned from, and how well."""

from collections import Counter
from collections.abc import Sequence
from importlib.resources import files

from streamload.corpora.dataset import Dataset
from streamload.models.model import Model

UNTESTED = "It has learned those voices, tasks and microphones, and is untested on any others."


def card(
    model: Model,
    dataset: Dataset,
    caveats: Sequence[str],
    notes: str | None = None,
    *,
    is_out_of_fold: bool,
) -> str:
    spec, counts = model.spec, Counter(row.label for row in dataset.rows)
    held = f"out of fold by {dataset.grouping}" if is_out_of_fold else "on one validation set"
    lines = [
        f"# {spec.task}",
        "",
        *(f"**{_text(caveat)}**\n" for caveat in [*_at_chance(model), *caveats]),
        f"A streamload model, trained on {len(dataset)} examples from "
        f"{', '.join(map(_text, spec.corpora))} ({len(spec.speakers)} named speakers).",
        f"\n{notes.strip()}\n\n## In training" if notes else UNTESTED,
        "",
        "| Label | Examples |",
        "|---|---|",
        *(f"| {_text(label)} | {counts[label]} |" for label in spec.labels),
        "",
        f"Unweighted average recall, {held}.",
        "The same rows tuned the members: publish what `streamload evaluate` gives instead.",
        "",
        "| Member | UAR, % |",
        "|---|---|",
        *(f"| {name} | {100 * score:.1f} |" for name, score in spec.scores.items()),
    ]
    if model.encoder:
        licence = (
            files("streamload_tools.encoder").joinpath("WHISPER-LICENSE.txt").read_text().strip()
        )
        lines += ["", "The encoder derives from OpenAI's Whisper:", "", "```", licence, "```"]
    return "\n".join(lines) + "\n"


def _at_chance(model: Model) -> list[str]:
    spec = model.spec
    parts = {"This model": spec.beats_chance} | {
        f"Speaking task {name!r}": beats for name, beats in spec.speaking_task_beats_chance.items()
    }
    useless = [name for name, beats in parts.items() if not beats]
    return [f"{name} is NO BETTER THAN CHANCE: it gives no labels." for name in useless]


def _text(text: str) -> str:
    """Keep a user's words from being read as Markdown or HTML."""
    return "".join(f"\\{c}" if c in "\\`*[]<>|&!" else c for c in " ".join(text.split()))
