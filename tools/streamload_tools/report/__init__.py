"""A report as one self-contained page, as JSON, and as a summary for the terminal."""

from streamload_tools.report.page import as_json, write
from streamload_tools.report.text import summary

__all__ = ["as_json", "summary", "write"]
