"""Many small structures in one call."""

import itertools
import pickle
from math import erfc

import numpy as np
import pytest
import torch

import quadrille
from quadrille.torch import energies

COULOMB = 138.935457644
FCC = 0.5 * (1 - np.eye(3))


def structure(rng, count, periodic_axes=3, stretch=(1, 1, 1)):
    """Charges of any sum, in any image, in an oblique cell of any orientation."""
    shape = (np.eye(3) + rng.normal(0, 0.15, (3, 3))) * np.array(stretch)[:, None]
    box = 0.25 * np.cbrt(count) * shape @ np.linalg.qr(rng.normal(size=(3, 3)))[0]
    side = int(np.ceil(np.cbrt(count)))
    sites = rng.permutation(list(itertools.product(range(side), repeat=3)))[:count]
    positions = (sites + rng.uniform(0, 0.6, (count, 3))) / side @ box
    box[periodic_axes:] = 0
    positions += rng.integers(-3, 4, (count, 3)) @ box
    return positions, box, rng.normal(0, 0.6, count)


def joined(structures):
    positions, boxes, charges = zip(*structures)
    counts = [len(q) for q in charges]
    return np.concatenate(positions), np.array(boxes), np.concatenate(charges), counts


def mixture(seed=1):
    rng = np.random.default_rng(seed)
    kinds = [(1, 3), (5, 0), (70, 3), (9, 2), (2, 3), (40, 2), (1, 0), (300, 3)]
    thin = [structure(rng, 12, 3, s) for s in [(0.2, 1, 9), (4, 4, 0.1)]]
    return [structure(rng, *kind) for kind in kinds] + thin


def ewald(positions, box, charges):
    """The energy, the forces and dE/dq of a crystal, converged in double precision."""
    volume, dual = abs(np.linalg.det(box)), np.linalg.inv(box).T
    beta, depth = 4.5 / np.cbrt(volume), 5

    def lattice(basis, highest):
        ranges = [range(-n, n + 1) for n in np.ceil(highest).astype(int)]
        return np.array(list(itertools.product(*ranges))) @ basis

    d = positions[:, None] - positions
    d -= np.rint(d @ dual.T) @ box
    d = d[:, :, None] + lattice(box, depth / beta * np.linalg.norm(dual, axis=1))
    r = np.linalg.norm(d, axis=3)
    near = (r > 0) & (r < depth / beta)
    i, j, _ = np.nonzero(near)
    d, r = d[near], r[near]
    term = charges[j] * np.vectorize(erfc, otypes=[float])(beta * r) / r
    slope = term + charges[j] * 2 * beta / np.pi**0.5 * np.exp(-((beta * r) ** 2))
    potentials, fields = np.zeros(len(charges)), np.zeros_like(positions)
    np.add.at(potentials, i, term)
    np.add.at(fields, i, (slope / r**2)[:, None] * d)

    k = lattice(2 * np.pi * dual, depth * beta / np.pi * np.linalg.norm(box, axis=1))
    k = k[k.any(axis=1)]
    k2, phases = (k**2).sum(axis=1), np.exp(1j * positions @ k.T)
    weights = 4 * np.pi / volume * np.exp(-k2 / (4 * beta**2)) / k2
    waves = phases * (charges @ phases).conj() * weights
    potentials += waves.real.sum(axis=1) - 2 * beta / np.pi**0.5 * charges
    potentials -= np.pi * charges.sum() / (volume * beta**2)
    forces = charges[:, None] * (fields + waves.imag @ k)
    return COULOMB * charges @ potentials / 2, COULOMB * forces, COULOMB * potentials


def error(found, expected):
    return np.linalg.norm(found - expected) / np.linalg.norm(expected)


@pytest.fixture(scope="module")
def batch():
    return quadrille.Batch(pme_tolerance=1e-6)


def test_madelung_constants(batch):
    """Each has neighbours at the distance 1, but the single charge in its background."""
    square = np.array([[1, 1, 0], [0, 0, 0], [1, -1, 0]])
    crystals = {
        1.747564594633: ([[0, 0, 0], [1, 0, 0]], 2 * FCC, [1, -1]),
        1.762674773071: ([[0, 0, 0], [3**-0.5] * 3], 2 / 3**0.5 * np.eye(3), [1, -1]),
        1.638055053389: ([[0, 0, 0], [3**-0.5] * 3], 4 / 3**0.5 * FCC, [1, -1]),
        2.837297479481 / 2: ([[5, 6, 7]], np.eye(3), [1]),
        1.615542626713: ([[0, 0, 0], [1, 0, 0]], square, [1, -1]),
        1.0: ([[0, 0, 0], [0, 1, 0]], np.zeros((3, 3)), [1, -1]),
    }
    positions, boxes, charges, counts = joined(crystals.values())
    for scale in (0.002, 0.28, 500):
        results = batch.compute(scale * positions, scale * boxes, charges, counts)
        constants = -results.energies * scale / COULOMB
        assert constants == pytest.approx(list(crystals), rel=2e-6)
        traces = np.trace(results.virials, axis1=1, axis2=2)
        assert -2 * traces == pytest.approx(results.energies, rel=1e-5)


def test_the_tolerance_holds_for_any_cell():
    crystals = [s for s in mixture() if s[1].any(axis=1).all() and 1 < len(s[2]) < 99]
    expected = [ewald(*crystal) for crystal in crystals]
    for tolerance in (1e-2, 1e-4, 1e-5):
        batch = quadrille.Batch(pme_tolerance=tolerance, epsilon_r=2)
        for crystal, (energy, forces, potentials) in zip(crystals, expected):
            results = batch.compute(*joined([crystal]))
            assert error(2 * results.forces, forces) < tolerance
            assert error(2 * results.potentials, potentials) < tolerance
            assert 2 * results.energies[0] == pytest.approx(energy, rel=tolerance)


def test_a_charged_cell_agrees_with_the_calculator(batch):
    positions, box, charges = structure(np.random.default_rng(2), 300)
    charges += 0.05
    system = quadrille.System(charges=charges)
    calculator = quadrille.Calculator(system, cutoff=0.6, pme_tolerance=1e-5)
    energies, forces = calculator.compute(positions, box)
    results = batch.compute(positions, [box], charges, [300])
    assert results.energies[0] == pytest.approx(energies.total, rel=2e-5)
    assert error(results.forces, forces) < 2e-5
    assert error(results.virials[0], energies.virial) < 1e-4


def test_a_slab_is_a_crystal_with_vacuum_less_its_dipole(batch):
    positions, box, charges = structure(np.random.default_rng(3), 20, 2, (1, 1, 3))
    charges -= charges.mean()
    results = batch.compute(positions, [box], charges, [20])
    normal = np.cross(box[0], box[1])
    area = np.linalg.norm(normal)
    box[2] = 6 * normal / area
    dipole = charges @ positions @ normal / area
    expected = ewald(positions, box, charges)[0]
    expected += COULOMB * 2 * np.pi * dipole**2 / (6 * area)
    assert results.energies[0] == pytest.approx(expected, rel=1e-5)


def test_forces_potentials_and_virials_are_slopes_of_the_energy(batch):
    positions, boxes, charges, counts = joined(mixture()[:8])
    results = batch.compute(positions, boxes, charges, counts)
    rng, owners = np.random.default_rng(4), np.repeat(range(len(counts)), counts)

    def agrees(terms, owners, step, move=0, charge=0, strain=0):
        energies = []
        for h in step * np.array([-2, -1, 1, 2]):
            matrix = np.eye(3) + h * strain
            x, q = (positions + h * move) @ matrix, charges + h * charge
            energies.append(batch.compute(x, boxes @ matrix, q, counts).energies)
        slopes = np.dot([1, -8, 8, -1], energies) / (12 * step)
        sizes = np.sqrt(np.bincount(owners, terms**2)) + 10
        return (abs(slopes - np.bincount(owners, terms)) < 1e-3 * sizes).all()

    move, charge = rng.normal(size=positions.shape), rng.normal(size=charges.shape)
    assert agrees(-(results.forces * move).sum(axis=1), owners, 2e-3, move=move)
    assert agrees(results.potentials * charge, owners, 0.1, charge=charge)
    for strain in rng.normal(size=(2, 3, 3)):
        terms = 2 * (results.virials * strain).ravel()
        assert agrees(terms, np.repeat(range(len(counts)), 9), 0.01, strain=strain)


def test_a_structures_bits_are_its_own(batch):
    empty = (np.zeros((0, 3)), np.eye(3), np.zeros(0))
    structures = [empty, *mixture(), empty, empty, *mixture(2)[:3], empty]
    together = batch.compute(*joined(structures))
    apart = [batch.compute(*joined([s])) for s in structures]
    for name, values in vars(together).items():
        assert np.array_equal(values, np.concatenate([vars(r)[name] for r in apart]))
    assert together.energies[0] == 0
    assert batch.compute([], None, [], []).energies.shape == (0,)


def test_faults_name_the_structure_and_the_atom(batch):
    def refused(error, words, change):
        positions, boxes, charges, counts = joined(mixture()[:4])
        change(positions, boxes, charges)
        with pytest.raises(error, match=words):
            batch.compute(positions, boxes, charges, counts)

    def put(which, index, value):
        return lambda *arrays: arrays[which].__setitem__(index, value(*arrays))

    atom = "atom 3 of structure 2 "
    image = put(0, 20, lambda x, boxes, q: x[9] + boxes[2, 1])
    refused(quadrille.NumericalError, atom, image)
    bad = quadrille.ArgumentError
    refused(bad, f"positions.*{atom}", put(0, 9, lambda *_: np.nan))
    refused(bad, "positions.*atom 0 of structure 2", put(0, 6, lambda *_: np.inf))
    refused(bad, f"charges.*{atom}", put(2, 9, lambda *_: np.inf))
    refused(bad, "flat cell for structure 2", put(1, (2, 0), lambda x, b, q: b[2, 1]))
    refused(bad, "structure 3.*not finite", put(1, (3, 0, 0), lambda *_: np.nan))
    unsupported = quadrille.UnsupportedError
    refused(unsupported, "structure 3.*wires", put(1, (3, 0), lambda *_: 0))
    refused(unsupported, "too thin", put(1, 0, lambda *_: np.diag([1e-3, 9e3, 9e3])))
    with pytest.raises(bad, match="positions"):
        batch.compute(np.eye(3), None, [1, 1, 1], [1, 1])
    with pytest.raises(TypeError, match="only Ewald's sum.*lj_cutoff"):
        quadrille.Batch(lj_cutoff=1)
    # Padding without charge may lie in one place.
    padded = batch.compute([[1, 0, 0], [0, 0, 0], [0, 0, 0]], None, [1, 0, 0], [3])
    assert padded.potentials == pytest.approx([0, COULOMB, COULOMB])


def test_a_batch_can_be_pickled():
    batch, arguments = quadrille.Batch(epsilon_r=3), joined(mixture()[:2])
    copy = pickle.loads(pickle.dumps(batch))
    assert all(copy.compute(*arguments).energies == batch.compute(*arguments).energies)


@pytest.mark.parametrize("wait", [True, False])
def test_autograd_gives_two_derivatives(backend, wait):
    batch = quadrille.Batch(pme_tolerance=1e-6, backend=backend)
    *arrays, counts = joined(mixture()[n] for n in (0, 1, 3, 4, 8))
    arguments = [torch.tensor(a, device=backend, requires_grad=True) for a in arrays]
    weights = torch.tensor([0.5, 1, -2, 1.5, 0.3], device=backend)
    rng = np.random.default_rng(5)
    aims = [torch.tensor(rng.normal(size=a.shape), device=backend) for a in arrays]

    def total(*given):
        return (weights * energies(batch, *given, counts, wait=wait)).sum()

    def loss(*given):
        slopes = torch.autograd.grad(total(*given), given, create_graph=True)
        return sum((slope * aim).sum() for slope, aim in zip(slopes, aims))

    for function, tolerance in [(total, 1e-3), (loss, 1e-2)]:
        slopes = torch.autograd.grad(function(*arguments), arguments)
        for n, step in enumerate([5e-4, 2e-4, 0.1]):
            direction = torch.tensor(rng.normal(size=arrays[n].shape), device=backend)
            direction *= arguments[n] != 0  # which keeps the open axes open
            values = []
            for multiple in (-2, -1, 1, 2):
                moved = list(arguments)
                moved[n] = arguments[n] + multiple * step * direction
                values.append(function(*moved).item())
            expected = np.dot(values, [1, -8, 8, -1]) / (12 * step)
            found = (slopes[n] * direction).sum().item()
            assert abs(found - expected) < tolerance * slopes[n].norm().item()
    batch.check()


@pytest.mark.parametrize("library", ["torch", "cupy"])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_tensors_stay_on_the_gpu(library, dtype):
    if not torch.cuda.is_available():
        pytest.skip("There is no CUDA device.")
    module = pytest.importorskip(library)

    def on_gpu(array):
        return module.from_dlpack(torch.tensor(array.astype(dtype), device="cuda"))

    def on_host(tensor):
        return torch.from_dlpack(tensor).cpu().numpy()

    x, boxes, q, counts = joined(mixture())
    expected = quadrille.Batch(backend="cpu").compute(x.astype(dtype), boxes, q, counts)
    batch = quadrille.Batch(backend="cuda")
    good, bad, charges = on_gpu(x), on_gpu(np.where(x == x[9], x[20], x)), on_gpu(q)
    calls = [batch.compute(good, boxes, charges, counts, wait=n < 1) for n in range(80)]
    batch.check()
    for name, values in vars(expected).items():
        first, last = (vars(calls[n])[name] for n in (0, -1))
        assert type(first) is type(good) and error(on_host(first), values) < 1e-5
        assert np.array_equal(on_host(first), on_host(last))

    spoilt = batch.compute(bad, boxes, charges, counts, wait=False)
    assert np.flatnonzero(np.isnan(on_host(spoilt.energies))).tolist() == [2]
    assert np.isnan(on_host(spoilt.forces)).sum() == 3 * counts[2]
    with pytest.raises(quadrille.NumericalError, match="atom 3 of structure 2 "):
        batch.check()
    with pytest.raises(quadrille.NumericalError, match="atom 3 of structure 2 "):
        batch.compute(bad, boxes, charges, counts)
    assert error(batch.compute(x, boxes, q, counts).forces, expected.forces) < 1e-4
