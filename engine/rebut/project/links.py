"""Links are followed once, to find a file's name. Opening it follows none, so a later one leads nowhere."""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path, PurePosixPath
from typing import BinaryIO

_CAN_DESCEND = os.open in os.supports_dir_fd  # not on Windows


def resolved(path: Path) -> Path:
    """`realpath` gives up at a loop, and leaves the links after it in place: `loop/../link`."""
    once = os.path.realpath(path)
    if os.path.realpath(once) != once:
        raise ValueError(path)
    return Path(once)


def open_file(root: Path, name: str) -> BinaryIO:
    def opener(_: object, flags: int) -> int:
        with _descent(root, name, flags) as descriptor:
            if not stat.S_ISREG(os.fstat(descriptor).st_mode):
                raise OSError(errno.EINVAL, "it is not a regular file")
            return os.dup(descriptor)

    return open(root / name, "rb", opener=opener if _CAN_DESCEND else None)


def list_folder(root: Path, name: str) -> list[str]:
    if not _CAN_DESCEND:
        return [entry.name for entry in (root / name).iterdir()]
    with _descent(root, name, os.O_RDONLY | os.O_DIRECTORY) as descriptor:
        return os.listdir(descriptor)  # noqa: PTH208


@contextmanager
def _descent(root: Path, name: str, flags: int) -> Iterator[int]:
    """Opens each folder on the way from the one before. It does not wait for a pipe to have a writer."""
    *folders, last = PurePosixPath(name).parts or (".",)
    passing = os.O_DIRECTORY | getattr(os, "O_PATH", os.O_RDONLY)
    with ExitStack() as stack:
        stack.callback(os.close, place := os.open(root, passing))
        for part, mode in (*((folder, passing) for folder in folders), (last, flags)):
            stack.callback(
                os.close, place := os.open(part, mode | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=place)
            )
        yield place
