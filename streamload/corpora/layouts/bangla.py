"""BanglaSER: `03-01-02-01-03-02-01.wav`. It is named as RAVDESS is, with other codes."""

from streamload.corpora.layouts.layout import Layout

EMOTIONS = ("happiness", "sadness", "anger", "surprise", "neutral")

LAYOUT = Layout(
    name="bangla",
    pattern=r"03-01-0(?P<emotion>[1-5])-0(?P<intensity>[12])"
    r"-0(?P<sentence>[1-3])-0(?P<repetition>[1-3])-(?P<speaker>\d\d)",
    folders=r".*(actor|bangla).*",
    decode=lambda found: {
        "emotion": EMOTIONS[int(found["emotion"]) - 1],
        "sex": "male" if int(found["speaker"]) % 2 else "female",
    },
)
