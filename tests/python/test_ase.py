"""The calculator for ASE, in eV and Angstrom."""

import copy
import multiprocessing
import pickle
import shutil
from dataclasses import replace

import ase.db
import ase.io
import numpy as np
import pytest
from ase import Atoms, units
from ase.build import bulk
from ase.calculators.lj import LennardJones
from ase.md.verlet import VelocityVerlet

import quadrille
from quadrille.ase import Quadrille

COULOMB = units.Hartree * units.Bohr
SMOOTH = {"lj_modifier": "force-switch", "lj_switch": 5.0, "cutoff": 7.0}


def salt(repeats=1, cubic=False):
    atoms = bulk("NaCl", "rocksalt", a=5.64, cubic=cubic).repeat(repeats)
    atoms.set_initial_charges(np.where(atoms.numbers == 11, 1, -1))
    return atoms


def ions(atoms):
    """Joung and Cheatham's parameters for SPC/E, roughly."""
    is_sodium = atoms.numbers == 11
    sigmas, epsilons = np.where(is_sodium, [[2.16], [0.0153]], [[4.83], [0.00055]])
    return quadrille.System(sigmas=sigmas, epsilons=epsilons)


def disordered(atoms):
    """Rattled, sheared, and turned so that no vector lies along an axis."""
    atoms.rattle(0.15, seed=1)
    strain = np.random.default_rng(1).normal(0, 0.04, (3, 3))
    atoms.set_cell(atoms.cell @ (np.eye(3) + strain), scale_atoms=True)
    atoms.rotate(37, (1, 2, 3), rotate_cell=True)
    return atoms


def test_a_primitive_cell_gives_madelungs_constant():
    atoms = salt()
    atoms.calc = Quadrille(pme_tolerance=1e-6)
    constant = -atoms.get_potential_energy() * 2.82 / COULOMB
    assert constant == pytest.approx(1.747564594633, abs=1e-5)
    atoms.set_initial_charges(2 * atoms.get_initial_charges())
    doubled = -atoms.get_potential_energy() * 2.82 / COULOMB
    assert doubled == pytest.approx(4 * constant, rel=1e-6)


def test_velocity_verlet_conserves_energy():
    """Its error goes with the square of the step, which that of a wrong force would not."""
    spreads = []
    for step in (4, 2):
        atoms = salt(3, cubic=True)
        atoms.calc = Quadrille(ions(atoms), pme_tolerance=1e-5, **SMOOTH)
        widths = np.sqrt(atoms.get_masses() * units.kB * 2000)[:, None]
        atoms.set_momenta(
            widths * np.random.default_rng(1).normal(size=(len(atoms), 3))
        )
        dynamics = VelocityVerlet(atoms, step * units.fs)
        steps = dynamics.irun(600 // step)
        energies = [
            (atoms.get_total_energy(), atoms.get_kinetic_energy()) for _ in steps
        ]
        total, kinetic = np.std(energies, axis=0)
        assert total < 0.01 * kinetic
        spreads.append(total)
    assert spreads[0] / spreads[1] == pytest.approx(4, rel=0.2)


@pytest.mark.parametrize("coulomb", ["pme", "reaction-field"])
@pytest.mark.parametrize("repeats", [(1, 2, 1), 5])
def test_stress_and_forces_are_slopes_of_the_energy(coulomb, repeats):
    atoms = disordered(salt(repeats))
    calculator = Quadrille(ions(atoms), coulomb=coulomb, pme_tolerance=1e-6, **SMOOTH)
    stress, forces = calculator.get_stress(atoms), calculator.get_forces(atoms)

    def slope(change, step):
        """Of the fourth order, so that the step can be far above the rounding."""
        energies = []
        for amount in step * np.array([-2, -1, 1, 2]):
            changed = atoms.copy()
            change(changed, amount)
            energies.append(calculator.get_potential_energy(changed))
        return np.dot([1, -8, 8, -1], energies) / (12 * step)

    for n, (i, j) in enumerate([(0, 0), (1, 1), (2, 2), (1, 2), (0, 2), (0, 1)]):

        def strain(changed, amount, i=i, j=j):
            matrix = np.eye(3)
            matrix[i, j] += amount
            changed.set_cell(changed.cell @ matrix, scale_atoms=True)

        expected = slope(strain, 0.004) / atoms.get_volume()
        assert stress[n] == pytest.approx(expected, abs=2e-3 * abs(stress).max())

    size = np.linalg.norm(forces)

    def follow_forces(changed, amount):
        changed.positions += amount * forces / size

    assert -slope(follow_forces, 0.01) == pytest.approx(size, rel=1e-3)


@pytest.mark.parametrize(
    "pbc", [True, False, (True, False, True), (False, True, False)]
)
def test_any_cell_agrees_with_ases_own_lennard_jones(pbc):
    atoms = disordered(bulk("Ar", a=5.3).repeat((2, 3, 1)))
    # The same lattice, in a left-handed and very oblique basis.
    if pbc is True:
        atoms.set_cell([[0, 1, 0], [1, 3, 0], [2, -1, 1]] @ atoms.cell.array)
    atoms.pbc = pbc
    sigma, epsilon = 3.4, 0.0104
    c6 = 4 * epsilon * sigma**6
    system = quadrille.System(types=[0] * len(atoms), c6=[[c6]], c12=[[c6 * sigma**6]])
    ours = Quadrille(system, cutoff=8.5)
    theirs = LennardJones(sigma=sigma, epsilon=epsilon, rc=8.5)
    for name in ("energy", "forces", "stress"):
        expected = theirs.get_property(name, atoms)
        scale = np.abs(expected).max()
        assert ours.get_property(name, atoms) == pytest.approx(
            expected, abs=1e-4 * scale
        )


def test_exclusions_follow_their_molecules_into_a_supercell(water):
    """Under a reaction field, two ways to describe 8 boxes of water give one energy."""
    system = replace(
        water.system,
        sigmas=water.system.sigmas * units.nm,
        epsilons=water.system.epsilons * units.kJ / units.mol,
    )
    calculator = Quadrille(system, cutoff=12, coulomb="reaction-field")
    atoms = Atoms("OH2" * 216, 10 * water.positions, cell=10 * water.box, pbc=True)

    large = atoms.repeat(2)
    pairs = np.concatenate([water.system.exclusions + 648 * n for n in range(8)])
    names = ("charges", "sigmas", "epsilons")
    columns = {name: np.tile(getattr(water.system, name), 8) for name in names}
    reference = quadrille.Calculator(
        quadrille.System(exclusions=pairs, **columns),
        cutoff=1.2,
        coulomb="reaction-field",
    ).compute_energies(large.positions / 10, large.cell / 10)
    expected = pytest.approx(reference.total / 8 * units.kJ / units.mol, rel=1e-5)

    assert calculator.get_potential_energy(atoms) == expected
    atoms.translate([3.1, 4.1, 5.9])
    atoms.wrap()
    assert calculator.get_potential_energy(atoms) == expected


def test_a_tpr_keeps_its_own_units(tpr_path):
    tpr = quadrille.Tpr(tpr_path)
    atoms = Atoms("OH2" * 216, 10 * tpr.positions, cell=10 * tpr.box, pbc=True)
    expected = quadrille.Calculator(tpr).compute_energies(tpr.positions, tpr.box).total
    energy = Quadrille(tpr).get_potential_energy(atoms)
    assert energy * 96.48533 == pytest.approx(expected, rel=1e-6)


def test_what_cant_be_done_is_refused():
    atoms = salt()
    with pytest.raises(quadrille.ArgumentError, match="exclusions"):
        Quadrille(quadrille.System(exclusions=[[0, 2]])).get_potential_energy(atoms)
    with pytest.raises(quadrille.ArgumentError, match="sigmas"):
        Quadrille(ions(salt(2))).get_potential_energy(atoms)
    with pytest.raises(quadrille.ArgumentError, match="cutoff"):
        Quadrille(cutoff=0).get_potential_energy(atoms)
    with pytest.raises(quadrille.ArgumentError, match="lj_cutoff"):
        Quadrille(lj_cutoff=np.inf).get_potential_energy(atoms)
    with pytest.raises(quadrille.ArgumentError, match="flat"):
        Quadrille().get_potential_energy(Atoms("Ar", pbc=True))
    atoms.pbc = (False, True, False)
    with pytest.raises(quadrille.UnsupportedError, match="periodic"):
        Quadrille().get_potential_energy(atoms)


@pytest.mark.parametrize("open_axis", [0, 2])
def test_pme_takes_a_slab_and_gives_potentials(open_axis):
    atoms = disordered(salt(cubic=True))
    atoms.pbc = np.arange(3) != open_axis
    atoms.calc = Quadrille(pme_tolerance=1e-5)
    charges, box = atoms.get_initial_charges(), atoms.cell * atoms.pbc[:, None]
    expected = quadrille.Batch().compute(atoms.positions / 10, [box / 10], charges, [8])
    energy, volts = atoms.get_potential_energy(), atoms.calc.get_potentials()
    assert energy * 96.48533 == pytest.approx(expected.energies[0], rel=1e-4)
    assert volts * 96.48533 == pytest.approx(expected.potentials, rel=1e-3)


def test_the_further_terms_are_converted():
    atoms = disordered(salt(cubic=True))

    def arguments(nm, kj):
        pair = {"pair_sigmas": 0.25 * nm, "pair_epsilons": 2 * kj, "lj_scales": 0.5}
        lj = {"sigmas": np.full(8, 0.25 * nm), "epsilons": np.full(8, 0.5 * kj)}
        charges = atoms.get_initial_charges()
        system = quadrille.System(charges=charges, scaled_pairs=[[0, 1]], **pair, **lj)
        return system, {"cutoff": 0.7 * nm, "pme_cutoff": 0.6 * nm}

    system, options = arguments(1, 1)
    plain = quadrille.Calculator(system, dispersion_correction=True, **options)
    expected = plain.compute_energies(atoms.positions / 10, atoms.cell / 10).total
    system, options = arguments(10, 1 / 96.48533)
    ours = Quadrille(system, dispersion_correction=True, **options)
    assert ours.get_potential_energy(atoms) * 96.48533 == pytest.approx(
        expected, rel=1e-6
    )
    assert ours.mesh.cutoff == pytest.approx(6)

    coarse = replace(ours.mesh, size=(8, 8, 8))
    ours.fix_mesh(coarse)
    energy = ours.get_potential_energy(atoms)
    assert energy * 96.48533 != pytest.approx(expected, rel=1e-5)
    for other in (copy.deepcopy(ours), Quadrille(**ours.todict())):
        other.results = {}
        assert other.get_potential_energy(atoms) == pytest.approx(energy, rel=1e-6)
        assert other.mesh.size == coarse.size


def energy_when_moved(atoms):
    atoms.positions[0] += 0.1
    return atoms.get_potential_energy()


@pytest.mark.parametrize("has_tpr", [False, True])
def test_a_used_calculator_can_be_copied_and_stored(has_tpr, tpr_path, tmp_path):
    atoms = disordered(salt())
    atoms.calc = Quadrille(ions(atoms), backend="cpu", **SMOOTH)
    if has_tpr:
        tpr = quadrille.Tpr(shutil.copy(tpr_path, tmp_path))
        atoms = Atoms("OH2" * 216, 10 * tpr.positions, cell=10 * tpr.box, pbc=True)
        atoms.calc = Quadrille(tpr, backend="cpu")
    energy = atoms.get_potential_energy()

    ase.io.write(tmp_path / "a.traj", atoms)
    with ase.db.connect(tmp_path / "a.db") as database:
        row = database.get(database.write(atoms))
    stored = ase.io.read(tmp_path / "a.traj").calc.parameters
    for parameters in (stored, row.calculator_parameters):
        assert parameters.get("cutoff") == (None if has_tpr else 7)
        assert Quadrille(**parameters).get_potential_energy(atoms) == pytest.approx(
            energy
        )

    (tmp_path / "topol.tpr").unlink(missing_ok=True)
    shallow = atoms.copy()
    shallow.calc = copy.copy(atoms.calc)
    copies = [shallow, copy.deepcopy(atoms), pickle.loads(pickle.dumps(atoms))]
    with multiprocessing.get_context("fork").Pool(1) as pool:
        found = pool.map_async(energy_when_moved, [atoms]).get(60)
    found += map(energy_when_moved, copies)
    assert atoms.get_potential_energy() == energy
    assert found == pytest.approx(4 * [energy_when_moved(atoms)], rel=1e-6)


def test_errors_are_in_angstrom_and_ev():
    def table(c6):
        return quadrille.System(types=[0, 1], c6=c6, c12=np.ones((2, 2)))

    for words, scale, system, options in [
        ("is 9 Å, but must be below .* of 8 Å", 1, None, {"lj_switch": 9, "cutoff": 8}),
        ("cutoff is -3 Å, but must be from 0.01 Å to 10000 Å", 1, None, {"cutoff": -3}),
        ("repeats after 0.0398808 Å", 0.01, None, {}),
        ("is 398808 Å long, but .* allows 100000 Å", 1e5, None, {}),
        ("is -2 eV, ", 1, quadrille.System(sigmas=[1, 1], epsilons=[1, -2]), {}),
        (r"has 3 eV Å\^6 for .* but 2 eV Å\^6", 1, table([[1, 2], [3, 4]]), {}),
        ("cutoff 0 Å", 1, None, {"mesh": quadrille.Mesh((8, 8, 8), 4, 0)}),
    ]:
        atoms = salt()
        atoms.set_cell(scale * atoms.cell, scale_atoms=True)
        with pytest.raises(quadrille.Error, match=words):
            Quadrille(system, **options).get_potential_energy(atoms)
