"""Gathering predictions into a report, with whatever a reader must know before quoting it."""

from collections.abc import Sequence
from importlib.metadata import version

import msgspec

from streamload.corpora import Dataset, Skipped
from streamload_tools.evaluation.overlap import Overlap, voice
from streamload_tools.evaluation.results import Method, Report
from streamload_tools.evaluation.scores import Tally
from streamload_tools.evaluation.slices import by_columns, count_speakers

FEW_GROUPS = 5
NO_SPEAKERS = (
    "Without a 'speaker' column in both the training and the test data, the same voices may be on "
    "both sides, so the score is optimistic."
)


def summarise(
    tally: Tally,
    overlap: Overlap,
    source: Dataset,
    *,
    method: Method,
    task: str,
    by: Sequence[str] = (),
    is_split_given: bool = False,
) -> Report:
    """`source` is the data as it was loaded, and `tally` holds the part that was scored."""
    scored, is_scored = tally.dataset, bool(tally.labels or tally.rated)
    report = Report(
        **msgspec.structs.asdict(tally.scores()),
        streamload=version("streamload"),
        method=method,
        task=task,
        corpora=sorted({row.corpus for row in scored.rows}),
        speakers=count_speakers(scored),
        speakers_unseen=overlap.is_unseen,
        seen_speakers=sorted(overlap.seen & {row.speaker_id or "" for row in scored.rows}),
        grouping=scored.grouping,
        unenrolled=tally.variant("unenrolled"),
        without_method_a=tally.variant("without_method_a"),
        by_speaking_task=tally.variant("by_speaking_task"),
        by=by_columns(tally, by),
        duplicates=list(overlap.recordings),
        unanswered=[
            Skipped(prediction.row.name, prediction.answer.state.replace("_", " "))
            for prediction in tally.predictions
            if not (prediction.answer.probabilities or prediction.answer.values)
        ],
        skipped=list(source.skipped),
    )
    if source.feature_names:
        report.feature_count = len(source.feature_names)
        report.other_columns = list(source.rows[0].columns)
    doubted = overlap.seen | overlap.namesakes
    unseen = [
        prediction for prediction in tally.predictions if voice(prediction.row) not in doubted
    ]
    if doubted and unseen and overlap.is_knowable:
        report.unseen_only = tally.of(unseen).scores()
    if count_speakers(source) == 1 and not is_split_given:
        report.caveats = [_about_one_speaker(source)]
    else:
        report.caveats = overlap.caveats()
        report.caveats += [NO_SPEAKERS] if is_scored and not overlap.is_knowable else []
    report.caveats += _about_scores(report, scored) if is_scored else []
    return report


def _about_one_speaker(source: Dataset) -> str:
    if source.grouping in ("session", "block"):
        held = f"so whole {source.grouping}s were held out: the score"
    else:
        held = "and no sessions or blocks to hold out: the score is optimistic, and"
    return f"One speaker, {held} says nothing of other people."


def _about_scores(report: Report, scored: Dataset) -> list[str]:
    caveats, chance = [], 1 / max(len(report.labels), 1)
    for name, own in report.values.items():
        if own.points and own.intervals.get("r", (own.r or 0,))[0] <= 0:
            caveats.append(f"{name!r} is NO BETTER THAN CHANCE on this evidence.")
    if report.uar is not None and report.intervals.get("uar", (report.uar,))[0] <= chance:
        caveats.append(f"NO BETTER THAN CHANCE, which is {100 * chance:.1f} %, on this evidence.")
    if (count := len(set(scored.groups))) < FEW_GROUPS:
        caveats.append(f"Too few {scored.grouping}s ({count}) for the intervals to be trusted.")
    return caveats
