"""Charges that change from call to call, and the energy's slope by them."""

import dataclasses

import numpy as np
import pytest

import quadrille

COULOMB = 138.935458


def relative(found, expected):
    return np.linalg.norm(found - expected) / np.linalg.norm(expected)


@pytest.fixture
def ions(water):
    """With a net charge, an atom that has nothing, and an exclusion beyond the cut-off."""
    charges = water.system.charges * np.random.default_rng(1).uniform(0.8, 1.2, 648)
    charges[[1, 5]] = 0, 2
    distances = np.linalg.norm(water.positions - water.positions[0], axis=1)
    far = np.flatnonzero((distances > 0.85) & (distances < 0.92))[0]
    exclusions = [*water.system.exclusions, [0, far]]
    system = dataclasses.replace(water.system, charges=charges, exclusions=exclusions)
    return dataclasses.replace(water, system=system)


def ewald_potentials(positions, side, charges, exclusions, beta=4.5, waves=14):
    """In double precision, in a cube."""
    from math import erfc

    apart = positions[:, None] - positions
    r = np.linalg.norm(apart - side * np.rint(apart / side), axis=2)
    np.fill_diagonal(r, np.inf)
    kernel = np.vectorize(erfc)(beta * r) / r
    for i, j in exclusions:
        kernel[[i, j], [j, i]] -= 1 / r[i, j]
    m = np.mgrid[(slice(-waves, waves + 1),) * 3].reshape(3, -1).T
    k = 2 * np.pi / side * m[m.any(axis=1) & ((m * m).sum(axis=1) <= waves**2)]
    k2 = (k * k).sum(axis=1)
    phases = np.exp(1j * positions @ k.T)
    factors = 4 * np.pi / side**3 * np.exp(-k2 / (4 * beta**2)) / k2
    of_waves = (phases @ (factors * (charges @ phases).conj())).real
    rest = (
        2 * beta / np.sqrt(np.pi) * charges + np.pi * charges.sum() / side**3 / beta**2
    )
    return COULOMB * (kernel @ charges + of_waves - rest)


@pytest.mark.parametrize("reproducible", [False, True])
def test_potentials_are_those_of_an_ewald_sum(ions, reproducible):
    system, x, box = ions.system, ions.positions, ions.box
    expected = ewald_potentials(x, box[0, 0], system.charges, system.exclusions)
    calculator = ions.calculator(pme_tolerance=1e-5, reproducible=reproducible)
    calculator.compute(x, box)
    potentials = calculator.compute_potentials(x, box)
    assert np.abs(potentials - expected).max() < 0.05  # of up to 900
    coulomb = calculator.compute_energies(x, box).coulomb
    assert system.charges @ potentials / 2 == pytest.approx(coulomb, abs=0.3)


@pytest.mark.parametrize(
    "options",
    [
        {"coulomb": "pme", "epsilon_r": 2},
        {"coulomb": "reaction-field"},
        {"coulomb": "shifted-cutoff", "lj_cutoff": 0.9},
        {"coulomb": "plain-cutoff", "lj_cutoff": 0.6},
    ],
    ids=lambda options: options["coulomb"],
)
def test_potentials_are_slopes_of_the_energy(ions, options):
    calculator, charges = ions.calculator(**options), ions.system.charges
    potentials = np.full(648, np.nan, np.float32)
    calculator.compute(ions.positions, ions.box, potentials=potentials)
    for atom in (0, 1, 5, 647):
        step = np.eye(648)[atom]  # which is exact, as the energy is quadratic
        more, less = (
            calculator.compute_energies(ions.positions, ions.box, charges=q).total
            for q in (charges + step, charges - step)
        )
        assert potentials[atom] == pytest.approx((more - less) / 2, abs=0.03)


def test_the_charges_of_a_call_are_for_that_call_alone(ions):
    calculator, own = ions.calculator(), ions.system.charges
    few = np.zeros(648)
    few[[3, 300]] = 1, -1
    x, box = ions.positions, ions.box
    for charges in (
        0 * own,
        own,
        -own[::-1],
        50 * own,
        None,
        own,
        own / 1000,
        few,
        None,
    ):
        fresh = quadrille.System(
            charges=own if charges is None else charges,
            exclusions=ions.system.exclusions,
        )
        expected = quadrille.Calculator(fresh, cutoff=0.8, pme_tolerance=1e-6)
        expected = expected.compute_potentials(x, box)
        found = calculator.compute_potentials(x, box, charges=charges)
        assert np.abs(found - expected).max() <= 3e-4 * np.abs(expected).max()


def test_atoms_come_in_any_order(ions):
    calculator = ions.calculator(reproducible=True)
    charges, order = (
        ions.system.charges[::-1],
        np.random.default_rng(2).permutation(648),
    )
    whole = calculator.compute_potentials(ions.positions, ions.box, charges=charges)
    shuffled = calculator.compute_potentials(
        ions.positions[order], ions.box, charges=charges[order], numbers=order
    )
    assert np.array_equal(shuffled, whole[order])


def test_bad_charges_are_named(water):
    calculator, charges = water.calculator(), water.system.charges
    good = calculator.compute_forces(water.positions, water.box, charges=charges)
    for bad in (charges[1:], np.where(np.arange(648) == 7, np.nan, charges)):
        with pytest.raises(quadrille.ArgumentError, match="charges"):
            calculator.compute(water.positions, water.box, charges=bad)
    with pytest.raises(quadrille.ArgumentError, match="potentials"):
        calculator.compute(water.positions, water.box, potentials=np.zeros(3))
    assert relative(calculator.compute_forces(water.positions, water.box), good) < 1e-5
