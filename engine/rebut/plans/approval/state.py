"""Where Rebut keeps what belongs to a user rather than to a project."""

import hashlib
import os
from pathlib import Path


def state_folder() -> Path:
    if named := os.environ.get("REBUT_STATE_DIR"):
        return Path(named)
    from platformdirs import user_state_path

    return user_state_path("rebut")


def project_key(root: Path) -> str:
    return hashlib.sha256(os.fsencode(os.path.realpath(root))).hexdigest()[:32]


def journal_of(root: Path) -> Path:
    """It exists only while an approval is writing, or after one was killed."""
    return state_folder() / "approvals" / f"{project_key(root)}.json"
