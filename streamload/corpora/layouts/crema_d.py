"""CREMA-D: `AudioWAV/1001_DFA_ANG_XX.wav`."""

from streamload.corpora.layouts.layout import Layout

EMOTIONS = {
    "ANG": "anger",
    "DIS": "disgust",
    "FEA": "fear",
    "HAP": "happiness",
    "NEU": "neutral",
    "SAD": "sadness",
}

LAYOUT = Layout(
    name="crema-d",
    pattern=rf"(?P<speaker>1\d{{3}})_(?P<sentence>[A-Z]{{3}})_(?P<emotion>{'|'.join(EMOTIONS)})"
    r"_(?P<level>[A-Z]{1,2})",
    folders=r"AudioWAV|AudioMP3|VideoFlash",
    decode=lambda found: {"emotion": EMOTIONS[found["emotion"].upper()]},
)
