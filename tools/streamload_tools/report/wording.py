"""What the page and the terminal call each figure."""

import math

from streamload_tools.evaluation.results import Report, Scores, Shares, Slice, ValueScores
from streamload_tools.metrics import Interval

FIGURES = {
    "uar": "UAR",
    "accuracy": "Accuracy",
    "top2": "Top-2 accuracy",
    "coverage": "Given a label",
    "covered_accuracy": "Right when labelled",
    "found_emotions": "Emotions found",
    "emotion_precision": "Named emotions that are right",
    "false_emotions": "False emotions at rest",
    "window_false_emotions": "The same in live windows",
    "ece": "Calibration error",
    "window_uar": "UAR of live windows",
    "label_changes": "Live label changes",
    "ever_labelled": "Labelled at any time",
}
VALUE_FIGURES = {
    "ccc": "CCC",
    "r": "r",
    "rmse": "RMS error",
    "mae": "Mean absolute error",
    "mean": "Mean",
    "window_mean": "Mean of live windows",
}
VARIANTS = {
    "unseen_only": "Unseen speakers only",
    "unenrolled": "Not enrolled",
    "without_method_a": "Without method A",
    "by_speaking_task": "A model for each speaking task",
}
MEMBERS = {
    "svm": "Linear SVM",
    "logistic": "Logistic regression",
    "knn": "Nearest neighbours",
    "gda": "Gaussian discriminant",
    "forest": "Random forest",
    "network": "ReLU network",
    "crbm": "Conditional RBM",
    "hmm_top3": "GMM-HMM, top 3 features",
    "hmm_top6": "GMM-HMM, top 6 features",
    "hmm_all": "GMM-HMM, all features",
    "hmm_ensemble": "GMM-HMM ensemble",
}


def percent(share: float | None) -> str:
    return "-" if share is None else f"{100 * share:.1f}"


def spread(interval: Interval | None) -> str:
    return "" if interval is None else " to ".join(map(percent, interval))


def number(value: float | None) -> str:
    return "-" if value is None else f"{value:z.2f}"


def span(interval: Interval | None) -> str:
    return "" if interval is None else " to ".join(map(number, interval))


def ticks(least: float, width: float) -> list[tuple[float, str]]:
    """A few round numbers along an axis, each with its share of the way."""
    unit = 10 ** math.floor(math.log10(width / 6))
    step = next(unit * times for times in (1, 2, 5, 10) if unit * times >= width / 6)
    counts = range(math.ceil(least / step), math.floor((least + width) / step) + 1)
    return [((count * step - least) / width, f"{count * step:g}") for count in counts]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def headline(report: Report) -> str:
    """One sentence that says what was scored, and how."""
    folds = counted(len(report.folds), "fold")
    by = report.settings.get("folds")
    how = {
        "model": f"Model {report.model}",
        "cross_validation": f"Cross-validation in {folds} by {by or report.grouping}",
        "validation": "Trained, then tested on the validation data",
        "training": "Held out during training",
    }[report.method]
    rows = counted(report.clips, "row" if report.feature_count else "clip")
    who = counted(report.speakers, "unseen speaker" if report.speakers_unseen else "speaker")
    enrolled = int(str(report.settings.get("enrol", 0)))
    extras = [
        f" from {who}" * bool(report.speakers),
        f" of {', '.join(report.corpora)}",
        f", under the condition '{report.settings.get('condition')}'"
        * bool(report.settings.get("condition")),
        f", enrolled on {counted(enrolled, 'clip')} each" * bool(enrolled),
    ]
    return f"{how}: {rows}{''.join(extras)}."


def variants(report: Report) -> dict[str, Scores]:
    return {title: own for name, title in VARIANTS.items() if (own := getattr(report, name))}


def rated(report: Report) -> dict[str, ValueScores]:
    return {name: own for name, own in report.values.items() if own.points}


def value_rows(report: Report) -> dict[str, ValueScores]:
    """Each value, then each of its variants."""
    return report.values | {
        f"{name}, {title[0].lower()}{title[1:]}": own
        for title, scores in variants(report).items()
        for name, own in scores.values.items()
    }


def value_figures(report: Report) -> dict[str, str]:
    """The titles of the figures that any value has."""
    return {
        name: title
        for name, title in VALUE_FIGURES.items()
        if any(getattr(own, name) is not None for own in report.values.values())
    }


def value_cells(report: Report, own: Slice | None = None) -> list[str]:
    """What a slice shows of each value: its CCC, or else its mean. Without one, the headings."""
    if own is None:
        return [f"{'CCC' if x in rated(report) else 'Mean'} of {x}" for x in report.values]
    return [number(own.ccc.get(name, own.means.get(name))) for name in report.values]


def share_columns(report: Report) -> dict[str, Shares]:
    columns = {"Clips": report.clip_shares, "Live windows": report.window_shares}
    if plain := report.unenrolled:
        columns["Clips, not enrolled"] = plain.clip_shares
        columns["Windows, not enrolled"] = plain.window_shares
    return {title: shares for title, shares in columns.items() if shares}


def share_rows(report: Report) -> list[tuple[str, list[float]]]:
    """Each answer, with its share in each of `share_columns`."""
    columns = list(share_columns(report).values())
    states = ("uncertain", "no_speech", "too_short")[: 1 if report.feature_count else None]
    return [
        *((label, [own.labels.get(label, 0) for own in columns]) for label in columns[0].labels),
        *((f"({x.replace('_', ' ')})", [getattr(own, x) for own in columns]) for x in states),
    ]
