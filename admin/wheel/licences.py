"""Usage: licences.py WORK WHEEL

Puts the licences of all that went into a wheel, which is unpacked in the folder WHEEL,
beside its metadata. Ninja knows each header that was compiled and each library that was
linked under WORK. Every one must belong to a package whose terms are listed here.
"""

import json
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.metadata import distributions
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

TERMS = {
    "boost": "BSL-1.0",
    "dlpack": "Apache-2.0",
    "fftw": "GPL-2.0-or-later",
    "fmtlib": "MIT",
    "gcc": "GPL-3.0-or-later WITH GCC-exception-3.1",
    "highway": "Apache-2.0",
    "hwloc": "BSD-3-Clause",
    "librandom123": "BSD-3-Clause",
    "libvkfft": "MIT",
    "libzip": "BSD-3-Clause",
    "muparser": "BSD-2-Clause",
    "nlohmann_json": "MIT",
    "nvidia-nvtx": "Apache-2.0",
    "ocl-icd": "BSD-2-Clause",
    "opencl-headers": "Apache-2.0",
    "pugixml": "MIT",
    "pybind11": "BSD-3-Clause",
    "zlib": "Zlib",
}
# These only declare what the user's own system provides.
INTERFACES = {"kernel-headers", "nvidia-cuda-runtime", "python", "sysroot"}
# Some packages only refer to these, in /usr/share/common-licenses.
COMMON_TEXTS = ("Apache-2.0", "GPL-3")

NOTICE = """\
Quadrille's own code is under the MIT licence. This wheel bundles FFTW, copyright Matteo
Frigo and the Massachusetts Institute of Technology, which is under the GNU General
Public License, version 2 or later. Other parts are under the Apache licence, which suits
only version 3. So the wheel as a whole may be passed on only under the GPL, version 3,
with the sources of Quadrille and of the packages below. Using it puts no terms on your
inputs or your results.

Each package's licence is in the folder of its name, beside this file.
"""


@dataclass(frozen=True)
class Package:
    full_name: str
    origin: str
    licences: tuple[Path, ...]

    @property
    def name(self) -> str:
        """Without what tells the parts or the releases of one project apart."""
        if self.full_name.startswith(("gcc", "libgcc", "libgomp", "libstdcxx")):
            return "gcc"
        return re.sub(r"(-dev|_linux-\w+|\d+\.\d+)$", "", self.full_name)


def output_of(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True)


def packages(work: Path) -> Iterator[tuple[Package, list[Path]]]:
    """With their files."""
    for path in work.glob("*/conda-meta/*.json"):
        record = json.loads(path.read_text())
        texts = Path(record["extracted_package_dir"]).glob("*/licenses/**/*")
        origin = f"conda-forge's {record['name']} {record['version']} {record['build']}"
        files = [path.parents[1] / name for name in record["files"]]
        yield Package(record["name"], origin, tuple(texts)), files

    for prefix in work.glob("libraries/*"):
        (source,) = work.glob(f"sources/{prefix.name}/*.dsc")
        origin = f"the source package {source.stem}"
        licences = (
            prefix / "copyright",
            *source.parent.glob(f"{prefix.name}-*/COPYING*"),
            *source.parent.glob(f"{prefix.name}-*/L[Ii][Cc][Ee][Nn]*"),
        )
        yield Package(prefix.name, origin, licences), list(prefix.rglob("*"))

    for wheel in distributions(path=[str(work / "requirements")]):
        files = [Path(str(file.locate())) for file in wheel.files or []]
        licences = tuple(file for file in files if "licenses" in file.parts)
        origin = f"the wheel {wheel.name} {wheel.version}"
        yield Package(wheel.name, origin, licences), files

    for name in ("librandom123-dev", "libvkfft-dev"):
        files = [Path(line) for line in output_of("dpkg", "-L", name).splitlines()]
        origin = "the package " + " ".join(output_of("dpkg-query", "-W", name).split())
        yield Package(name, origin, (Path("/usr/share/doc", name, "copyright"),)), files


def ingredients(work: Path) -> set[Path]:
    """All that the compiler and the linker have read, but our own sources."""
    build = work / "build"
    lines = output_of("ninja", "-C", build, "-t", "deps").splitlines()
    names = {line.strip() for line in lines if line.startswith(" ")}
    paths = {(build / name).resolve() for name in names}
    ours = (build, ROOT / "src")
    return {path for path in paths if not any(map(path.is_relative_to, ours))}


def packages_used(work: Path, wheel: Path) -> list[Package]:
    used = ingredients(work)
    owners = {
        file.resolve(): package
        for package, files in packages(work)
        for file in files
        if not file.is_symlink()
    }
    if strays := used - owners.keys():
        sys.exit(f"These belong to no known package: {sorted(map(str, strays))}")

    # auditwheel also copies what the libraries link in their turn.
    linked = {path.name.partition(".so")[0] for path in used if ".so" in path.name}
    for library in wheel.glob("*.libs/*"):
        if library.name.rpartition("-")[0] not in linked:
            sys.exit(f"{library.name} is bundled, but was not linked.")

    found = {owners[path] for path in used}
    bundled = [package for package in found if package.name not in INTERFACES]
    if differing := {package.name for package in bundled} ^ TERMS.keys():
        sys.exit(f"These are used but not listed, or listed but not used: {differing}")
    return sorted(bundled, key=lambda package: (package.name, package.origin))


def main(work: Path, wheel: Path) -> None:
    (info,) = wheel.glob("*.dist-info")
    folder = info / "licenses"
    notice = [NOTICE]
    for package in packages_used(work, wheel):
        (folder / package.name).mkdir(exist_ok=True)
        for text in filter(Path.is_file, package.licences):
            shutil.copyfile(text, folder / package.name / text.name)
        notice.append(f"{package.name}: {TERMS[package.name]}, from {package.origin}")
    if bare := [name for name in TERMS if not any((folder / name).iterdir())]:
        sys.exit(f"No licence came with these: {bare}")
    for name in COMMON_TEXTS:
        shutil.copyfile(Path("/usr/share/common-licenses", name), folder / name)
    (folder / "NOTICE").write_text("\n".join(notice) + "\n")

    files = sorted(
        path.relative_to(folder) for path in folder.rglob("*") if path.is_file()
    )
    fields = [
        "License-Expression: " + " AND ".join(sorted(set(TERMS.values()))),
        *(f"License-File: {file}" for file in files),
    ]
    metadata = info / "METADATA"
    own = "License-Expression: MIT\nLicense-File: LICENSE\n"
    before, after = metadata.read_text().split(own)
    metadata.write_text(before + "\n".join(fields) + "\n" + after)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
