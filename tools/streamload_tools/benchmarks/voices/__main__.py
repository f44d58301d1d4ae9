"""How well the people on one channel are told apart, and at what cost. It needs the `bench` extra.

python -m streamload_tools.benchmarks.voices $STREAMLOAD_CORPORA

Conversations are made of test speakers from one corpus, in turns of 1 to 6 s, through one measured
test room. Half have no gap between turns. Speech counts as right if an utterance gives it to the
right person, so speech that no utterance covers counts as wrong.
"""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import typer
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import linear_sum_assignment
from threadpoolctl import threadpool_limits

from streamload import paths
from streamload.audio.files import read
from streamload.features.window import HOP_FRAMES
from streamload.frontend.analyser import analyse, analyse_chunks
from streamload.frontend.frames import FRAMES_PER_S, STEP_SAMPLES, Floats, Frames
from streamload.messages import Message, Utterance
from streamload.models.folder import load_all
from streamload.pipeline import conversation, recording
from streamload.pipeline.enrolment import Baseline
from streamload.pipeline.gate import OPEN_AT
from streamload.pipeline.stream import Stream
from streamload.pipeline.voices import Voices
from streamload_tools.benchmarks.voices.alignment import SIZE, aligned_turns
from streamload_tools.extraction.cache import cached, digest, file_digest
from streamload_tools.extraction.conversations import (
    NOBODY,
    Clip,
    held_out_speakers,
    recorded,
    rooms,
    rows,
    shuffled,
    speakers,
    split_for_enrolment,
    take_turns,
    talk,
)

READ, EMOTIONAL = ("librispeech", "speechocean"), ("crema-d", "ravdess")
TALK_S, ENROLMENT_S, MONOLOGUE_S = 35, 15, 90
LONGEST_GAP_S = 0.6

Truth = NDArray[np.int_]
Run = Callable[[Iterable[Frames], Voices | None], Iterable[Message]]


class Benchmark:
    def __init__(self, corpora: Path, repeats: int, *, test: bool) -> None:
        self._corpora, self._repeats, self._test = corpora, repeats, test
        self._rooms = rooms(corpora, test=test)
        self._models = load_all(["emotion"])
        self._rng = np.random.default_rng(0)
        self._runs: dict[str, Run] = {"file": self.in_file, "live": self.live}

    def in_file(self, chunks: Iterable[Frames], voices: Voices | None) -> Iterable[Message]:
        if voices is None:
            return recording.timeline(chunks, self._models, name="talk")
        return conversation.timeline(chunks, self._models, name="talk", voices=voices)

    def live(self, chunks: Iterable[Frames], voices: Voices | None) -> Iterable[Message]:
        return recording.played(chunks, Stream("talk", self._models, voices=voices))

    def two_voices(self, corpus: str) -> None:
        shares = [
            [_share_right(run([frames], Voices(2)), frames, truth) for run in self._runs.values()]
            for frames, truth in self._conversations(corpus, 2)
        ]
        _print(f"two voices, {corpus}", self._runs, shares)

    def enrolled(self, corpus: str, *, same_room: bool) -> None:
        """A third person, or the second if only the first is enrolled, is a stranger."""
        shares: defaultdict[str, list[list[float]]] = defaultdict(list)
        for people, room, gap_s in self._draws(corpus, 3):
            resting, rest = zip(*map(split_for_enrolment, people), strict=True)
            both = tuple(self._baseline(n, resting[n], room if same_room else None) for n in (0, 1))
            two, three = (self._conversation(rest[:n], room, gap_s) for n in (2, 3))
            for title, voices, (frames, truth) in (
                ("2:ada,bo", Voices(2, both), two),
                ("ada,bo", Voices(None, both), two),
                ("ada and a stranger", Voices(None, both[:1]), two),
                ("ada,bo and a stranger", Voices(None, both), three),
            ):
                given = (
                    _given(run([frames], voices), frames, truth) for run in self._runs.values()
                )
                shares[title].append([x for each in given for x in _named(each, voices)])
        headings = [f"{run}, {what}" for run in self._runs for what in ("right", "misnamed")]
        for title, own in shares.items():
            _print(f"{title}, {corpus}{'' if same_room else ', elsewhere'}", headings, own)

    def counts(self, corpus: str) -> None:
        counts = range(1, 5)
        right = [
            [self._count(frames) == count for frames, _ in self._conversations(corpus, count)]
            for count in counts
        ]
        _print(f"the right count, {corpus}", map(str, counts), np.transpose(right))

    def one_person(self, corpus: str) -> None:
        """Each speaker goes through their emotions one after another."""
        stays = []
        for index, clips in enumerate(self._speakers(corpus)):
            chosen = sorted(shuffled(clips, self._rng)[:42], key=lambda clip: clip.emotion)
            room = self._rooms[index % len(self._rooms)]
            frames = analyse(recorded(talk(chosen, MONOLOGUE_S), room, self._rng))
            given = _given(self.live([frames], Voices()), frames, np.zeros(len(frames), int))
            live_share = max(given.values(), key=sum).sum() / np.sum(list(given.values()))
            stays.append([self._count(frames) == 1, live_share])
        _print(f"one person stays one, {corpus}", ["file", "live, share of speech"], stays)

    def consultations(self, calls: int) -> None:
        folder = self._corpora / "consultations"
        for row in rows(folder, test=self._test)[:calls]:
            frames = analyse(read(folder / row["file"]))
            truth = np.full(len(frames), NOBODY)
            for who, start_s, end_s in _call_turns(folder, row):
                truth[round(start_s * FRAMES_PER_S) : round(end_s * FRAMES_PER_S)] = who
            shares = [
                _share_right(run([frames], voices), frames, truth)
                for run in self._runs.values()
                for voices in (Voices(2), Voices())
            ]
            headings = [f"{run}, {count}" for run in self._runs for count in (2, "auto")]
            _print(f"call {row['call']}", headings, [shares])

    def cost(self, count: int) -> None:
        """From samples to messages, in talk without gaps. One voice has the most predictions."""
        people, room, _ = next(self._draws(READ[0], count))
        channels, _ = take_turns([talk(clips, 90 / count) for clips in people], self._rng, 0)
        samples, hop = recorded(channels.sum(axis=0), room, self._rng), HOP_FRAMES * STEP_SAMPLES

        def result(chunks: Iterable[Frames], voices: Voices | None) -> Sequence[object]:
            if voices is None:
                return recording.classify(chunks, self._models, name="talk")
            return conversation.classify(chunks, self._models, name="talk", voices=voices)

        for name, run, size in (("live", self.live, hop), ("file", result, 8 * hop)):
            cpu_s = partial(_cpu_s, run, np.split(samples, range(size, len(samples), size)))
            best_s = np.min([[cpu_s(None), cpu_s(Voices())] for _ in range(3)], axis=0)
            without, told = 1000 * best_s * hop / len(samples)
            title = f"CPU, {name}, {count} speaking"
            print(f"{title:<36}{told:.2f} ms a hop, {told / without:.2f} times {without:.2f}")

    def _count(self, frames: Frames) -> int:
        return len(conversation.classify([frames], self._models, name="talk", voices=Voices()))

    def _conversations(self, corpus: str, count: int) -> Iterator[tuple[Frames, Truth]]:
        return (self._conversation(*draw) for draw in self._draws(corpus, count))

    def _conversation(
        self, people: Sequence[Sequence[Clip]], room: Floats, gap_s: float
    ) -> tuple[Frames, Truth]:
        channels, truth = take_turns([talk(clips, TALK_S) for clips in people], self._rng, gap_s)
        frames = analyse(recorded(channels.sum(axis=0), room, self._rng))
        return frames, truth[1 : len(frames) + 1]  # a frame's middle is a step after its start

    def _draws(self, corpus: str, count: int) -> Iterator[tuple[list[list[Clip]], Floats, float]]:
        everyone = self._speakers(corpus)
        for repeat in range(self._repeats):
            people = [
                shuffled(everyone[n], self._rng) for n in self._rng.permutation(len(everyone))
            ]
            room = self._rooms[self._rng.integers(len(self._rooms))]
            yield people[:count], room, LONGEST_GAP_S * (repeat % 2)

    def _speakers(self, corpus: str) -> list[list[Clip]]:
        if self._test:
            return speakers(self._corpora / corpus, test=True)
        return held_out_speakers(self._corpora / corpus)

    def _baseline(self, person: int, clips: Sequence[Clip], room: Floats | None) -> Baseline:
        return Baseline(str(person), analyse(recorded(talk(clips, ENROLMENT_S), room, self._rng)))


def _call_turns(folder: Path, row: dict[str, str]) -> NDArray[np.float64]:
    """(turns, 3): 1 for the patient or 0, the start and the end."""
    files = folder / row["file"], folder / "transcripts" / f"{row['call']}.txt"

    def align() -> NDArray[np.float64]:
        return np.array([(who == "P", *times_s) for who, *times_s in aligned_turns(*files)], float)

    return cached(paths.cache_dir(), digest(SIZE, *map(file_digest, files)), align)


def _given(messages: Iterable[Message], frames: Frames, truth: Truth) -> dict[str, Truth]:
    """For each name, and "" for none, how many frames of each person's speech it was given."""
    names = np.full(len(frames), "", object)
    for each in messages:
        if isinstance(each, Utterance):
            start, stop = (round(FRAMES_PER_S * time_s) for time_s in (each.start_s, each.end_s))
            names[start:stop] = each.speaker or ""
    is_speech = (frames["speech"] >= OPEN_AT) & (truth != NOBODY)
    return {
        name: np.bincount(truth[is_speech & (names == name)], minlength=truth.max() + 1)
        for name in set(names)
    }


def _named(given: dict[str, Truth], voices: Voices) -> tuple[float, float]:
    """The share of enrolled people's speech that has their own name, and of the last person's that
    has someone else's. If there is a stranger, they are the last."""
    counts = np.array([given.get(each.name, 0 * sum(given.values())) for each in voices.enrolled])
    spoken = np.sum(list(given.values()), axis=0)
    last = len(spoken) - 1
    return counts.trace() / spoken[: len(counts)].sum(), counts[:last, last].sum() / spoken[last]


def _share_right(messages: Iterable[Message], frames: Frames, truth: Truth) -> float:
    """With anonymous ids matched to people one to one, in the best way."""
    given = _given(messages, frames, truth)
    named = np.array([counts for name, counts in given.items() if name])
    return named[linear_sum_assignment(-named)].sum() / np.sum(list(given.values()))


def _cpu_s(
    run: Callable[..., Iterable[object]], hops: list[Floats], voices: Voices | None
) -> float:
    began_s = time.process_time()
    list(run(analyse_chunks(hops), voices))
    return time.process_time() - began_s


def _print(title: str, headings: Iterable[str], shares: ArrayLike) -> None:
    means = np.asarray(shares).mean(axis=0)
    cells = (f"{heading}: {mean:.1%}" for heading, mean in zip(headings, means, strict=True))
    print(f"{title:<44}{';  '.join(cells)}", flush=True)


@threadpool_limits.wrap(limits=1)
def main(corpora: Path, repeats: int = 24, development: bool = False) -> None:
    """With --development, it uses the speakers that the judges were fitted to, and nEMO's.

    Only nEMO's are then unseen, once the voice prints have been learned with --everyone.
    """
    benchmark = Benchmark(corpora, repeats, test=not development)
    emotional = (EMOTIONAL[0], "nemo") if development else EMOTIONAL
    for count in (1, 2):
        benchmark.cost(count)
    for corpus in (*READ, *emotional):
        benchmark.two_voices(corpus)
        benchmark.counts(corpus)
    for corpus in (READ[0], *emotional):
        benchmark.enrolled(corpus, same_room=True)
    benchmark.enrolled(emotional[0], same_room=False)
    for corpus in emotional:
        benchmark.one_person(corpus)
    benchmark.consultations(calls=1 if development else 3)


if __name__ == "__main__":
    typer.run(main)
