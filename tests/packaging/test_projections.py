"""The models of scaling give what the manuals say."""

import pytest
from installing import ROOT, run

SCRIPT = ROOT / "admin/project-scaling"


@pytest.mark.parametrize("flags", ["", " --atoms 20e6 --most-gpus 1024"])
def test_the_manual_has_the_table_of_its_command(flags):
    table = run(SCRIPT, *flags.split())
    manual = (ROOT / "docs/scaling.md").read_text()
    assert f"`admin/project-scaling{flags}` gives:\n\n{table}\n" in manual


@pytest.mark.parametrize(
    "defaults", ["", "--density=100 --latency-us=30 --gb-per-s=20"]
)
def test_the_command_of_release_0_1_0_gives_its_table(defaults):
    flags = "--kernel-ns 0.79 --launch-us 30 --halo-nm 2 --migration-ns 0.11"
    rows = run(SCRIPT, *defaults.split(), *flags.split()).splitlines()
    assert rows[4] == "| 4 | 87175 | 368 | 39% | 205514 | 719 | 79% |"
    assert rows[-1] == "| 1024 | 10193 | 237 | 0% | 279584 | 928 | 61% |"
