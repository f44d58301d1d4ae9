"""A study's table: a row for each group and task."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path

from streamload.corpora.options import listed
from streamload.corpora.spelling import heading_key, listing
from streamload.errors import InputError
from streamload.labels import in_order
from streamload.names import as_name, distinct_names
from streamload.outputs.exports.tables import OWN_PREFIX, Row
from streamload.study.tally import OF_VOICES, Group, Session, Tally, Totals, manifest_key

DECIMALS = 6
RESERVED = ("task", "state")  # headings of the table itself, which a marker may set too

File = str | PathLike[str]


def summarise(results: File | Iterable[File], by: str | Iterable[str] = ()) -> list[Row]:
    """A row for each group of `predict`'s results or of a daemon's logs, weighted by time.

    >>> pandas.DataFrame(summarise(["p01.jsonl", "p02.jsonl"], by=["participant", "condition"]))
    """
    paths = [results] if isinstance(results, str | PathLike) else results
    return Summary(list(map(Path, paths)), listed(by)).rows()


class Summary:
    """The totals of some results and logs. Its memory grows with the groups, not the messages."""

    def __init__(self, paths: Sequence[Path], by: Sequence[str]) -> None:
        if len({path.resolve() for path in paths}) < len(paths):
            raise InputError("a file is given twice, so its speech would count twice")
        names = filter(None, map(str.strip, ",".join(by).split(",")))
        asked = {heading_key(name): name for name in names}
        tally = Tally(list(asked) or ["participant", "condition"])
        for path, name in zip(paths, distinct_names([path.stem for path in paths]), strict=True):
            Session(path, name, tally).read()
        if not tally.totals:
            raise InputError(f"{listing(map(str, paths))}: there are no results to sum up")
        self._tally, self._headings = tally, {}
        for place, key in enumerate(tally.keys):
            if manifest_key(key) != key and manifest_key(key) in tally.known:
                self._headings[place] = manifest_key(key)
            elif key in tally.known:
                self._headings[place] = OWN_PREFIX + key if key in RESERVED else asked.get(key, key)
            elif key in asked and key != "task":  # each task has its own rows in any case
                raise InputError(
                    f"--by {asked[key]}: nothing has that column; there are {listing(tally.known)}"
                )

    @property
    def by(self) -> list[str]:
        return list(self._headings.values())

    def rows(self, *, by_participant: bool = False) -> list[Row]:
        """A row for each group and task, in the order in which each column's values first came."""
        tally = self._tally
        # A numbered voice is named by its recording too, unless the groups part them already.
        voices = {(cell.group, cell.recording) for cell in tally.totals}
        is_mixed = len(voices) > len({group for group, _ in voices})
        merged: defaultdict[tuple[Group, int, str], defaultdict[str, Totals]]
        merged = defaultdict(lambda: defaultdict(Totals))
        for (group, number, who, task), totals in tally.totals.items():
            merged[group, number if is_mixed else 0, who if by_participant else ""][task] += totals
        tasks, recordings = list(tally.labels) or [""], ["", *distinct_names(tally.recordings)]
        ranks = [{key: rank for rank, key in enumerate(each)} for each in tally.spellings]

        def order(group: Group, number: int, _: str) -> list[tuple[int, int]]:
            columns = zip(tally.keys, ranks, group, strict=True)
            return [(number if key in OF_VOICES else 0, rank[cell]) for key, rank, cell in columns]

        rows = []
        for group, number, who in sorted(merged, key=lambda each: order(*each)):
            cells = {name: tally.spellings[i][group[i]] for i, name in self._headings.items()}
            cells |= {"participant": who} if by_participant else {}
            for name in cells:
                if number and heading_key(name) in OF_VOICES:
                    cells[name] = _within(recordings[number], cells[name])
            rows += [cells | self._figures(task, merged[group, number, who]) for task in tasks]
        names = sorted(dict.fromkeys(name for row in rows for name in row), key=self._place)
        return [{name: row.get(name) for name in names} for row in rows]

    def _figures(self, task: str, by_task: defaultdict[str, Totals]) -> Row:
        own, prosody = by_task[task], by_task[""]
        weight, labels = sum(own.answers.values()), self._tally.labels.get(task, {})
        figures: dict[str, float] = {"speech_s": own.speech_s, **own.counts}
        if weight and labels:
            figures |= {
                f"share_{each}": own.answers[each] / weight
                for each in [*in_order(labels), "uncertain"]
            }
        for totals in (own, prosody):
            figures |= {
                name: totals.sums[name] / each for name, each in totals.weights.items() if each
            }
        if self._tally.is_live:
            figures["episodes"] = sum(own.episodes.values())
            figures |= {f"episodes_{name}": own.episodes[name] for name in self._tally.episodes}
        is_too_short = own.is_too_short or prosody.weights  # prosody needs less speech than a model
        state = "ok" if weight else "too_short" if is_too_short else "no_speech"
        rounded = {name: round(value, DECIMALS) for name, value in figures.items()}
        kept = {name: value for name, value in rounded.items() if name not in self.by}
        return {"task": task, "state": state, **kept}

    @staticmethod
    def _place(name: str) -> int:
        """The means of probabilities are the least read, so they come last."""
        return 2 if name.startswith("p_") else 1 if name.startswith("episodes") else 0


def _within(recording: str, voice: str) -> str:
    """`s1` becomes `rest/s1`, and `p01/s1` becomes `p01/rest/s1`."""
    owner, _, number = voice.rpartition("/")
    return "/".join(filter(None, [owner, "" if recording == as_name(owner) else recording, number]))
