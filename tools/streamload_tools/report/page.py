"""The page: HTML tables and inline SVG, with no script and nothing to fetch."""

from pathlib import Path

import jinja2
import msgspec

from streamload_tools.evaluation.metrics import CALIBRATION_BINS, RESAMPLES
from streamload_tools.evaluation.results import Report
from streamload_tools.report import wording

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {"percent": wording.percent, "spread": wording.spread}
_TEMPLATES.globals |= {"wording": wording, "resamples": RESAMPLES, "bins": CALIBRATION_BINS}


def write(report: Report, folder: Path, name: str = "evaluation") -> Path:
    """Write `NAME.html` and `NAME.json` into `folder`, and return the page's path."""
    page = _TEMPLATES.get_template("report.html").render(report=report)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{name}.json").write_bytes(msgspec.json.format(msgspec.json.encode(report)) + b"\n")
    path = folder / f"{name}.html"
    path.write_text(page, encoding="utf-8")
    return path
