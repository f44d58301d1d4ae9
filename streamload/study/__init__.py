"""From results and logs to the table and the figure of a study."""

from streamload.study.records import read_log
from streamload.study.summary import Summary, summarise

__all__ = ["Summary", "read_log", "summarise"]
