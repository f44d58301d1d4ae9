"""What the rows of manifests and feature tables have in common."""

from collections.abc import Collection, Sequence

from streamload_tools.corpora import headings
from streamload_tools.corpora.dataset import Row
from streamload_tools.corpora.layouts import recognise
from streamload_tools.corpora.sheets.sheet import Sheet
from streamload_tools.corpora.source import folder_name
from streamload_tools.corpora.spelling import heading_key

UNKNOWN_SPEAKERS = frozenset(("", "?", "-", "NA", "N/A", "n/a", "#N/A", "nan", "NaN", "NULL"))


def described_rows(sheet: Sheet, names: Sequence[str], features: Collection[str] = ()) -> list[Row]:
    """Rows with their speaker, corpus and columns, but no path or label."""
    texts = {heading_key(name): sheet.text(name) for name in sheet.columns if name not in features}
    speakers = sheet.text(speaker_heading := sheet.find(*headings.SPEAKER))
    if speaker_heading:
        texts.setdefault("speaker", speakers)
    layout = recognise([name for name in names if name])
    corpus = layout.name if layout else folder_name(sheet.path)
    return [
        Row(
            name=name or sheet.place(index),
            path=None,
            label=None,
            speaker=None if speaker in UNKNOWN_SPEAKERS else speaker,
            corpus=corpus,
            columns={key: cells[index] for key, cells in texts.items()},
        )
        for index, (name, speaker) in enumerate(zip(names, speakers, strict=True))
    ]
