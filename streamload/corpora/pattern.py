"""Columns from the names of files, by a pattern such as `{speaker}/{emotion}_{take}.wav`."""

import re
import unicodedata

from streamload.corpora.spelling import heading_key
from streamload.errors import InputError

MOST_PARTS = 12  # the work of a failed match grows steeply with more
PART = re.compile(r"(\{[^{}]*\}|\*+)")
FIELD = re.compile(r"\{\s*([^:]*?)\s*(?::([1-9]\d?))?\}")


class NamePattern:
    """`{name}` takes a column, `{name:2}` takes two characters, and `*` passes over any."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.headings: list[str] = []
        parts = PART.split(unicodedata.normalize("NFC", text).replace("\\", "/"))
        if len(parts) > 2 * MOST_PARTS + 1:
            raise InputError(f"--pattern {text!r} has more than {MOST_PARTS} parts, the limit")
        expression = "".join(map(self._expression, parts))
        keys = list(map(heading_key, self.headings))
        if not keys or "" in keys or len(set(keys)) < len(keys):
            raise InputError(
                f"--pattern {text!r} should name each column once, in braces, "
                "as in '{speaker}_{emotion}_{take}.wav'"
            )
        self._has_suffix = bool(re.search(r"\.([A-Za-z0-9]+|\*|\{[^{}]*\})$", text))
        # A name has one reading if the longest and the shortest agree. Where a cell could be any
        # text, there may be several, and then cells are tried as single words.
        self._readings = [
            [
                re.compile(f"(?:^|/){each}$", re.IGNORECASE)
                for each in (form, re.sub(r"(?<=\])[+*]", r"\g<0>?", form))
            ]
            for form in (expression, expression.replace("[^/]+", "[^/_. -]+"))
        ]

    def fits(self, path: str) -> bool:
        return bool(self._readings[0][0].search(self._name(path)))

    def cells(self, path: str) -> dict[str, str]:
        """Raises ValueError for a name that does not fit."""
        for longest, shortest in self._readings:
            one, other = longest.search(self._name(path)), shortest.search(self._name(path))
            if one and other and one.groups() == other.groups():
                return dict(zip(self.headings, one.groups(), strict=True))
        if not self.fits(path):
            raise ValueError(f"its name does not fit --pattern {self.text!r}")
        raise ValueError(
            f"its name fits --pattern {self.text!r} in two ways: "
            f"give a column its length, as in {{{self.headings[0]}:3}}"
        )

    def _name(self, path: str) -> str:
        """A pattern without a suffix fits any."""
        return unicodedata.normalize(
            "NFC", path if self._has_suffix else re.sub(r"\.\w+$", "", path)
        )

    def _expression(self, part: str) -> str:
        if part.startswith("*"):
            return "[^/]*"
        if field := FIELD.fullmatch(part):
            self.headings.append(field[1])
            return f"([^/]{{{field[2]}}})" if field[2] else "([^/]+)"
        if "{" in part or "}" in part:
            raise InputError(f"--pattern {self.text!r}: {part!r} should be {{name}} or {{name:2}}")
        return re.escape(part)
