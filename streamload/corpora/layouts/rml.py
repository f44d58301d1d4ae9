"""RML: `s1/an1.avi`, or `s2/f1eng/an1.avi` for someone who spoke several languages."""

from streamload.corpora.layouts.layout import Layout

EMOTIONS = {
    "an": "anger",
    "di": "disgust",
    "fe": "fear",
    "ha": "happiness",
    "sa": "sadness",
    "su": "surprise",
}

LAYOUT = Layout(
    name="rml",
    pattern=r"(?P<speaker>s\d+)/(?:f(?P<part>\d+)[ _-]?(?P<language>[^/]*)/)?"
    rf"(?P<emotion>{'|'.join(EMOTIONS)})(?P<take>\d+)",
    folders=r"s\d+",
    decode=lambda found: {"emotion": EMOTIONS[found["emotion"].lower()]},
)
