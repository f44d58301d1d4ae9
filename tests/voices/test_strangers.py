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
    people = made.speakers(corpora / request.param, test=True)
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


@pytest.mark.parametrize("run", [in_file, live])
@pytest.mark.parametrize("interviews", ["librispeech", "crema-d"], indirect=True)
def test_a_stranger_does_not_get_an_enrolled_name(interviews, run):
    """A little of their speech does, since no change of speaker is placed exactly.

    This is the usual pair. The benchmark gives the mean, which a rare pair of like voices decides.
    """
    shares = []
    for frames, truth, voices in interviews:
        is_named = np.zeros(len(truth), bool)
        for each in run(frames, voices):
            if isinstance(each, Utterance) and each.speaker == "ada":
                is_named[round(100 * each.start_s) : round(100 * each.end_s)] = True
        shares.append([is_named[truth == person].mean() for person in (0, 1)])
    own, strangers = np.median(shares, axis=0)
    assert strangers < 0.05
    assert own > 0.4
