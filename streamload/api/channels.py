"""A recording with a person on each channel, as one recording for each of them."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain

from streamload.api.threads import prefetched
from streamload.errors import warn
from streamload.frontend.crosstalk import analyse_channels
from streamload.frontend.frames import Floats, Frames
from streamload.names import channel_names

KEPT_BYTES = 130_000_000  # the frames of an hour of one channel


def each_channel(
    name: str, decode: Callable[[], Iterable[Floats]]
) -> Iterator[tuple[str, Iterator[Frames]]]:
    """Each channel's stream name, and its frames without crosstalk. Read them in order.

    `decode` gives chunks of (samples, channels). The later channels' frames wait in memory, unless
    they are too many: then the recording is decoded again for each.
    """

    def analysed() -> Iterator[list[Frames]]:
        return prefetched(analyse_channels(prefetched(iter(decode()))))

    chunks = analysed()
    first = next(chunks)
    if len(first) == 1:
        warn(f"{name} has only one channel: --voices tells its people apart")
    kept: list[list[Frames]] | None = []

    def first_channel() -> Iterator[Frames]:
        nonlocal kept
        size = 0
        for own, *others in chain([first], chunks):
            size += sum(frames.nbytes for frames in others)
            if kept is not None and size <= KEPT_BYTES:
                kept.append([frames.copy() for frames in others])  # apart from the first's
            else:
                kept = None
            yield own

    def later_channel(index: int) -> Iterator[Frames]:
        if kept is None:
            return (channels[index] for channels in analysed())
        return (others[index - 1] for others in kept)

    for index, stream in enumerate(channel_names(name, len(first))):
        yield stream, later_channel(index) if index else first_channel()
