"""What FFmpeg does not tell of a file, such as that its header is stale, or that it is cut."""

import io
import os
import re
from dataclasses import dataclass
from typing import BinaryIO, Literal, cast

UNKNOWN_RIFF_BYTES = 0x7FFF_0000  # writers of a stream put a size from here up
RF64_SIZE_AT = 28
STRAY_BYTES = 512  # so few after the sound are padding or a torn tag
TAGS = (b"ID3", b"TAG", b"APETAGEX")
OGG_PAGE_BYTES = 65_307


@dataclass(frozen=True)
class _Chunks:
    """How a format lays out its chunks: each a name, a size and a body."""

    first_at: int
    order: Literal["little", "big"]
    sound: bytes = b"data"
    name_bytes: int = 4
    size_bytes: int = 4
    alignment: int = 2
    counted_bytes: int = 0  # what a size includes besides the body

    def read(self, file: BinaryIO, at: int) -> tuple[bytes, int, int]:
        """A chunk's name, and where its body starts and ends."""
        file.seek(at)
        name, size = file.read(self.name_bytes), file.read(self.size_bytes)
        start = at + self.name_bytes + self.size_bytes
        return (
            name[:4],
            start,
            start + max(0, int.from_bytes(size, self.order) - self.counted_bytes),
        )

    def aligned(self, at: int) -> int:
        return at + -at % self.alignment


_LAYOUTS = {
    **dict.fromkeys((b"RIFF", b"RF64", b"BW64"), _Chunks(12, "little")),
    b"RIFX": _Chunks(12, "big"),
    b"FORM": _Chunks(12, "big", sound=b"SSND"),
    b"riff": _Chunks(40, "little", name_bytes=16, size_bytes=8, alignment=8, counted_bytes=24),
    b"caff": _Chunks(8, "big", size_bytes=8, alignment=1),
}


def mended(file: BinaryIO) -> BinaryIO:
    """`file` from its start, as it would be had its recorder lived to write the sound's size."""
    if not file.seekable():
        return file
    at, patch = _true_size(file) or (0, b"")
    file.seek(0)
    return cast(BinaryIO, _Patched(file, at, patch))


def is_evident_wav(opening: bytes) -> bool:
    """Whether its first samples show its codec. In stereo, DTS may begin after a run of zeros."""
    channels = int.from_bytes(opening.partition(b"fmt ")[2][6:8], "little")
    first_samples = opening.partition(b"data")[2][4:2048]
    return opening[8:12] == b"WAVE" and (channels != 2 or any(first_samples))


def is_big_endian_wav(file: BinaryIO) -> bool:
    if not file.seekable():
        return False
    at = file.tell()
    file.seek(0)
    name = file.read(4)
    file.seek(at)
    return name == b"RIFX"


def riff_is_cut(file: BinaryIO) -> bool:
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    header = file.read(28)
    if header.startswith(b"RF64"):
        return size < int.from_bytes(header[20:], "little")
    return header.startswith(b"RIFF") and (
        size < int.from_bytes(header[4:8], "little") < UNKNOWN_RIFF_BYTES
    )


def ogg_is_cut(file: BinaryIO) -> bool:
    """A whole Ogg file ends with a complete page that has the end-of-stream flag."""
    page = _last_ogg_page(file)
    if len(page) < 23 or not page[1] & 4:
        return True
    body = 23 + page[22]
    return len(page) < body + sum(page[23:body])


def ogg_is_joined(file: BinaryIO) -> bool:
    """Whether the last page has a serial number that none of the first pages has."""
    at = file.tell()
    serial = _last_ogg_page(file)[10:14]
    file.seek(0)
    pages = file.read(OGG_PAGE_BYTES).split(b"OggS")[1:]
    file.seek(at)
    opening = next((number for number, page in enumerate(pages) if page[1:2] != b"\2"), None)
    return all(page[10:14] != serial for page in pages[:opening])


def _last_ogg_page(file: BinaryIO) -> bytes:
    file.seek(max(0, file.seek(0, os.SEEK_END) - OGG_PAGE_BYTES))
    return file.read().rpartition(b"OggS")[2]


def _true_size(file: BinaryIO) -> tuple[int, bytes] | None:
    """Where the sound's size is written and what it should be, if more sound follows."""
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    magic = file.read(4)
    if magic == b".snd":  # FFmpeg reads an AU file to its end, unless the size is 0
        return (8, b"\xff" * 4) if file.read(8)[4:] == bytes(4) else None
    if not (chunks := _LAYOUTS.get(magic)):
        return None
    name, start, end = chunks.read(file, chunks.first_at)
    while name != chunks.sound:
        if end >= size or not _is_name(name):
            return None
        name, start, end = chunks.read(file, chunks.aligned(end))
    at, width = start - chunks.size_bytes, chunks.size_bytes
    if magic in (b"RF64", b"BW64"):
        at, width = file.seek(RF64_SIZE_AT), 8
        end = start + int.from_bytes(file.read(width), "little")
    if size - end <= STRAY_BYTES:
        return None
    for after in (end, chunks.aligned(end)):  # not every writer pads
        name, _, after_end = chunks.read(file, after)
        file.seek(after)
        if (_is_name(name) and after_end <= size) or file.read(8).startswith(TAGS):
            return None
    true_size = min(size - start + chunks.counted_bytes, 256**width - 1)
    return at, true_size.to_bytes(width, chunks.order)


def _is_name(name: bytes) -> bool:
    return bool(re.fullmatch(rb"[\w (][ -~]{3}", name))


class _Patched(io.RawIOBase):
    """A file, read with a few bytes replaced."""

    def __init__(self, file: BinaryIO, at: int, patch: bytes) -> None:
        self._file, self._at, self._patch = file, at, patch
        self.name = file.name  # a format without a header is known by its suffix
        if not patch:  # the file's own is quicker
            self.read = file.read  # type: ignore[method-assign,assignment]

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        try:
            return self._file.seek(offset, whence)
        except OSError:  # damage can point anywhere, and PyAV would print a traceback
            return -1

    def read(self, size: int = -1) -> bytes:
        at = self._at - self._file.tell()
        data = self._file.read(size)
        if not -len(self._patch) < at < len(data):
            return data
        patched = data[: max(0, at)] + self._patch[max(0, -at) :] + data[at + len(self._patch) :]
        return patched[: len(data)]
