"""RAVDESS: `Actor_01/03-01-05-02-01-01-01.wav`. Names that start with 02 are video alone."""

from streamload.corpora.layouts.layout import Layout

EMOTIONS = ("neutral", "calm", "happiness", "sadness", "anger", "fear", "disgust", "surprise")

LAYOUT = Layout(
    name="ravdess",
    pattern=r"0[13]-0(?P<channel>[12])-0(?P<emotion>[1-8])-0(?P<intensity>[12])"
    r"-0(?P<sentence>[12])-0(?P<repetition>[12])-(?P<speaker>\d\d)",
    folders=r".*(actor|speech|song).*",
    decode=lambda found: {
        "channel": "speech" if found["channel"] == "1" else "song",
        "emotion": EMOTIONS[int(found["emotion"]) - 1],
        "intensity": "normal" if found["intensity"] == "1" else "strong",
        "sex": "male" if int(found["speaker"]) % 2 else "female",
    },
)
