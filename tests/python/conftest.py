"""Systems for the tests of the installed package."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

import quadrille

DATA = Path(__file__).parents[1] / "data"


@dataclass
class Water:
    """216 molecules of SPC/E in a cube."""

    system: quadrille.System
    positions: np.ndarray
    box: np.ndarray

    def calculator(self, **options):
        return quadrille.Calculator(self.system, **{"cutoff": 0.8, **options})


@pytest.fixture
def water():
    *atoms, sides = (DATA / "water.gro").read_text().splitlines()[2:]
    positions = np.array([line[20:44].split() for line in atoms], float)
    oxygens = np.arange(0, len(atoms), 3)
    pairs = oxygens[:, None, None] + [[0, 1], [0, 2], [1, 2]]
    system = quadrille.System(
        charges=np.tile([-0.8476, 0.4238, 0.4238], len(oxygens)),
        sigmas=np.tile([0.3166, 0, 0], len(oxygens)),
        epsilons=np.tile([0.65, 0, 0], len(oxygens)),
        exclusions=pairs.reshape(-1, 2),
    )
    return Water(system, positions, np.diag(np.array(sides.split(), float)))


@pytest.fixture(scope="session")
def tpr_path(tmp_path_factory):
    """The same water, with a reaction field, for 20 steps."""
    folder = tmp_path_factory.mktemp("tpr")
    inputs = [
        "-f",
        DATA / "base.mdp",
        "-c",
        DATA / "water.gro",
        "-p",
        DATA / "water.top",
    ]
    subprocess.run(["gmx", "grompp", *inputs], cwd=folder, check=True)
    return folder / "topol.tpr"


@pytest.fixture(params=["cpu", "cuda"])
def backend(request):
    name = request.param
    if name != "cpu" and not any(
        d.usable and d.backend == name for d in quadrille.list_devices()
    ):
        pytest.skip("There is no CUDA device.")
    return name


@pytest.fixture
def gromacs(tmp_path):
    """Gives the Tpr of a system with further options, and GROMACS's energies by name."""

    def gmx(*words, typed=None):
        subprocess.run(["gmx_d", *words], cwd=tmp_path, check=True, input=typed)

    def run(name, *options, coordinates=None):
        lines = ["rcoulomb = 0.8", "rvdw = 0.8", "continuation = yes", *options, ""]
        (tmp_path / "grompp.mdp").write_text("\n".join(lines))
        start = coordinates or DATA / f"{name}.gro"
        gmx(
            "grompp",
            "-c",
            start,
            "-r",
            start,
            "-p",
            DATA / f"{name}.top",
            "-maxwarn",
            "9",
        )
        gmx("mdrun", "-nt", "1", "-nb", "cpu")
        gmx("energy", typed=" ".join(map(str, range(1, 30))).encode())
        *head, row = (tmp_path / "energy.xvg").read_text().splitlines()
        names = [line.split('"')[1] for line in head if ' legend "' in line]
        terms = dict(zip(names, map(float, row.split()[1:])))
        return quadrille.Tpr(tmp_path / "topol.tpr"), terms

    return run
