"""Run inputs and mdrun, for the tests of simulations."""

import shutil
import subprocess
from pathlib import Path
from sysconfig import get_path

import quadrille

DATA = Path(__file__).parents[1] / "data"
PROGRAM = shutil.which("quadrille", path=get_path("scripts")) or "quadrille"

BATH = "tcoupl = v-rescale; tc-grps = System; tau-t = 0.05; ref-t = 300; nsttcouple = 5"
BAROSTAT = "pcoupl = C-rescale; tau-p = 1; ref-p = 1; compressibility = 4.5e-5; nstpcouple = 10"
FRAMES = "nstxout = 50; nstvout = 50; nstfout = 100; nstxout-compressed = 20"
# For the mixture: charges, types, masses and the lengths of constraints all change.
HYBRID = (
    "define = -DHYBRID; coulombtype = PME; DispCorr = EnerPres; refcoord-scaling = com;"
    "free-energy = yes; init-lambda-state = 1; fep-lambdas = 0 0.3 0.7 1; sc-alpha = 0.5;"
    "sc-coul = yes; nstdhdl = 10; calc-lambda-neighbors = -1"
)


def write_mdp(path, *settings):
    """Each holds options between semicolons, which replace those before them."""
    lines = (DATA / "base.mdp").read_text().splitlines()[1:]
    lines += [line for text in settings for line in text.split(";")]
    pairs = dict(map(str.strip, line.split("=", 1)) for line in lines)
    path.write_text("".join(f"{key} = {value}\n" for key, value in pairs.items()))


def grompp(folder, *settings, system="water"):
    """Makes md.tpr."""
    folder.mkdir(exist_ok=True)
    write_mdp(folder / "md.mdp", *settings)
    start = DATA / f"{system}.gro"
    inputs = ["-f", "md", "-c", start, "-r", start, "-p", DATA / f"{system}.top"]
    command = ["gmx", "grompp", *inputs, "-o", "md", "-maxwarn", "9"]
    subprocess.run(command, cwd=folder, check=True)
    return quadrille.Tpr(folder / "md.tpr")


def mdrun(folder, *flags):
    subprocess.run([PROGRAM, "mdrun", *flags], cwd=folder, check=True)


def state_in(checkpoint):
    """Its bytes, but for those that tell of the log and of restarts."""
    data = bytearray(checkpoint.read_bytes()[:-16])  # the checksum of all the others
    # The part follows the program's name, the date, the host and eight numbers.
    part = data.index(b"\0\0\0\x09quadrille") + 16 + 4 + 8 + 4 + 24
    data[part : part + 4] = bytes(4)
    name = f"{checkpoint.stem}.log".encode()
    log = data.index(name) + (len(name) + 3) // 4 * 4
    data[log : log + 76] = bytes(76)  # its length and its checksum
    return data


def assert_same_files(folder, other, stem, *endings):
    for name in (stem + ending for ending in endings):
        read = state_in if name.endswith(".cpt") else Path.read_bytes
        assert read(folder / name) == read(other / name), name
