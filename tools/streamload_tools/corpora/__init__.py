"""Data in: manifests, folders of recordings and feature tables, read into one `Dataset`."""

from streamload_tools.corpora.dataset import Dataset, Row, Skipped
from streamload_tools.corpora.loading import load, load_each

__all__ = ["Dataset", "Row", "Skipped", "load", "load_each"]
