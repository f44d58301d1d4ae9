"""One DATA argument, read but not yet filtered or labelled."""

from dataclasses import dataclass, field
from pathlib import Path

from streamload_tools.corpora.dataset import Dataset


@dataclass(frozen=True)
class Source:
    path: Path
    dataset: Dataset
    faults: dict[int, str] = field(default_factory=dict)  # why a row cannot be used, by index

    @property
    def headings(self) -> list[str]:
        return list(dict.fromkeys(key for row in self.dataset.rows for key in row.columns))

    @property
    def names(self) -> list[str]:
        """What a condition may call it: its corpus, its folder, or its file."""
        corpus = [row.corpus for row in self.dataset.rows[:1]]
        return [*corpus, folder_name(self.path), self.path.stem, self.path.name]


def folder_name(path: Path) -> str:
    """The name of a corpus that is not a published one: that of the folder that holds it."""
    return (path.resolve() if path.is_dir() else path.parent.resolve()).name
