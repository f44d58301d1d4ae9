"""Data in: manifests, folders of recordings and feature tables, read into one `Dataset`."""

from streamload.corpora.dataset import Dataset, Row, Skipped
from streamload.corpora.loading import load, load_each, load_recordings
from streamload.corpora.options import DataOptions
from streamload.corpora.segments import Segment, read_segments
from streamload.corpora.speakers import KnownSpeakers

__all__ = [
    "DataOptions",
    "Dataset",
    "KnownSpeakers",
    "Row",
    "Segment",
    "Skipped",
    "load",
    "load_each",
    "load_recordings",
    "read_segments",
]
