"""The folders of data that ship with Rebut."""

from importlib.util import find_spec
from pathlib import Path
from typing import Literal

_CHECKOUT = Path(__file__).resolve().parents[2]


def shipped(folder: Literal["specs", "agent-prompts", "fixtures/recipes"]) -> Path:
    # An editable install copies the folders once, and that copy goes stale.
    if (_CHECKOUT / "engine" / "rebut" / "shipped.py").is_file():
        return _CHECKOUT / folder
    package = find_spec("rebut_data")
    if package is None or not package.submodule_search_locations:
        raise ModuleNotFoundError("This installation of Rebut lacks `rebut_data`. Install it again.")
    return Path(next(iter(package.submodule_search_locations))) / folder
