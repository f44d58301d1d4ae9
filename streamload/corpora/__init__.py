"""Data in: manifests, folders of recordings and feature tables, read into one `Dataset`."""

from streamload.corpora.dataset import Dataset, Row, Skipped
from streamload.corpora.loading import load, load_each
from streamload.corpora.roles import ColumnRoles
from streamload.corpora.speakers import KnownSpeakers

__all__ = ["ColumnRoles", "Dataset", "KnownSpeakers", "Row", "Skipped", "load", "load_each"]
