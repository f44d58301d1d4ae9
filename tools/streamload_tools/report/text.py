"""A report's main figures as plain text."""

from collections.abc import Iterable, Sequence

from streamload.outputs.terminal import printable
from streamload_tools.evaluation.results import Report, Slice, ValueScores
from streamload_tools.report import wording
from streamload_tools.report.wording import number, percent, span, spread

SEE_WARNINGS = "\nRead the warnings, which the report repeats, before quoting these figures."


def summary(report: Report) -> str:
    """Percentages, each with its 95 % interval where there is one."""
    figures = [
        (title, percent(value), spread(report.intervals.get(name)))
        for name, title in wording.FIGURES.items()
        if (value := getattr(report, name)) is not None
        and (name != "top2" or len(report.labels) > 2)  # of two labels, it is all of them
    ]
    uars = [
        *(
            (x, percent(own), spread(report.member_intervals.get(x)))
            for x, own in report.members.items()
        ),
        *(
            (title, percent(own.uar), spread(own.intervals.get("uar")))
            for title, own in wording.variants(report).items()
        ),
    ]
    headline = printable(wording.headline(report)) + SEE_WARNINGS * bool(report.caveats)
    blocks = [headline, *(_value_table(name, own) for name, own in report.values.items())]
    if figures:
        blocks.append(_table(("", "%", "95 % interval"), figures))
    if report.labels:
        blocks.append(_table(("", "UAR", "95 % interval"), uars))
    else:
        shares = [(name, *map(percent, own)) for name, own in wording.share_rows(report)]
        blocks.append(_table(("%", *wording.share_columns(report)), shares))
    for column, slices in report.by.items():
        blocks.append(_slice_table(report, column, slices))
    return "\n\n".join(blocks)


def _value_table(name: str, scores: ValueScores) -> str:
    rows = [
        (title, number(value), span(scores.intervals.get(figure)))
        for figure, title in wording.VALUE_FIGURES.items()
        if (value := getattr(scores, figure)) is not None
    ]
    return _table((name, "", "95 % interval"), rows)


def _slice_table(report: Report, column: str, slices: dict[str, Slice]) -> str:
    shown = [] if report.coverage is None else [("UAR", "uar"), ("labelled", "coverage")]
    rows = [
        (
            name,
            str(own.clips),
            *(percent(getattr(own, x)) for _, x in shown),
            *wording.value_cells(report, own),
        )
        for name, own in slices.items()
    ]
    return _table((column, "clips", *dict(shown), *wording.value_cells(report)), rows)


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [list(map(printable, row)) for row in (header, *rows)]
    first, *widths = (max(map(len, column)) for column in zip(*lines, strict=True))
    return "\n".join(
        "   ".join([name.ljust(first), *map(str.rjust, cells, widths)]).rstrip()
        for name, *cells in lines
    )
