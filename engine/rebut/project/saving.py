"""Writes files under the root, for the commands that a person runs."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path
from stat import S_IWUSR
from tempfile import TemporaryDirectory

from rebut.project.files import Project
from rebut.report.refusals import Refusal, each


def save_all(project: Project, files: Mapping[str, bytes]) -> None:
    """Each file is whole before it takes its place, so neither a full disk nor a kill leaves half of one."""
    each(lambda name: require_writable(project.root, name, "input.path"), files)
    for name, data in files.items():
        file = project.root / project.name(name)
        try:
            file.parent.mkdir(parents=True, exist_ok=True)
            with TemporaryDirectory(dir=file.parent, prefix=".rebut-") as folder:
                (draft := Path(folder, file.name)).write_bytes(data)
                if file.exists():
                    shutil.copymode(file, draft)
                draft.replace(file)
        except OSError as error:
            raise Refusal.of("input.path", f"Cannot write `{name}`: {error.strerror}.") from None


def require_writable(root: Path, name: str, code: str) -> None:
    """Renaming over a read-only file would succeed, against its owner's wish."""
    nearest = next(place for place in (Path(name), *Path(name).parents) if os.path.lexists(root / place))
    place, kind = root / nearest, "file" if nearest == Path(name) else "folder"
    if not (place.is_file() if kind == "file" else place.is_dir()):
        cause = f"is not a {kind}"
    elif not (place.stat().st_mode & S_IWUSR and os.access(place, os.W_OK)):
        cause = "is read-only"
    else:
        return
    culprit = "it" if kind == "file" and place.is_file() else f"`{nearest.as_posix()}`"
    raise Refusal.of(code, f"Cannot write `{name}`: {culprit} {cause}. Nothing was changed.")
