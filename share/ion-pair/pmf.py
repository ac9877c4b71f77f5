#!/usr/bin/env python3
"""Prints and plots the potential of mean force of each method that run.sh has sampled.
A second folder, such as one that GROMACS has run in, is compared with the first."""

import argparse
import subprocess
import tempfile
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

TEMPERATURE = 300  # K, as in common.mdp
KT = 0.0083144626 * TEMPERATURE  # kJ/mol
DISTANCES = np.linspace(0.26, 0.70, 45)  # nm
FEATURES = {"contact": 0.28, "barrier": 0.36, "solvent-shared": 0.50}  # nm
ZERO_FROM = 0.6  # nm: beyond, each curve has a mean of zero
SETTLING = 20  # ps, for a window to reach its centre
BLOCKS = 6


def table(path: Path) -> Array:
    return np.loadtxt(path, comments=("#", "@"), ndmin=2)


def gmx(scratch: Path, options: str, *more: str | Path) -> None:
    command = ["gmx", "-quiet", "-nobackup", *options.split(), *more]
    done = subprocess.run(
        command, cwd=scratch, capture_output=True, text=True, check=False
    )
    if done.returncode != 0:
        raise SystemExit(done.stderr)


def by_umbrellas(windows: list[Path], scratch: Path) -> list[Array]:
    """One estimate for each stretch of time."""
    for name in "topol.tpr", "pullf.xvg":
        paths = "".join(f"{window / name}\n" for window in windows)
        (scratch / f"{name}.dat").write_text(paths)
    end = min(table(window / "pullf.xvg")[-1, 0] for window in windows)
    wham = f"wham -it topol.tpr.dat -if pullf.xvg.dat -temp {TEMPERATURE}"
    curves = []
    for first, last in pairwise(np.linspace(SETTLING, end, BLOCKS + 1)):
        gmx(scratch, f"{wham} -min 0.235 -max 0.725 -bins 98 -b {first} -e {last}")
        distances, energies = table(scratch / "profile.xvg").T
        curves.append(np.interp(DISTANCES, distances, energies))
    return curves


def by_awh(runs: list[Path], scratch: Path) -> list[Array]:
    curves = []
    for run in runs:
        gmx(scratch, "awh", "-f", run / "ener.edr", "-s", run / "topol.tpr")
        frames = {
            float(p.stem.removeprefix("awh_t")): p for p in scratch.glob("awh_t*")
        }
        distances, energies = table(frames[max(frames)]).T[:2]
        curves.append(np.interp(DISTANCES, distances, energies))
        for frame in frames.values():
            frame.unlink()
    return curves


def by_metadynamics(runs: list[Path], _scratch: Path) -> list[Array]:
    """Minus the sum of the hills, whose heights PLUMED has scaled to that end. It is
    averaged over the second half of the run."""
    curves = []
    for run in runs:
        centres, widths, heights = table(next(run.glob("HILLS*"))).T[1:4]
        offsets = (DISTANCES[:, None] - centres) / widths
        sums = np.cumsum(heights * np.exp(-0.5 * offsets**2), axis=1)
        curves.append(-sums[:, len(heights) // 2 :].mean(axis=1))
    return curves


METHODS: dict[str, Callable[[list[Path], Path], list[Array]]] = {
    "umbrella": by_umbrellas,
    "awh": by_awh,
    "metadynamics": by_metadynamics,
}


def estimate(folder: Path, method: str) -> tuple[Array, Array] | None:
    """The mean and its standard error in kJ/mol, without the entropy of the sphere."""
    runs = sorted(edr.parent for edr in folder.resolve().glob(f"{method}*/ener.edr"))
    if not runs:
        return None
    with tempfile.TemporaryDirectory() as scratch:
        curves = np.array(METHODS[method](runs, Path(scratch)))
    curves += 2 * KT * np.log(DISTANCES)
    curves -= curves[:, DISTANCES >= ZERO_FROM].mean(axis=1, keepdims=True)
    return curves.mean(axis=0), curves.std(axis=0, ddof=1) / np.sqrt(len(curves))


def describe(mean: Array, error: Array) -> str:
    places = {name: np.abs(DISTANCES - r).argmin() for name, r in FEATURES.items()}
    return ", ".join(
        f"{name} {mean[n]:.2f} +- {error[n]:.2f}" for name, n in places.items()
    )


def rms(values: Array) -> float:
    return float(np.sqrt(np.mean(values**2)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("other", type=Path, nargs="?")
    parser.add_argument("--plot", type=Path, default="pmf.png")
    arguments = parser.parse_args()

    figure, axes = plt.subplots(figsize=(6, 3.6), layout="constrained")
    for number, method in enumerate(METHODS):
        if (own := estimate(arguments.folder, method)) is None:
            continue
        mean, error = own
        colour = f"C{number}"
        print(f"{method}, in kJ/mol: {describe(mean, error)}")
        axes.plot(DISTANCES, mean, color=colour, label=method)
        axes.fill_between(
            DISTANCES, mean - error, mean + error, color=colour, alpha=0.3, lw=0
        )
        if arguments.other and (other := estimate(arguments.other, method)):
            print(f"  {arguments.other}: {describe(*other)}")
            print(
                f"  RMS difference {rms(mean - other[0]):.2f}, "
                f"RMS of its standard error {rms(np.hypot(error, other[1])):.2f}"
            )
            label = f"{method}, {arguments.other.resolve().name}"
            axes.errorbar(
                DISTANCES, *other, fmt=".", ms=3, lw=0.8, color=colour, label=label
            )
    if not axes.lines:
        raise SystemExit(f"Nothing has been sampled in {arguments.folder}.")
    axes.set(
        xlabel="Distance from Na$^+$ to Cl$^-$ (nm)",
        ylabel="Potential of mean force (kJ/mol)",
    )
    axes.legend(fontsize="small")
    figure.savefig(arguments.plot, dpi=110)


if __name__ == "__main__":
    main()
