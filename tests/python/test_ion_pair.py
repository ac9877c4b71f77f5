"""The analysis of share/ion-pair, on hills whose sum is known."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

SCRIPT = Path(__file__).parents[2] / "share" / "ion-pair" / "pmf.py"
KT = 0.0083144626 * 300


def write_run(folder, depth):
    """Its hills fill a well of this depth at 0.5 nm, beside that of the sphere."""
    folder.mkdir(parents=True)
    (folder / "ener.edr").touch()
    centres, width = np.arange(0.1, 0.9, 0.002), 0.002
    filling = 2 * KT * np.log(centres) + depth * (np.abs(centres - 0.5) < 0.03)
    heights = np.r_[filling / np.sqrt(2 * np.pi), np.zeros(2 * len(centres))]
    hills = np.broadcast_arrays(0, np.tile(centres, 3), width, heights, 6)
    np.savetxt(folder / "HILLS.0", np.column_stack(hills))


def analyse(folder, *arguments):
    command = [sys.executable, SCRIPT, *arguments]
    return subprocess.run(
        command, cwd=folder, capture_output=True, text=True, check=False
    )


def test_gives_the_mean_and_its_error_and_compares_two_folders(tmp_path):
    for name, depths in {"ours": [2, 4], "theirs": [5, 5]}.items():
        for run, depth in enumerate(depths):
            write_run(tmp_path / name / f"metadynamics{run}", depth)
    result = analyse(tmp_path, "ours", "theirs")
    assert result.returncode == 0, result.stderr
    found = np.array(re.findall(r"(\S+) \+- ([\d.]+)", result.stdout), dtype=float)
    expected = [[0, 0], [0, 0], [-3, 1], [0, 0], [0, 0], [-5, 0]]
    assert found == pytest.approx(np.array(expected), abs=0.011)
    assert (tmp_path / "pmf.png").read_bytes().startswith(b"\x89PNG")


def test_says_if_nothing_has_been_sampled(tmp_path):
    assert "Nothing has been sampled" in analyse(tmp_path, ".").stderr
