"""Systems that repeat along two box vectors, against Parry's sum."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from conftest import DATA
from scipy.spatial.transform import Rotation
from sums import COULOMB, ions, parry, relative_error, slope_with_strain

import quadrille
from quadrille.torch import energy as torch_energy

TURN = Rotation.from_rotvec([0.4, -1.1, 0.7]).as_matrix()
BOX = np.array([[2.2, 0, 0], [5.1, 2.4, 0], [0.3, 0.2, 1.2]]) @ TURN


def slab_of(charges, **options):
    return quadrille.Calculator(
        quadrille.System(charges=charges), periodic_axes=2, **options
    )


@pytest.fixture
def layer():
    """Ions with a dipole across the slab, and their positions."""
    charges, places = ions((4, 4, 3))
    plain = np.array([[2.2, 0, 0], [0.7, 2.4, 0], [0, 0, 1.2]])
    return charges + 0.6 * (places[:, 2] - places[:, 2].mean()), places @ plain @ TURN


@pytest.mark.parametrize("net", [0, 0.1])
def test_a_slab_meets_its_tolerance(layer, backend, net):
    charges, positions = layer[0] + net, layer[1]
    energy, forces, potentials = parry(
        charges, positions, BOX - [[0], [2], [0]] * BOX[0]
    )
    for tolerance in (1e-3, 1e-5):
        calculator = slab_of(charges[::-1], pme_tolerance=tolerance, backend=backend)
        calculator.compute(positions, BOX)
        calculator.set_charges(charges)
        found = np.zeros(len(charges))
        energies, pushes = calculator.compute(positions, BOX, potentials=found)
        assert (
            abs(energies.total - energy)
            < tolerance * abs(charges * potentials).sum() / 2
        )
        assert relative_error(pushes, forces) < tolerance
        assert relative_error(found, potentials) < tolerance
        for scale in (0.9, -1.1):
            pushes = calculator.compute_forces(
                positions, BOX, charges=scale * charges, potentials=found
            )
            assert relative_error(pushes, scale**2 * forces) < tolerance
            assert relative_error(found, scale * potentials) < tolerance


def test_the_virial_of_a_charged_slab_is_the_slope_with_strain(layer):
    charges, positions = layer[0] + 0.1, layer[1]
    calculator = slab_of(charges, pme_tolerance=1e-5)
    virial = calculator.compute_energies(positions, BOX).virial
    expected = slope_with_strain(
        lambda x, box: calculator.compute_energies(x, box).total,
        positions,
        BOX,
        step=4e-3,
    )
    assert virial == pytest.approx(expected, abs=2e-4 * abs(expected).max())


@pytest.mark.parametrize("reproducible", [False, True])
def test_atoms_may_go_anywhere_along_the_normal(layer, backend, reproducible):
    charges, positions = layer
    options = {"backend": backend, "reproducible": reproducible}
    calculator, flat = slab_of(charges, **options), BOX * [[1], [1], [0]]
    first = calculator.compute_forces(positions, flat)
    far = calculator.compute_forces(positions + 1e4 * TURN[2], BOX)
    assert relative_error(far, first) < 1e-4

    # A periodic cell of this height would have the atom back where it was.
    parted = positions.copy()
    parted[0] += calculator.mesh.height * TURN[2]
    expected = parry(charges, parted, BOX - [[0], [2], [0]] * BOX[0])[1]
    assert relative_error(calculator.compute_forces(parted, BOX), expected) < 1e-4
    if reproducible:
        assert (calculator.compute_forces(positions, flat) == first).all()


def test_a_fixed_mesh_has_a_fixed_room(layer):
    charges, positions = layer
    calculator = slab_of(charges, pme_tolerance=1e-2)
    old = calculator.compute_energies(positions, BOX).total
    other = slab_of(charges)
    other.fix_mesh(calculator.mesh)
    other.compute_energies(positions + 7.3 * TURN[2], BOX)
    with pytest.raises(quadrille.ArgumentError, match="fixed mesh has room"):
        other.compute_energies(4 * positions, BOX)
    assert other.compute_energies(positions, BOX).total == pytest.approx(old, abs=2e-3)
    with pytest.raises(quadrille.ArgumentError, match="height"):
        other.fix_mesh(replace(calculator.mesh, height=1.0))


def test_no_pair_forms_along_the_third_vector():
    system = quadrille.System(charges=[1, -1], sigmas=[0.3, 0.3], epsilons=[1, 1])
    calculator = quadrille.Calculator(system, periodic_axes=2, coulomb="plain-cutoff")
    for apart, expected in ((0.8, -COULOMB / 0.8), (2.9, 0), (24, 0)):
        energies = calculator.compute_energies(
            [[0, 0, 0], [3, 0, apart]], 3 * np.eye(3)
        )
        assert energies.coulomb == pytest.approx(expected)
        assert (energies.lj != 0) == (expected != 0)
    with pytest.raises(quadrille.UnsupportedError, match="not for a slab"):
        quadrille.Calculator(system, periodic_axes=2, dispersion_correction=True)
    with pytest.raises(quadrille.ArgumentError, match="no area"):
        calculator.compute([[0, 0, 0], [1, 0, 0]], [[3, 0, 0], [6, 0, 0], [0, 0, 3]])


def test_a_tpr_with_3dc_is_a_slab(gromacs, tmp_path):
    title, count, *atoms, sides = (DATA / "water.gro").read_text().splitlines()
    lifted = [f"{line[:36]}{float(line[36:44]) + 2:8.3f}" for line in atoms]
    x, y, _ = sides.split()
    tall = tmp_path / "tall.gro"
    tall.write_text("\n".join([title, count, *lifted, f"{x} {y} 7", ""]))
    options = ("coulombtype = PME", "ewald-geometry = 3dc", "fourierspacing = 0.06")
    tpr, theirs = gromacs("water", *options, coordinates=tall)
    energies = quadrille.Calculator(tpr).compute_energies(tpr.positions, tpr.box)
    assert energies.coulomb_mesh == pytest.approx(theirs["Coul. recip."], abs=0.05)
    assert energies.total == pytest.approx(theirs["Potential"], abs=0.2)


def test_autograd_takes_a_slab_without_a_third_vector(layer, backend):
    charges, positions = layer[0] + 0.1, layer[1]
    flat = (BOX - [[0], [2], [0]] * BOX[0]) * [[1], [1], [0]]
    calculator = slab_of(charges, pme_tolerance=1e-5, backend=backend)
    change = 1e-4 * np.random.default_rng(5).normal(size=(3, 3))
    for scale in (1, 0.9, 0.8):
        x, box, q = (
            torch.tensor(array, device=backend, requires_grad=True)
            for array in (positions, flat, scale * charges)
        )
        total = torch_energy(calculator, x, box, q, wait=False)
    total.backward()
    calculator.check()
    energy, forces, potentials = parry(scale * charges, positions, flat)
    more, less = (
        parry(scale * charges, positions, flat + s * change)[0] for s in (1, -1)
    )
    assert abs(total.item() - energy) < 0.02
    assert relative_error(-x.grad.cpu().numpy(), forces) < 1e-5
    assert relative_error(q.grad.cpu().numpy(), potentials) < 1e-5
    assert (box.grad.cpu().numpy() * change).sum() == pytest.approx(
        (more - less) / 2, rel=1e-3
    )
