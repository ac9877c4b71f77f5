"""Charges in one place have no force to show that their energy is boundless."""

import subprocess

import numpy as np
import pytest
from conftest import DATA
from sums import ions

import quadrille

BOX = np.array([[2.3, 0, 0], [0.4, 2.1, 0], [-0.6, 0.3, 2.2]])


@pytest.mark.parametrize("reproducible", [False, True])
@pytest.mark.parametrize(
    "coulomb", ["pme", "reaction-field", "shifted-cutoff", "plain-cutoff"]
)
def test_charges_that_coincide_are_an_error(backend, coulomb, reproducible):
    charges, places = ions((5, 5, 5))
    charges[[3, 70]] = 0.002
    charges[[10, 11]] = 0
    epsilons = np.zeros(len(charges))
    epsilons[[10, 20, 30, 31]] = 0.5
    system = quadrille.System(
        charges=charges,
        sigmas=np.full(len(charges), 0.1),
        epsilons=epsilons,
        exclusions=[[30, 31]],
    )
    calculator = quadrille.Calculator(
        system, coulomb=coulomb, backend=backend, reproducible=reproducible
    )

    def with_pair(first, second, apart):
        positions = places @ BOX
        positions[second] = positions[first] + apart
        return positions

    # Unit charges, faint ones, one with Lennard-Jones, and two with it.
    for pair in ((0, 1), (3, 70), (20, 50), (20, 30)):
        for image in (0, BOX[1] - 3 * BOX[2]):
            for call in (calculator.compute_forces, calculator.compute):
                call(with_pair(*pair, [0.04, 0, 0]), BOX)
                searches = calculator.search_count
                with pytest.raises(quadrille.NumericalError, match="so close"):
                    call(with_pair(*pair, image), BOX)
                if (
                    pair == (0, 1)
                    and call == calculator.compute_forces
                    and np.isscalar(image)
                ):
                    assert calculator.search_count == searches

    # An excluded pair, a charge on Lennard-Jones alone, and one on an atom with nothing.
    for pair in ((30, 31), (10, 40), (11, 40)):
        near = calculator.compute_energies(with_pair(*pair, 1e-4), BOX).total
        energies, forces = calculator.compute(with_pair(*pair, 0), BOX)
        assert energies.total == pytest.approx(near, abs=1)
        assert calculator.compute_forces(with_pair(*pair, 0), BOX) == pytest.approx(
            forces, abs=0.01
        )


@pytest.mark.parametrize("pairs", [None, [[0, 1]]])
def test_two_charges_alone_are_one_at_the_first_call(backend, pairs):
    system = quadrille.System(charges=[1, -1], scaled_pairs=pairs)
    with pytest.raises(quadrille.NumericalError, match="so close"):
        quadrille.Calculator(system, backend=backend).compute(np.zeros((2, 3)), BOX)


@pytest.mark.parametrize(
    ("integrator", "words"), [("md", r"\(HW2 of SOL 2\)"), ("steep", "very same place")]
)
def test_a_run_stops_at_them_too(tmp_path, backend, integrator, words):
    title, _, *atoms = (DATA / "water.gro").read_text().splitlines()
    # The second molecule is the first one's mirror image in the hydrogen that they share.
    first = np.array([line[20:44].split() for line in atoms[:3]], float)
    for n, x in enumerate(2 * first[2] - first, start=3):
        atoms[n] = atoms[n][:20] + "".join(f"{value:8.3f}" for value in x)
    (tmp_path / "conf.gro").write_text(
        "\n".join([title, "6", *atoms[:6], atoms[-1], ""])
    )
    (tmp_path / "topol.top").write_text(
        (DATA / "water.top").read_text().replace("216", "2")
    )
    lines = [f"integrator = {integrator}", f"include = -I{DATA}", "nsteps = 5"]
    lines += ["continuation = yes", "rcoulomb = 0.8", "rvdw = 0.8", ""]
    (tmp_path / "grompp.mdp").write_text("\n".join(lines))
    subprocess.run(["gmx", "grompp", "-maxwarn", "9"], cwd=tmp_path, check=True)
    with pytest.raises(quadrille.NumericalError, match=words):
        quadrille.Simulation(
            quadrille.Tpr(tmp_path / "topol.tpr"), backend=backend
        ).advance(1)
