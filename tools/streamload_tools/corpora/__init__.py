"""Data in: manifests, folders of recordings and feature tables, read into one `Dataset`."""

from streamload_tools.corpora.dataset import Dataset, Row, Skipped
from streamload_tools.corpora.loading import load, load_each
from streamload_tools.corpora.roles import Columns
from streamload_tools.corpora.speakers import KnownSpeakers

__all__ = ["Columns", "Dataset", "KnownSpeakers", "Row", "Skipped", "load", "load_each"]
