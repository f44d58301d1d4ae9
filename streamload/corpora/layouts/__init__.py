"""Published corpora, known by their file names. A layout is one module, listed in `LAYOUTS`."""

from collections.abc import Sequence

from streamload.corpora.layouts import after_cardio, bangla, crema_d, emodb, ravdess, rml
from streamload.corpora.layouts.layout import Layout

# Where two layouts fit as many names, the first counts.
LAYOUTS = tuple(each.LAYOUT for each in (crema_d, emodb, ravdess, bangla, rml, after_cardio))
# Public corpora of ordinary speech, which have no labels to decode and are known by their folder.
NAMED_CORPORA = ("librispeech", "speechocean")
SAMPLE_NAMES = 200


def recognise(paths: Sequence[str]) -> Layout | None:
    """The corpus that most of these files belong to, whatever their folder is now called."""
    sample = paths[:: max(1, len(paths) // SAMPLE_NAMES)]
    fits = {each: sum(each.describe(path) is not None for path in sample) for each in LAYOUTS}
    best = max(fits, key=fits.__getitem__)
    return best if 2 * fits[best] > len(sample) else None


def is_published(corpus: str) -> bool:
    return corpus in NAMED_CORPORA or any(layout.name == corpus for layout in LAYOUTS)


def published_speaker(path: str) -> str | None:
    """The speaker's id, such as "emodb/03", if the file is named as in a published corpus."""
    for layout in LAYOUTS:
        if columns := layout.describe(path):
            return f"{layout.name}/{columns['speaker']}"
    return None
