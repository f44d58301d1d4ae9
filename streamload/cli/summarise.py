"""`streamload summarise`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from streamload.cli import options
from streamload.errors import InputError
from streamload.text import print_table, printable

SHOWN_PROSODY = ("pitch_hz", "loudness_db", "syllables_per_s", "pause_ratio")


def summarise(
    results: Annotated[
        list[Path], Argument(help="What predict --out wrote, or what a daemon's --log did.")
    ],
    by: Annotated[
        list[str] | None,
        Option(
            metavar="COLUMN...",
            help="The columns that make a group.",
            show_default="participant condition",
        ),
    ] = None,
    out: Annotated[
        list[Path] | None,
        Option(
            "--out",
            "-o",
            metavar="FILE",
            help="Write every column to a .csv, .jsonl or .parquet file.",
        ),
    ] = None,
    plot: Annotated[
        Path | None, Option(metavar="FILE", help="Draw the conditions as a .png, .svg or .pdf.")
    ] = None,
    measure: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="A panel of the plot, or 'shares'. Repeatable."),
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object a group.")] = False,
    replace: options.Replace = False,
) -> None:
    """Sum up results or logs by participant, condition or any other column.

    Example: streamload summarise results.csv --by speaker condition --out table.csv

    Example: streamload summarise logs/*.jsonl --by condition --plot figure.pdf
    """
    import msgspec

    from streamload import atomic
    from streamload.outputs import exports
    from streamload.outputs.exports.files import free_path
    from streamload.outputs.exports.tables import write_rows
    from streamload.study import Summary, figure

    # The words after the first of `--by speaker condition` arrive among the files.
    words = [path for path in results if by and not (path.suffix or path.is_file())]
    results = [path for path in results if path not in words] or results
    paths = options.export_paths(out, plot, replace)
    if measure and not plot:
        raise InputError("--measure chooses the panels of a figure: add --plot FILE")
    for path in out or ():
        if path.suffix.lower() not in exports.TABLES:
            raise InputError(f"--out writes a {', '.join(exports.TABLES)} file, not {path}")
    exports.check_all(paths, (), results, replace=replace)

    summary = Summary(results, [*(by or ()), *map(str, words)])
    rows = summary.rows()
    names = [name.strip() for each in measure or () for name in each.split(",")]
    if plot:
        drawn = figure.draw(summary, names, plot.suffix.lower())
        atomic.write(free_path(plot, replace), drawn)
    for path in out or ():
        write_rows(rows, path, replace=replace)
    if as_json:
        print(msgspec.json.Encoder().encode_lines(rows).decode(), end="")
    else:
        _print(rows)


def _print(rows: list[dict[str, object]]) -> None:
    """The main columns only: all of them would fill several screens."""
    from streamload.features.prosody import MEASURES

    minor = ("p_", "vs_baseline_", *(name for name in MEASURES if name not in SHOWN_PROSODY))
    first = list(rows[0]).index("task")
    groups, figures = list(rows[0])[:first], list(rows[0])[first:]
    figures = [
        name
        for name in figures
        if not name.startswith(minor)
        and not (name.startswith(("share_", "episodes_")) and not any(row[name] for row in rows))
    ]
    lines = [[*groups, *(name.removeprefix("share_") for name in figures)]]
    lines += [[_shown(row[name]) for name in (*groups, *figures)] for row in rows]
    print_table([list(map(printable, line)) for line in lines])


def _shown(value: object) -> str:
    return (
        f"{value:.2f}" if isinstance(value, float) else "-" if value in (None, "") else str(value)
    )
