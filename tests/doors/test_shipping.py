import runpy
import subprocess
import sys
import zipfile
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder

CHECKOUT = Path(__file__).parents[2]
DATA = ("specs", "agent-prompts", "fixtures/recipes")


def test_the_wheel_holds_its_data_and_finds_it_away_from_the_checkout(tmp_path):
    (wheel,) = WheelBuilder(str(CHECKOUT)).build(directory=str(tmp_path), versions=["standard"])
    site = tmp_path / "site"
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(site)
    for folder in DATA:
        for file in filter(Path.is_file, (CHECKOUT / folder).rglob("*")):
            assert (site / "rebut_data" / file.relative_to(CHECKOUT)).is_file()

    probe = "from rebut import api; print(api.__file__, api.guide('INV-AUTH-3').verdict)"
    assert subprocess.check_output([sys.executable, "-c", probe], cwd=site, text=True).split() == [
        str(site / "rebut" / "api.py"),
        "pass",
    ]


def test_the_demo_runs(capfd):
    runpy.run_path(str(CHECKOUT / "examples" / "demo.py"), run_name="__main__")
    shown = capfd.readouterr().out
    for sign in ("INV-AUTH-3", "introduced by: operation 1", "missing", "rebut approve", "redeliver"):
        assert sign in shown
