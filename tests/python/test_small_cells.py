"""Cells that are too small for the cut-off."""

import copy
import pickle
from dataclasses import replace

import numpy as np
import pytest

import quadrille

BOX = np.array([[0.5, 0.05, 0], [-0.7, 0.5, 0.1], [0.1, 0, -0.62]])
PAIRS = {"exclusions": [[0, 1], [2, 1], [4, 5]], "scaled_pairs": [[3, 0]]}
COLUMNS = {
    "charges": [0.5, -0.4, 0.3, -0.6, 0.8, -0.4],
    "sigmas": np.linspace(0.1, 0.15, 6),
    "epsilons": np.full(6, 0.4),
}
SYSTEM = quadrille.System(**COLUMNS, **PAIRS, coulomb_scales=0.5, lj_scales=0.3)
# Each pair is nearest as it stands here.
WHOLE = 0.01 * np.array(
    [[0, 0, 0], [12, 2, 0], [14, 13, 3], [2, 9, 15], [20, 0, 33], [30, 6, 36]]
)


def error(found, expected):
    return np.linalg.norm(found - expected) / np.linalg.norm(expected)


def by_hand(box, copies, charges, **options):
    """The energies, the forces and the potentials of one cell, from a large box."""
    shifts = np.indices(copies).reshape(3, -1).T @ box
    count, firsts = len(shifts), 6 * np.arange(len(shifts))[:, None, None]
    pairs = {name: (firsts + p).reshape(-1, 2) for name, p in PAIRS.items()}
    columns = {name: np.tile(values, count) for name, values in COLUMNS.items()}
    calculator = quadrille.Calculator(replace(SYSTEM, **pairs, **columns), **options)
    potentials = np.empty(6 * count)
    energies, forces = calculator.compute(
        (shifts[:, None] + WHOLE).reshape(-1, 3),
        box * np.array(copies)[:, None],
        charges=np.tile(charges, count),
        potentials=potentials,
    )
    terms = {name: value / count for name, value in vars(energies).items()}
    return terms, forces[:6], potentials[:6]


@pytest.mark.parametrize(
    "options",
    [{"pme_tolerance": 1e-6}, {"coulomb": "reaction-field"}]
    + [{"pme_tolerance": 1e-6, "periodic_axes": 2, "reproducible": True}],
)
def test_a_box_may_cross_the_limit_and_atoms_may_jump(options, backend):
    options = {"cutoff": 0.7, **options}
    axes, rng = options.get("periodic_axes", 3), np.random.default_rng(1)
    calculator = quadrille.Calculator(SYSTEM, backend=backend, **options)
    charges, thin = np.array(COLUMNS["charges"]), BOX * [[4], [1], [4]]
    for n, box in enumerate([BOX, 4 * BOX, BOX, BOX, thin, 4 * BOX]):
        given = {}
        if n == 2:
            given["charges"] = rng.normal(size=6)
        if n == 4:
            calculator.set_charges(charges := -1.5 * charges)
        copies = (5, 5, 3 if axes == 3 else 1)
        terms, forces, potentials = by_hand(
            box, copies, given.get("charges", charges), **options
        )
        order = rng.permutation(6) if n == 3 else np.arange(6)
        if n == 3:
            given["numbers"] = order
        x = WHOLE + rng.integers(-2, 3, (6, axes)) @ box[:axes]
        found = np.empty(6)
        energies, ours = calculator.compute(x[order], box, potentials=found, **given)
        assert error(ours, forces[order]) < 1e-4
        assert error(found, potentials[order]) < 1e-4
        assert error(energies.virial, terms["virial"]) < 1e-3
        for name in ("total", "lj", "coulomb", "lj_14", "coulomb_14"):
            assert getattr(energies, name) == pytest.approx(terms[name], abs=5e-3)
        assert calculator.atom_count == 6


def test_an_exclusion_moves_to_whichever_image_is_nearest():
    system = quadrille.System(charges=[1, -1], exclusions=[[0, 1]])
    calculator, batch = (
        quadrille.Calculator(system, pme_tolerance=1e-6),
        quadrille.Batch(),
    )
    images = (np.indices((7, 7, 7)).reshape(3, -1).T - 3) @ BOX
    for fractions in np.random.default_rng(2).uniform(0.2, 0.8, (6, 3)):
        x = np.array([[0, 0, 0], fractions @ BOX])
        expected = batch.compute(x, [BOX], [1, -1], [2]).energies[0]
        expected += 138.935457644 / np.linalg.norm(x[1] + images, axis=1).min()
        found = calculator.compute_energies(x, BOX).total
        assert found == pytest.approx(expected, abs=0.02)


def test_a_charged_slab_agrees_with_a_batch():
    charges, box = COLUMNS["charges"], BOX * [[1], [1], [0]]
    expected = quadrille.Batch().compute(WHOLE, [box], charges, [6])
    system = quadrille.System(charges=charges)
    calculator = quadrille.Calculator(system, periodic_axes=2, pme_tolerance=1e-5)
    assert error(calculator.compute_potentials(WHOLE, box), expected.potentials) < 1e-4


def test_wrapping_an_atom_costs_no_search():
    calculator = quadrille.Calculator(SYSTEM, cutoff=0.7)
    for shift in range(3):
        calculator.compute(WHOLE + np.eye(6, 3, -shift) @ BOX, BOX)
    assert calculator.search_count == 1


def test_tensors_get_the_results_of_one_cell(backend):
    torch = pytest.importorskip("torch")
    from quadrille.torch import energy

    calculator = quadrille.Calculator(SYSTEM, cutoff=0.7, backend=backend)
    energies, forces = calculator.compute(WHOLE, BOX)
    x, q = (
        torch.tensor(a, dtype=torch.float32, device=backend, requires_grad=True)
        for a in (WHOLE, COLUMNS["charges"])
    )
    energy(calculator, 4 * x, 4 * BOX, q, wait=False)
    energy(calculator, 1.1 * x, 1.1 * BOX, q, wait=False)
    late = x
    if backend == "cuda":  # The positions come after much else on the caller's stream.
        ballast = torch.zeros(4096, 4096, device=backend)
        for _ in range(20):
            ballast = ballast @ ballast
        late = x + ballast[0, 0]
    total = energy(calculator, late, BOX, q, wait=False)
    total.backward()
    assert total.item() == pytest.approx(energies.total, rel=1e-4)
    assert error(-x.grad.cpu().numpy(), forces) < 1e-3
    assert (q @ q.grad).item() / 2 == pytest.approx(energies.coulomb, rel=1e-4)


def test_a_tpr_keeps_its_potential(gromacs):
    tpr, _ = gromacs("water", "coulombtype = pme", "fourierspacing = 0.06")
    x, box = tpr.positions, tpr.box
    calculator = quadrille.Calculator(tpr)
    assert calculator.compute_energies(x, box) and calculator.mesh.copies == (1, 1, 1)
    # Flattened, it is too thin.
    squeeze = np.diag([1.1, 1.1, 0.8])
    x, box = x @ squeeze, box @ squeeze
    found = calculator.compute_energies(x, box).coulomb
    assert calculator.mesh.copies == (1, 1, 2)
    pairs = np.arange(0, len(x), 3)[:, None, None] + [[0, 1], [0, 2], [1, 2]]
    system = quadrille.System(charges=tpr.charges, exclusions=pairs.reshape(-1, 2))
    expected = quadrille.Calculator(system, cutoff=0.7).compute_energies(x, box).coulomb
    assert found == pytest.approx(expected, rel=1e-4)


def test_a_fixed_mesh_keeps_its_copies_and_outlasts_a_pickle():
    calculator = quadrille.Calculator(SYSTEM, cutoff=0.7, reproducible=True)
    calculator.set_charges(np.arange(6) - 2.5)
    calculator.compute(WHOLE, BOX)
    calculator.fix_mesh()
    mesh, expected = calculator.mesh, calculator.compute_energies(WHOLE, 3 * BOX).total
    assert mesh.copies == (3, 3, 3) and calculator.mesh == mesh
    for other in (pickle.loads(pickle.dumps(calculator)), copy.deepcopy(calculator)):
        assert other.compute_energies(WHOLE, 3 * BOX).total == expected
        with pytest.raises(quadrille.ArgumentError, match="Release the mesh"):
            other.compute(WHOLE, 0.8 * BOX)
        other.release_mesh()
        other.compute(WHOLE, 3 * BOX)
        assert other.mesh.copies == (1, 1, 1)


def test_errors_speak_of_the_callers_cell():
    calculator = quadrille.Calculator(SYSTEM)
    for scale in (1e-2, 1e-30):
        with pytest.raises(quadrille.UnsupportedError, match="copies of its 6 atoms"):
            calculator.compute(scale * WHOLE, scale * BOX)
    x = WHOLE.copy()
    x[4] = x[2] + BOX[0] + 1e-6
    with pytest.raises(quadrille.NumericalError, match="atom [24] "):
        calculator.compute(x, BOX)
    with pytest.raises(quadrille.ArgumentError, match=r"charges\[5\]"):
        calculator.compute(WHOLE, BOX, charges=[0, 0, 0, 0, 0, np.nan])
    with pytest.raises(quadrille.ArgumentError, match="for 5 atoms.* has 6"):
        calculator.compute(WHOLE[:5], BOX)
    assert np.isfinite(calculator.compute_energies(WHOLE, BOX).total)
