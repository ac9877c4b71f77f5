"""What the tests of installed copies share."""

import os
import re
import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]
BUILD = Path(os.environ.get("TEST_BUILD", ROOT / "build"))
ON_TWO_RANKS = [ROOT / "tests/support/mpirun.sh", "mpirun", "2"]

WARNINGS = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"]
# By the suffix of a source: the plain compiler, that of MPI, and their flags.
COMPILERS = {
    ".c": ("cc", "mpicc", ["-std=c99", *WARNINGS]),
    ".cpp": ("c++", "mpicxx", ["-std=c++20", "-DOMPI_SKIP_MPICXX", *WARNINGS]),
    ".f90": ("gfortran", "mpifort", ["-std=f2018", "-Wall", "-Werror"]),
}


def run(*command, cwd=None, **variables):
    """Its standard output. It must succeed."""
    words = [str(word) for word in command]
    result = subprocess.run(
        words,
        cwd=cwd,
        env=os.environ | {name: str(value) for name, value in variables.items()},
        capture_output=True,
        text=True,
        timeout=900,
        check=False,
    )
    assert result.returncode == 0, (
        f"{shlex.join(map(str.strip, words))}\n{result.stdout}{result.stderr}"
    )
    return result.stdout


def assert_stands_alone(folder):
    """No file in it names the checkout or the build, and each binary finds its libraries."""
    places = re.compile(b"|".join(re.escape(bytes(p) + b"/") for p in (ROOT, BUILD)))
    for path in folder.rglob("*"):
        content = path.read_bytes() if path.is_file() else b""
        if content.startswith(b"\x7fELF"):
            assert "not found" not in run("ldd", path), path
            # Debugging information may name its sources.
            content = run("readelf", "--dynamic", path).encode()
        assert not places.search(content), path


@dataclass(frozen=True)
class Installation:
    prefix: Path

    @property
    def program(self):
        return self.prefix / "bin/quadrille"

    @property
    def examples(self):
        return self.prefix / "share/quadrille/examples"

    def find(self, name):
        (path,) = self.prefix.rglob(name)
        return path

    def pkg_config(self, *flags):
        folder = self.find("quadrille.pc").parent
        return shlex.split(
            run("pkg-config", *flags, "quadrille", PKG_CONFIG_PATH=folder)
        )

    def compile_and_run(self, source, folder, with_mpi, *more_flags):
        """As a user of pkg-config would."""
        plain, of_mpi, flags = COMPILERS[source.suffix]
        library = self.find("libquadrille.so").parent
        links = [*self.pkg_config("--cflags", "--libs"), f"-Wl,-rpath,{library}", "-lm"]
        if source.suffix == ".f90":
            flags = [*flags, *self.pkg_config("--variable=fortran_module")]
        run(
            of_mpi if with_mpi else plain,
            *flags,
            *more_flags,
            source,
            *links,
            cwd=folder,
        )
        run(*(ON_TWO_RANKS if with_mpi else []), "./a.out", cwd=folder)
