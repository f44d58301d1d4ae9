from streamload.pipeline.episode_rule import EpisodeRule
from streamload_tools.studies.episodes import Predicted, Recording, predict, table_row
from support.models import loudness_model
from support.published import prediction

MODEL = loudness_model(values=["arousal"])


def with_outbursts(count):
    """Half an hour, with 3 s of arousal at 0.6 in each of its first `count` minutes."""
    ends_s = [60 * minute + n / 2 for minute in range(count) for n in range(1, 7)]
    fields = {"model": MODEL.id, "values": {"arousal": 0.6}}
    return Recording(1800, [prediction(start_s=x - 0.5, end_s=x, **fields) for x in ends_s])


def test_speakers_are_counted_by_their_episodes_and_talk_by_the_hour():
    predicted = Predicted([with_outbursts(count) for count in (0, 1, 2, 3)], [with_outbursts(2)])

    def row(**settings):
        return table_row(predicted, MODEL, EpisodeRule(**settings))[3:]

    assert row(arousal=0.5, hold_s=2) == ["25%", "50%", "25%", "4.0"]
    assert row(arousal=0.7, hold_s=2) == row(arousal=0.5, hold_s=4) == ["100%", "0%", "0%", "0.0"]


def test_clips_are_joined_into_one_stream(demo_clip, speech):
    joined = predict([demo_clip] * 2, MODEL)
    assert round(joined.duration_s) == round(2 * len(speech) / 16_000)
    assert joined.predictions[-1].end_s > 0.75 * joined.duration_s
