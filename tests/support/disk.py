"""A disk that is as good as full."""

import resource
from contextlib import contextmanager


@contextmanager
def room_for(size):
    """The kernel lets no file grow past `size` bytes, and cuts the write that would short."""
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, usual[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def mode(path):
    return path.stat().st_mode & 0o777
