"""Scaled pairs and the dispersion correction, against OpenMM and GROMACS."""

from dataclasses import replace

import numpy as np
import openmm
import pytest
import torch
from sums import slope_with_strain

import quadrille
from quadrille.torch import energy as torch_energy

BOX = np.array([[2.1, 0, 0], [0.5, 2.0, 0], [-0.4, 0.6, 2.2]])
OPTIONS = {"cutoff": 0.8, "lj_modifier": "unmodified", "pme_tolerance": 1e-5}


@pytest.fixture
def chains():
    """A system of 24 chains of nine atoms, its positions, and its bonds."""
    random = np.random.default_rng(2)
    snake = [(x, 2 - y if x == 1 else y, 0) for x, y in np.ndindex(3, 3)]
    starts = np.array(list(np.ndindex(2, 2, 6))) * [3, 3, 1]
    sites = (starts[:, None] + snake).reshape(-1, 3)
    count = len(sites)
    bonds = [(n, n + 1) for n in range(count) if n % 9 != 8]
    system = quadrille.System(
        charges=random.permutation(np.linspace(-0.8, 0.8, count)),
        sigmas=random.choice([0.22, 0.26, 0.3], count),
        epsilons=random.choice([0, 0.4, 0.9], count),
        exclusions=[
            (n, m) for n in range(count) for m in (n + 1, n + 2) if m // 9 == n // 9
        ],
        scaled_pairs=[(n, n + 3) for n in range(count) if n % 9 < 6],
        coulomb_scales=1 / 1.2,
        lj_scales=0.5,
    )
    return system, (sites + random.uniform(0, 0.2, (count, 3))) @ BOX / 6, bonds


def force_of_openmm(system, bonds):
    force = openmm.NonbondedForce()
    force.setNonbondedMethod(force.PME)
    force.setCutoffDistance(OPTIONS["cutoff"])
    force.setEwaldErrorTolerance(1e-6)
    force.setUseDispersionCorrection(False)
    force.setExceptionsUsePeriodicBoundaryConditions(True)
    for atom in zip(system.charges, system.sigmas, system.epsilons):
        force.addParticle(*atom)
    force.createExceptionsFromBonds(bonds, 1 / 1.2, 0.5)
    return force


def by_openmm(force, positions):
    system = openmm.System()
    for _ in positions:
        system.addParticle(1)
    system.addForce(openmm.XmlSerializer.clone(force))
    system.setDefaultPeriodicBoxVectors(*BOX)
    platform = openmm.Platform.getPlatformByName("Reference")
    context = openmm.Context(system, openmm.VerletIntegrator(0.001), platform)
    context.setPositions(positions)
    state = context.getState(getEnergy=True, getForces=True)
    unit = openmm.unit.md_unit_system
    energy = state.getPotentialEnergy().value_in_unit_system(unit)
    return energy, state.getForces(asNumpy=True).value_in_unit_system(unit)


def assert_agrees(calculator, force, positions):
    energies, forces = calculator.compute(positions, BOX)
    total, their_forces = by_openmm(force, positions)
    assert energies.total == pytest.approx(total, abs=0.05)
    assert np.linalg.norm(forces - their_forces) < 2e-5 * np.linalg.norm(their_forces)
    assert energies.lj == pytest.approx(energies.lj_real + energies.lj_14)
    assert energies.coulomb == pytest.approx(
        energies.coulomb_real + energies.coulomb_mesh + energies.coulomb_14
    )


@pytest.mark.parametrize("reproducible", [False, True])
def test_scaled_pairs_agree_with_openmm_and_follow_new_charges(
    chains, backend, reproducible
):
    system, positions, bonds = chains
    calculator = quadrille.Calculator(
        system, backend=backend, reproducible=reproducible, **OPTIONS
    )
    assert_agrees(calculator, force_of_openmm(system, bonds), positions)
    system = replace(system, charges=system.charges[::-1])
    calculator.set_charges(system.charges)
    assert_agrees(calculator, force_of_openmm(system, bonds), positions)


def test_pairs_may_have_their_own_lennard_jones(chains):
    system, positions, bonds = chains
    force = force_of_openmm(system, bonds)
    random = np.random.default_rng(3)
    scales, sigmas, epsilons = random.uniform(0.2, 0.6, (3, len(system.scaled_pairs)))
    for (i, j), scale, sigma, epsilon in zip(
        system.scaled_pairs, scales, sigmas, epsilons
    ):
        product = scale * system.charges[i] * system.charges[j]
        force.addException(i, j, product, sigma, epsilon, True)
    system = replace(
        system,
        coulomb_scales=scales,
        lj_scales=None,
        pair_sigmas=sigmas,
        pair_epsilons=epsilons,
    )
    assert_agrees(quadrille.Calculator(system, **OPTIONS), force, positions)


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"scaled_pairs": [[0, 2]]}, r"scaled_pairs\[1\] is 2"),
        ({"scaled_pairs": [[1, 1]]}, "atom 1 with itself"),
        ({"scaled_pairs": [[0, 1], [1, 0]]}, "twice"),
        ({"scaled_pairs": [[0, 1]], "lj_scales": [1, 1]}, "lj_scales has shape"),
        ({"scaled_pairs": [[0, 1]], "coulomb_scales": np.nan}, "coulomb_scales"),
        ({"scaled_pairs": [[0, 1]], "pair_sigmas": 0.3}, "both pair_sigmas and"),
        ({"coulomb_scales": 0.5}, "scaled_pairs is not"),
    ],
)
def test_bad_pairs_are_named(fields, words):
    with pytest.raises(quadrille.ArgumentError, match=words):
        quadrille.Calculator(quadrille.System(charges=[1, -1], **fields))


@pytest.mark.parametrize("switch", [0, 0.6])
def test_the_dispersion_correction_agrees_with_openmm(chains, switch):
    system, positions, bonds = chains
    force = force_of_openmm(replace(system, charges=0 * system.charges), bonds)
    force.setNonbondedMethod(force.CutoffPeriodic)
    force.setUseSwitchingFunction(switch > 0)
    force.setSwitchingDistance(switch)
    without, _ = by_openmm(force, positions)
    force.setUseDispersionCorrection(True)
    total, _ = by_openmm(force, positions)

    energies = quadrille.Calculator(
        replace(system, charges=None),
        cutoff=0.8,
        lj_modifier="potential-switch" if switch else "unmodified",
        lj_switch=switch,
        dispersion_correction=True,
    ).compute_energies(positions, BOX)
    # OpenMM's mean over pairs counts each atom with itself, and the excluded ones.
    assert energies.dispersion_correction == pytest.approx(
        total - without, rel=2 / len(positions)
    )
    assert energies.lj - energies.dispersion_correction == pytest.approx(
        without, rel=1e-5
    )


def test_the_virial_of_both_is_the_slope_with_strain(chains):
    system, positions, _ = chains
    calculator = quadrille.Calculator(
        replace(system, charges=0.1 * system.charges, lj_scales=50),
        cutoff=0.8,
        lj_modifier="force-switch",
        lj_switch=0.6,
        dispersion_correction=True,
        pme_tolerance=1e-5,
    )
    virial = calculator.compute_energies(positions, BOX).virial
    expected = slope_with_strain(
        lambda x, box: calculator.compute_energies(x, box).total, positions, BOX
    )
    assert virial == pytest.approx(expected, abs=0.1)


def test_scaled_pairs_take_a_calls_charges_and_give_their_potentials(chains, backend):
    system, positions, bonds = chains
    calculator = quadrille.Calculator(system, backend=backend, **OPTIONS)
    potentials = np.zeros(len(positions))
    for charges in (0.9 * system.charges, system.charges[::-1]):
        energies, _ = calculator.compute(
            positions, BOX, charges=charges, potentials=potentials
        )
    total, _ = by_openmm(
        force_of_openmm(replace(system, charges=charges), bonds), positions
    )
    assert energies.total == pytest.approx(total, abs=0.05)
    # The energy is quadratic in the charges, so a central difference of any length is exact.
    change = np.random.default_rng(4).normal(0, 0.2, len(charges))
    more, less = (
        calculator.compute_energies(
            positions, BOX, charges=charges + sign * change
        ).total
        for sign in (1, -1)
    )
    assert potentials @ change == pytest.approx((more - less) / 2, abs=0.05)


@pytest.mark.parametrize("name", ["mixture", "beads"])
def test_a_tpr_has_the_terms_of_gromacs_if_asked(gromacs, name):
    tpr, theirs = gromacs(name, "DispCorr = EnerPres")
    state = (tpr.positions, tpr.box)
    plain = quadrille.Calculator(tpr).compute_energies(*state)
    assert (plain.lj_14, plain.coulomb_14, plain.dispersion_correction) == (0, 0, 0)
    full = quadrille.Calculator(
        tpr, pairs_14=True, dispersion_correction=True
    ).compute_energies(*state)
    added = [theirs[term] for term in ("LJ-14", "Coulomb-14", "Disper. corr.")]
    assert [full.lj_14, full.coulomb_14, full.dispersion_correction] == pytest.approx(
        added, rel=1e-4
    )
    assert full.total - plain.total == pytest.approx(sum(added), abs=0.01)

    tail = quadrille.Calculator(tpr, dispersion_correction=True).compute_energies(
        *state
    )
    bar = -2 * (tail.virial - plain.virial) / np.linalg.det(tpr.box) * 16.6053907
    assert bar == pytest.approx(theirs["Pres. DC"] * np.eye(3), abs=0.01)


def test_the_totals_on_the_device_have_both(chains, backend):
    system, positions, _ = chains
    calculator = quadrille.Calculator(
        system, dispersion_correction=True, backend=backend, **OPTIONS
    )
    expected = calculator.compute_energies(positions, BOX)
    strain = torch.eye(3, dtype=torch.float64, device=backend, requires_grad=True)
    x, box = (
        torch.tensor(array, device=backend) @ strain for array in (positions, BOX)
    )
    total = torch_energy(calculator, x, box)
    total.backward()
    assert total.item() == pytest.approx(expected.total, abs=0.01)
    assert strain.grad.cpu().numpy() == pytest.approx(2 * expected.virial, abs=0.1)
