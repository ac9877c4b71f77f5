"""What `cmake --install`, the .deb and the wheel give, away from the checkout."""

import re
import sys

import pytest
from installing import (
    BUILD,
    COMPILERS,
    ROOT,
    Installation,
    assert_stands_alone,
    run,
)

EXAMPLES = sorted(
    p for p in (ROOT / "share/examples").iterdir() if p.suffix in COMPILERS
)


def uses_mpi(source):
    return "MPI_Init" in source.read_text()


def version_of(program):
    return run(program, "-version").split()[1]


def test_the_installation_stands_alone(installed, with_tpr):
    assert_stands_alone(installed.prefix)
    run(installed.program, "mdrun", cwd=with_tpr)
    assert (with_tpr / "confout.gro").exists()
    assert installed.pkg_config("--modversion") == [version_of(installed.program)]
    assert installed.find("libquadrille.so").readlink().name == "libquadrille.so.1"
    assert installed.find("install.md").parent.with_name("README.md").exists()


def test_examples_build_by_find_package(installed, with_tpr):
    prefix = f"-DCMAKE_PREFIX_PATH={installed.prefix}"
    run("cmake", "-G", "Ninja", "-S", installed.examples, "-B", with_tpr, prefix)
    run("cmake", "--build", with_tpr)
    run("ctest", "--test-dir", with_tpr, "--output-on-failure", "--no-tests=error")


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.name)
def test_examples_build_by_pkg_config(installed, with_tpr, example):
    source = installed.examples / example.name
    installed.compile_and_run(source, with_tpr, uses_mpi(source))


def completions(installed, line):
    script = """
        . "$1"
        COMP_WORDS=("${@:2}") COMP_CWORD=$(($# - 2))
        _quadrille "$2" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
        echo "${COMPREPLY[@]}"
    """
    completion = installed.prefix / "share/bash-completion/completions/quadrille"
    words = [installed.program, *line.split(" ")]
    return run("bash", "-c", script, "bash", completion, *words).split()


def test_bash_completes_from_the_help(installed):
    for line, expected in {
        "md": ["mdrun"],
        "-v": ["-version"],
        "mdrun -def": ["-deffnm"],
        "mdrun -v -noco": ["-noconfout"],
        "mdrun -nb ": ["auto", "cpu", "gpu"],
        "bench w": ["water", "water-pme"],
        "mdrun -s ": [],
        "mdrun -v ": [],
        "nonsense -": [],
    }.items():
        assert completions(installed, line) == expected, line
    for command in completions(installed, "")[:-2]:
        assert "-h" in completions(installed, f"{command} -"), command


def test_the_deb_works_and_names_what_it_links(with_tpr):
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", with_tpr)
    (deb,) = with_tpr.glob("quadrille_*.deb")
    run("dpkg-deb", "--raw-extract", deb, with_tpr / "root")
    unpacked = Installation(with_tpr / "root/usr")
    assert_stands_alone(unpacked.prefix)
    assert "ldconfig" in "".join(p.read_text() for p in with_tpr.glob("root/DEBIAN/*"))

    depends = re.findall(r"[a-z][\w.+-]+", run("dpkg-deb", "--field", deb, "Depends"))
    for binary in (unpacked.program, unpacked.find("libquadrille.so")):
        for name in re.findall(
            r"NEEDED.*\[(.*)\]", run("readelf", "--dynamic", binary)
        ):
            owners = re.findall(
                r"(?m)^[\w.+-]+", run("dpkg-query", "--search", f"*/{name}")
            )
            assert set(owners) & set(depends), name

    run(unpacked.program, "mdrun", cwd=with_tpr)
    source = next(p for p in unpacked.examples.glob("*.c") if not uses_mpi(p))
    unpacked.compile_and_run(source, with_tpr, with_mpi=False)


def test_the_wheel_works_in_a_fresh_environment(installed, with_tpr):
    (wheel,) = BUILD.glob("wheel/quadrille-*.whl")
    venv = with_tpr / "venv"
    run(sys.executable, "-m", "venv", "--without-pip", venv)
    python, program = venv / "bin/python", venv / "bin/quadrille"
    run(
        sys.executable,
        "-m",
        "pip",
        "--python",
        python,
        "install",
        "--no-compile",
        wheel,
    )

    (package,) = venv.glob("lib/*/site-packages/quadrille")
    assert_stands_alone(package)
    assert {"py.typed", "_native.pyi"} <= {path.name for path in package.iterdir()}
    run(python, installed.examples / "rock_salt.py", cwd=with_tpr)
    run(program, "mdrun", cwd=with_tpr)
    loaded = run(python, "-c", "import quadrille; print(quadrille.__version__)").strip()
    assert loaded == version_of(program) == wheel.name.split("-")[1]
