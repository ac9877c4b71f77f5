#!/usr/bin/env python3
"""Prints the hydration free energy from the dhdl.xvg of each window, and plots its
convergence and the overlap of the windows, as convergence.png and overlap.png."""

import argparse
import re
from pathlib import Path

import alchemlyb
from alchemlyb.convergence import forward_backward_convergence
from alchemlyb.estimators import MBAR, TI
from alchemlyb.parsing.gmx import extract_dHdl, extract_u_nk
from alchemlyb.postprocessors.units import to_kJmol
from alchemlyb.preprocessing import decorrelate_dhdl, decorrelate_u_nk
from alchemlyb.visualisation import plot_convergence, plot_mbar_overlap_matrix
from loguru import logger

# Every window starts from the fully coupled solute, so its first samples are left out.
SETTLING_SHARE = 0.1
FEWEST_SAMPLES = 50
CONVERGENCE_POINTS = 5


def temperature_of(path: Path) -> float:
    """In K, from the file's subtitle."""
    found = re.search(r"T = (\S+) \(K\)", path.read_text())
    if not found:
        raise SystemExit(f"{path} gives no temperature.")
    return float(found[1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, help="from water to vacuum")
    paths: list[Path] = parser.parse_args().files
    logger.disable("alchemlyb")

    potentials, derivatives = [], []
    for path in paths:
        temperature = temperature_of(path)
        u_nk = extract_u_nk(str(path), temperature)
        if len(u_nk) < FEWEST_SAMPLES:
            raise SystemExit(
                f"{path} has {len(u_nk)} of the {FEWEST_SAMPLES} samples needed."
            )
        if len(u_nk.columns) != len(paths):
            raise SystemExit(
                f"{path} has {len(u_nk.columns)} states, for {len(paths)} files."
            )
        settled = slice(int(SETTLING_SHARE * len(u_nk)), None)
        potentials.append(decorrelate_u_nk(u_nk[settled]))
        derivatives.append(
            decorrelate_dhdl(extract_dHdl(str(path), temperature)[settled])
        )

    mbar = MBAR().fit(alchemlyb.concat(potentials))
    ti = TI().fit(alchemlyb.concat(derivatives))
    for name, estimate in ("MBAR", mbar), ("TI", ti):
        # Hydration is the way back, from the last state to the first.
        energy = to_kJmol(estimate.delta_f_).iloc[-1, 0]
        error = to_kJmol(estimate.d_delta_f_).iloc[-1, 0]
        print(f"Hydration free energy by {name}: {energy:.2f} +/- {error:.2f} kJ/mol")

    if min(map(len, potentials)) < CONVERGENCE_POINTS:
        raise SystemExit(
            "A window has too few independent samples for the plots. Run longer."
        )
    convergence = forward_backward_convergence(potentials, "MBAR", CONVERGENCE_POINTS)
    convergence[["Forward", "Backward"]] *= -1
    plot_convergence(convergence, units="kJ/mol").figure.savefig(
        "convergence.png", bbox_inches="tight"
    )
    plot_mbar_overlap_matrix(mbar.overlap_matrix).figure.savefig(
        "overlap.png", bbox_inches="tight"
    )


if __name__ == "__main__":
    main()
