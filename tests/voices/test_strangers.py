"""Real voices, in measured rooms, of people whom the voice prints did not learn from."""

import numpy as np
import pytest

from streamload.frontend.analyser import analyse
from streamload.messages import Utterance
from streamload.pipeline import conversation
from streamload.pipeline.enrolment import Baseline
from streamload.pipeline.stream import Stream
from streamload.pipeline.voices import Voices
from streamload_tools.extraction import conversations as made
from support.models import loudness_model

PAIRS = 6


def in_file(frames, voices):
    return conversation.timeline([frames], [loudness_model()], name="talk", voices=voices)


def live(frames, voices):
    stream = Stream("talk", [loudness_model()], voices=voices)
    return stream.push(frames, 0) + stream.flush()


@pytest.fixture(scope="module")
def interviews(request, corpora):
    """Each with its frames, who speaks in each, and the enrolment of person 0 alone."""
    people = made.development_speakers(corpora / request.param, held_out=True)
    rooms, rng, found = made.rooms(corpora, test=False), np.random.default_rng(0), []
    for index in range(PAIRS):
        pair = (made.shuffled(clips, rng) for clips in people[index : index + 2])
        (resting, own), (_, other) = map(made.split_for_enrolment, pair)
        room = rooms[5 * index]
        ada = Baseline("ada", analyse(made.recorded(made.talk(resting, 15), room, rng)))
        channels, truth = made.take_turns([made.talk(own, 20), made.talk(other, 20)], rng, 0.3)
        frames = analyse(made.recorded(channels.sum(axis=0), room, rng))
        found.append((frames, truth, Voices(enrolled=(ada,))))
    return found


@pytest.mark.parametrize(
    ("interviews", "run", "least_own", "most_strangers"),
    [
        ("librispeech", in_file, 0.6, 0.05),
        ("librispeech", live, 0.6, 0.05),
        ("crema-d", in_file, 0.3, 0.05),
        ("crema-d", live, 0.3, 0.2),  # one pair is so alike that a stream takes them for one
    ],
    indirect=["interviews"],
    scope="module",
)
def test_a_stranger_does_not_get_an_enrolled_name(interviews, run, least_own, most_strangers):
    """A little of their speech does, since no change of speaker is placed exactly."""
    shares = []
    for frames, truth, voices in interviews:
        is_named = np.zeros(len(truth), bool)
        for each in run(frames, voices):
            if isinstance(each, Utterance) and each.speaker == "ada":
                is_named[round(100 * each.start_s) : round(100 * each.end_s)] = True
        shares.append([is_named[truth == person].mean() for person in (0, 1)])
    own, strangers = np.mean(shares, axis=0)
    assert strangers < most_strangers
    assert own > least_own
