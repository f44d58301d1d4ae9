"""`CARD.md`: what a model learned from, and how well."""

from collections import Counter
from collections.abc import Sequence
from importlib.resources import files

from streamload.corpora.dataset import Dataset
from streamload.models.model import Model
from streamload.models.spec import ModelSpec
from streamload_tools.ratings import ratings_of

UNTESTED = "It has learned those voices, tasks and microphones, and is untested on any others."
TUNED = "The same rows tuned the members: publish what `streamload evaluate` gives instead."
DERIVED = (
    "Its values ({values}) are derived from a table of where each label lies, and from listeners' "
    "votes where there were any. Nobody rated them."
)


def card(
    model: Model,
    dataset: Dataset,
    caveats: Sequence[str],
    notes: str | None = None,
    *,
    is_out_of_fold: bool,
) -> str:
    spec = model.spec
    held = f"out of fold by {dataset.grouping}" if is_out_of_fold else "on one validation set"
    lines = [
        f"# {spec.task}",
        "",
        *(f"**{_text(caveat)}**\n" for caveat in [*_at_chance(model), *caveats]),
        f"A streamload model, trained on {len(dataset)} examples from "
        f"{', '.join(map(_text, spec.corpora))} ({len(spec.speakers)} named speakers).",
        f"\n{notes.strip()}\n\n## In training" if notes else UNTESTED,
        "",
        *(_of_labels if spec.labels else _of_ratings)(spec, dataset, held),
    ]
    if spec.values and spec.labels:
        lines += ["", DERIVED.format(values=", ".join(map(_text, spec.values)))]
    if model.encoder:
        licence = (
            files("streamload_tools.encoder").joinpath("WHISPER-LICENSE.txt").read_text().strip()
        )
        lines += ["", "The encoder derives from OpenAI's Whisper:", "", "```", licence, "```"]
    return "\n".join(lines) + "\n"


def _of_labels(spec: ModelSpec, dataset: Dataset, held: str) -> list[str]:
    counts = Counter(row.label for row in dataset.rows)
    return [
        "| Label | Examples |\n|---|---|",
        *(f"| {_text(label)} | {counts[label]} |" for label in spec.labels),
        f"\nUnweighted average recall, {held}.\n{TUNED}\n",
        "| Member | UAR, % |\n|---|---|",
        *(f"| {name} | {100 * score:.1f} |" for name, score in spec.scores.items()),
    ]


def _of_ratings(spec: ModelSpec, dataset: Dataset, held: str) -> list[str]:
    columns = zip(spec.values, ratings_of(dataset.rows, spec.values).T, strict=True)
    return [
        "| Value | Least | Mean | Most |\n|---|---|---|---|",
        *(
            f"| {_text(x)} | {own.min():g} | {own.mean():.3g} | {own.max():g} |"
            for x, own in columns
        ),
        f"\nConcordance (CCC), as the mean over the values, {held}.\n{TUNED}\n",
        "| Member | CCC |\n|---|---|",
        *(f"| {name} | {score:.2f} |" for name, score in spec.scores.items()),
    ]


def _at_chance(model: Model) -> list[str]:
    spec = model.spec
    parts = {"This model": spec.beats_chance} | {
        f"Speaking task {name!r}": beats for name, beats in spec.speaking_task_beats_chance.items()
    }
    useless = [name for name, beats in parts.items() if not beats]
    return [f"{name} is NO BETTER THAN CHANCE: {spec.at_chance}." for name in useless]


def _text(text: str) -> str:
    """Keep a user's words from being read as Markdown or HTML."""
    return "".join(f"\\{c}" if c in "\\`*[]<>|&!" else c for c in " ".join(text.split()))
