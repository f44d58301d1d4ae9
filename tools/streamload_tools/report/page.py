"""The page: HTML tables and inline SVG, with no script and nothing to fetch."""

from contextlib import ExitStack
from pathlib import Path

import jinja2
import msgspec

from streamload import atomic
from streamload.outputs.exports.tables import write_rows
from streamload_tools.evaluation.results import Report
from streamload_tools.metrics import CALIBRATION_BINS, RESAMPLES
from streamload_tools.report import wording

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {"percent": wording.percent, "spread": wording.spread}
_TEMPLATES.filters |= {"number": wording.number, "span": wording.span}
_TEMPLATES.globals |= {"wording": wording, "resamples": RESAMPLES, "bins": CALIBRATION_BINS}


def as_json(report: Report) -> bytes:
    return msgspec.json.encode(msgspec.structs.replace(report, predictions=msgspec.UNSET))


def render(report: Report, name: str) -> dict[str, bytes]:
    """The contents of `NAME.html` and `NAME.json`."""
    return {
        f"{name}.html": _TEMPLATES.get_template("report.html").render(report=report).encode(),
        f"{name}.json": msgspec.json.format(as_json(report)) + b"\n",
    }


def write(report: Report, folder: Path, name: str = "evaluation") -> Path:
    """Write the page, the JSON and the CSV into `folder`, or none. Return the page's path."""
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as files:
        for file_name, data in render(report, name).items():
            file = files.enter_context(atomic.writing(folder / file_name))
            file.write(data)
            file.flush()
        if report.predictions:
            write_rows(report.predictions, folder / f"{name}.csv", replace=True)
    return folder / f"{name}.html"
