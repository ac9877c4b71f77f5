"""The choice of PME's cut-off and mesh, and a mesh that the caller fixes."""

import json
import pickle
from dataclasses import asdict, replace

import numpy as np
import pytest
from sums import ewald, ions, relative_error

import quadrille


def test_dilute_ions_get_a_long_cut_off_and_follow_a_box_that_shrinks(backend):
    charges, places = ions((6, 6, 6))
    calculator = quadrille.Calculator(
        quadrille.System(charges=charges), backend=backend
    )
    energy, forces, _ = ewald(charges, places, np.eye(3))
    for side in (24, 22, 15, 2.1):
        energies, found = calculator.compute(side * places, side * np.eye(3))
        assert max(calculator.mesh.size) <= 32
        assert relative_error(found, forces / side**2) < 1e-4
        assert energies.total == pytest.approx(energy / side, rel=1e-4)


def test_a_large_gas_is_as_accurate_as_the_same_ions_packed(backend):
    charges, places = ions((16, 16, 16))
    system, box = quadrille.System(charges=charges), 6 * np.eye(3)
    packed = quadrille.Calculator(system, pme_tolerance=1e-6, backend="cpu")
    # The permittivity keeps the forces well above their resolution.
    gas = quadrille.Calculator(
        system, pme_tolerance=1e-5, epsilon_r=1 / 32**2, backend=backend
    )
    forces = gas.compute_forces(32 * places @ box, 32 * box)
    assert relative_error(forces, packed.compute_forces(places @ box, box)) < 1e-5


@pytest.mark.parametrize("reproducible", [False, True])
def test_many_like_charges_may_share_one_point_of_the_mesh(backend, reproducible):
    _, places = ions((10, 10, 10))
    system, box = quadrille.System(charges=np.ones(len(places))), 400 * np.eye(3)
    calculator = quadrille.Calculator(
        system, backend=backend, reproducible=reproducible
    )
    first = calculator.compute_forces(places @ box, box)
    forces = calculator.compute_forces(4 * places, box)
    plain = quadrille.Calculator(
        system, coulomb="plain-cutoff", cutoff=10, backend="cpu"
    )
    assert relative_error(forces, plain.compute_forces(4 * places, box)) < 1e-4
    if reproducible:
        assert (calculator.compute_forces(places @ box, box) == first).all()


def test_a_droplet_gets_a_short_cut_off_even_after_a_gas():
    charges, places = ions((28, 28, 28))
    system, box = quadrille.System(charges=charges), 24 * np.eye(3)
    calculator = quadrille.Calculator(system, pme_tolerance=1e-2, backend="cpu")
    cutoffs = []
    for side in (24, 6, 6):
        calculator.compute_forces(side * places, box)
        cutoffs.append(calculator.mesh.cutoff)
    assert cutoffs[2] < 0.6 * cutoffs[0]


def test_lennard_jones_keeps_its_cut_off_whatever_coulomb_takes(water, backend):
    x, box = water.positions, water.box
    expected, forces = water.calculator(pme_tolerance=1e-6).compute(x, box)
    for cutoff in (0.5, 0.8, 0.92):
        calculator = water.calculator(pme_cutoff=cutoff, backend=backend)
        # The second call has lists that the first one's atoms have outrun.
        calculator.compute(x[::-1], box)
        energies, found = calculator.compute(x, box)
        assert calculator.mesh.cutoff == cutoff
        assert energies.lj == pytest.approx(expected.lj, rel=1e-5)
        assert energies.coulomb == pytest.approx(expected.coulomb, rel=1e-4)
        assert relative_error(found, forces) < 1e-4
        assert relative_error(calculator.compute_forces(x, box), forces) < 1e-4


def test_a_fixed_mesh_gives_an_old_state_its_old_energy(water, backend):
    def energy_at(calculator, scale):
        return calculator.compute_energies(
            scale * water.positions, scale * water.box
        ).total

    calculator = water.calculator(pme_tolerance=1e-2, backend=backend)
    assert calculator.mesh is None
    calculator.fix_mesh()
    old, mesh = energy_at(calculator, 1), calculator.mesh
    for scale in (1.15, 1.5):
        energy_at(calculator, scale)
        assert calculator.mesh == mesh
        assert energy_at(calculator, 1) == pytest.approx(old, abs=0.02)

    other = water.calculator(pme_tolerance=1e-5, backend=backend)
    assert abs(energy_at(other, 1) - old) > 0.2
    other.fix_mesh(quadrille.Mesh(**json.loads(json.dumps(asdict(mesh)))))
    assert energy_at(other, 1) == pytest.approx(old, abs=0.02)
    assert other.mesh == pickle.loads(pickle.dumps(mesh))
    other.release_mesh()
    assert abs(energy_at(other, 1) - old) > 0.2


def test_a_given_mesh_has_the_terms_of_gromacs(water, gromacs):
    tpr, theirs = gromacs("water", "coulombtype = PME", "coulomb-modifier = None")
    of_file, given = quadrille.Calculator(tpr), water.calculator()
    of_file.compute_energies(tpr.positions, tpr.box)
    assert (of_file.mesh.size, of_file.mesh.terms) == ((16, 16, 16), 0)
    given.fix_mesh(quadrille.Mesh(size=(16, 16, 16), order=4, cutoff=0.8))
    energies = given.compute_energies(tpr.positions, tpr.box)
    assert energies.coulomb_real == pytest.approx(theirs["Coulomb (SR)"], abs=0.1)
    assert energies.coulomb_mesh == pytest.approx(theirs["Coul. recip."], abs=0.02)


def test_a_bad_mesh_is_named(water):
    calculator, mesh = water.calculator(), quadrille.Mesh((16, 16, 16), 4, 0.8)
    for fields, words in [
        ({"size": (16, 16)}, "mesh.size has shape"),
        ({"size": (16, 3, 16)}, "size 3"),
        ({"size": (2000, 2000, 2000)}, "too large"),
        ({"order": 4.5}, "mesh.order"),
        ({"cutoff": np.nan}, "cutoff nan"),
        ({"terms": 5}, "bandwidth 0"),
        ({"height": 5}, "not a slab"),
    ]:
        with pytest.raises(quadrille.ArgumentError, match=words):
            calculator.fix_mesh(replace(mesh, **fields))
    with pytest.raises(quadrille.ArgumentError, match="not PME"):
        water.calculator(coulomb="reaction-field").fix_mesh(mesh)
    with pytest.raises(quadrille.ArgumentError, match="not PME"):
        water.calculator(coulomb="reaction-field", pme_cutoff=0.8)
    calculator.fix_mesh(replace(mesh, cutoff=1))
    with pytest.raises(quadrille.ArgumentError, match="fixed mesh is 1 nm"):
        calculator.compute(water.positions, water.box)
    calculator.release_mesh()
    calculator.compute(water.positions, water.box)
