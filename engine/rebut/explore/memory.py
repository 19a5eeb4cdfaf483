"""How much more memory this process can take without being killed for it."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

MEMBERSHIP = Path("/proc/self/cgroup")
CGROUPS = Path("/sys/fs/cgroup")
UNLIMITED = 2**62  # version 1 of cgroups says so with a number above this


class _Files(NamedTuple):
    limit: str
    usage: str
    reclaimable: str


# By the name of the controller: version 2 of cgroups has none.
_VERSIONS = {
    "": _Files("memory.max", "memory.current", "inactive_file"),
    "memory": _Files("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
}


def available() -> int:
    import psutil

    return min([psutil.virtual_memory().available, *_room_in_cgroups(), *_room_under_ulimits()])


def _room_under_ulimits() -> Iterator[int]:
    """These count what is set aside and not yet used, too."""
    if sys.platform == "linux":
        import resource

        import psutil

        for kind, usage in ((resource.RLIMIT_AS, "vms"), (resource.RLIMIT_DATA, "data")):
            if (limit := resource.getrlimit(kind)[0]) != resource.RLIM_INFINITY:
                yield limit - getattr(psutil.Process().memory_info(), usage)


def _room_in_cgroups() -> Iterator[int]:
    """A container's limit is invisible to psutil, and may be set on any group above this one."""
    for line in MEMBERSHIP.read_text().splitlines() if MEMBERSHIP.exists() else ():
        _, controller, path = line.split(":", 2)
        if files := _VERSIONS.get(controller):
            group = PurePosixPath(path.lstrip("/"))
            for folder in (group, *group.parents):
                with suppress(OSError, ValueError):  # not mounted here, or its limit is "max"
                    yield _room(CGROUPS / controller / folder, files)


def _room(folder: Path, files: _Files) -> int:
    if (limit := int((folder / files.limit).read_text())) > UNLIMITED:
        return limit
    usage = int((folder / files.usage).read_text())
    statistics = dict(line.split() for line in (folder / "memory.stat").read_text().splitlines())
    return limit - usage + int(statistics.get(files.reclaimable, 0))
