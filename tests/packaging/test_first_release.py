"""What was written or compiled against release 0.1.0 works with the installed library."""

import re
import subprocess
import sys

import pytest
from installing import ROOT, run

RELEASE = "c126255"
INCLUDE = "src/api/include"


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    """A folder with its headers and its examples."""
    folder = tmp_path_factory.mktemp("release")
    command = ["git", "archive", "-o", folder / "tar", RELEASE, INCLUDE, "share"]
    try:
        subprocess.run(command, cwd=ROOT, check=True)
    except (FileNotFoundError, subprocess.CalledProcessError):
        pytest.skip("Release 0.1.0 is taken from git's history, which is missing.")
    run("tar", "-xf", "tar", cwd=folder)
    return folder


def test_its_functions_and_constants_are_unchanged(installed, release, tmp_path):
    header = (release / INCLUDE / "quadrille/quadrille.h").read_text()
    header = re.sub(r"(?s)/\*.*?\*/", "", header)
    functions = re.findall(r"(?m)^(\w[\w *]*\b(qdr_\w+)\([^;]*;)", header)
    constants = re.findall(r"(QDR_\w+) = (\d+)", header)
    assert len(functions) > 30 and len(constants) > 50

    # A declaration that differs from the present one does not compile.
    lines = ["#include <quadrille/quadrille.h>"]
    for declaration, name in functions:
        lines += [declaration, f'__asm__(".symver {name}, {name}@QUADRILLE_1");']
        lines += [f"void (*address_of_{name})(void) = (void (*)(void)){name};"]
    lines += [f"char is_{name}[{name} == {n} ? 1 : -1];" for name, n in constants]
    source = tmp_path / "main.c"
    source.write_text("\n".join([*lines, "int main(void) { return 0; }\n"]))
    installed.compile_and_run(source, tmp_path, with_mpi=False)


@pytest.mark.parametrize(
    "name", ["argon.cpp", "madelung.c", "ion_pair.f90", "ranks.cpp"]
)
def test_its_examples_run_with_its_headers(installed, release, tmp_path, name):
    source = release / "share/examples" / name
    with_mpi = name == "ranks.cpp"
    installed.compile_and_run(source, tmp_path, with_mpi, f"-I{release / INCLUDE}")


def test_its_script_runs(release, tmp_path):
    run(sys.executable, release / "share/examples/rock_salt.py", cwd=tmp_path)
