"""EmoDB: `wav/03a01Fa.wav`, where the capital is the initial of the emotion in German."""

from streamload.corpora.layouts.layout import Layout

EMOTIONS = {
    "W": "anger",
    "L": "boredom",
    "E": "disgust",
    "A": "fear",
    "F": "happiness",
    "T": "sadness",
    "N": "neutral",
}
MEN = ("03", "10", "11", "12", "15")

LAYOUT = Layout(
    name="emodb",
    pattern=rf"(?P<speaker>\d\d)(?P<sentence>[ab]\d\d)(?P<emotion>[{''.join(EMOTIONS)}])"
    r"(?P<take>[a-z])",
    folders=r"wav",
    decode=lambda found: {
        "emotion": EMOTIONS[found["emotion"].upper()],
        "sex": "male" if found["speaker"] in MEN else "female",
    },
)
