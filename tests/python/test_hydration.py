"""The analysis of share/hydration, on harmonic wells, whose free energies are known."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

SCRIPT = Path(__file__).parents[2] / "share" / "hydration" / "analyse.py"
KT = 0.0083144626 * 310
LAMBDAS = np.linspace(0, 1, 5)


def write_windows(folder, sample_count):
    """The energy is (1 + lambda) x^2 / 2 + 3 lambda."""
    random = np.random.default_rng(1)
    for state, here in enumerate(LAMBDAS):
        slope = random.normal(0, (KT / (1 + here)) ** 0.5, sample_count) ** 2 / 2 + 3
        legends = [rf"dH/d\xl\f{{}} fep-lambda = {here:.4f}"]
        legends += [rf"\xD\f{{}}H \xl\f{{}} to {there:.4f}" for there in LAMBDAS]
        lines = [
            rf'@ subtitle "T = 310 (K) \xl\f{{}} state {state}: fep-lambda = {here:.4f}"'
        ]
        lines += ['@    xaxis  label "Time (ps)"']
        lines += [f'@ s{n} legend "{legend}"' for n, legend in enumerate(legends)]
        table = np.c_[np.arange(sample_count), slope, np.outer(slope, LAMBDAS - here)]
        np.savetxt(folder / f"{state}.xvg", table, header="\n".join(lines), comments="")
    return sorted(folder.glob("*.xvg"))


def analyse(folder, files):
    command = [sys.executable, SCRIPT, *files]
    return subprocess.run(
        command, cwd=folder, capture_output=True, text=True, check=False
    )


def test_gives_the_free_energy_from_the_last_state_to_the_first(tmp_path):
    result = analyse(tmp_path, write_windows(tmp_path, 2000))
    assert result.returncode == 0, result.stderr
    estimates = re.findall(r"by (\w+): (\S+) \+/- (\S+) kJ/mol", result.stdout)
    assert [name for name, _, _ in estimates] == ["MBAR", "TI"]
    for _, energy, error in estimates:
        assert float(energy) == pytest.approx(-3 - KT / 2 * np.log(2), abs=0.06)
        assert 0 < float(error) < 0.03
    for name in "convergence.png", "overlap.png":
        assert (tmp_path / name).read_bytes().startswith(b"\x89PNG")


def test_names_a_missing_window(tmp_path):
    result = analyse(tmp_path, write_windows(tmp_path, 100)[:-1])
    assert "has 5 states, for 4 files" in result.stderr
