"""The gradients of quadrille.torch, against finite differences."""

import numpy as np
import pytest
import torch

import quadrille
from quadrille.torch import energy


@pytest.fixture(params=["cpu", "cuda", "cuda without waiting"])
def place(request):
    device = request.param.split()[0]
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("There is no CUDA device.")
    return device, "without" not in request.param


@pytest.fixture
def salt(place):
    """64 jostled ions with a net charge, some outside their cell, which leans and is turned."""
    device, wait = place
    rng = np.random.default_rng(3)
    turn = np.linalg.qr(rng.normal(size=(3, 3)))[0]
    box = np.array([[1.9, 0, 0], [0.3, 2, 0], [-0.2, 0.4, 2.1]]) @ turn
    sites = np.mgrid[:4, :4, :4].reshape(3, -1).T
    fractions = (
        sites / 4 + rng.uniform(-0.04, 0.04, (64, 3)) + rng.integers(-1, 2, (64, 3))
    )
    charges = (-1.0) ** sites.sum(axis=1) + rng.uniform(0, 0.2, 64)
    system = quadrille.System(
        sigmas=np.full(64, 0.33),
        epsilons=np.full(64, 0.5),
        exclusions=[[0, 1], [2, 40]],
    )
    calculator = quadrille.Calculator(
        system,
        cutoff=0.85,
        pme_tolerance=1e-6,
        lj_modifier="force-switch",
        lj_switch=0.6,
        backend=device,
    )
    arguments = [
        torch.tensor(values, device=device, requires_grad=True)
        for values in (fractions @ box, box, charges)
    ]
    yield lambda *given: energy(calculator, *given, wait=wait), arguments
    calculator.check()


def assert_slopes_match(function, arguments, steps, tolerance):
    slopes = torch.autograd.grad(function(*arguments), arguments)
    generator = torch.Generator().manual_seed(4)
    for n, (slope, step) in enumerate(zip(slopes, steps)):
        for _ in range(3):
            direction = torch.randn(slope.shape, generator=generator).to(slope)
            values = []
            for multiple in (-2, -1, 1, 2):
                moved = list(arguments)
                moved[n] = arguments[n] + multiple * step * direction
                values.append(function(*moved).item())
            difference = np.dot(values, [1, -8, 8, -1]) / (12 * step)
            error = abs((slope * direction).sum().item() - difference)
            assert error < tolerance * slope.norm().item()


def test_gradients_by_positions_cell_and_charges(salt):
    function, arguments = salt
    assert_slopes_match(
        lambda *given: -3 * function(*given), arguments, (2e-3, 2e-3, 0.05), 1e-3
    )


def test_a_loss_with_forces_can_be_trained(salt):
    function, arguments = salt

    def loss(x, box, q):
        total = function(x, box, q)
        slopes = torch.autograd.grad(total, (x, box, q), create_graph=True)
        return total + sum((slope**2).sum() for slope in slopes) / 1000

    assert_slopes_match(loss, arguments, (1e-3, 1e-3, 0.02), 1e-2)
    with pytest.raises(quadrille.UnsupportedError, match="third"):
        torch.autograd.grad(loss(*arguments), arguments, create_graph=True)


def test_it_is_the_calculators_energy(water, place):
    device, wait = place
    calculator = water.calculator(backend=device)
    energies, forces = calculator.compute(water.positions, water.box)
    x = torch.tensor(water.positions.T.copy(), dtype=torch.float32, device=device)
    x.requires_grad_()
    for _ in range(3):
        x.grad = None
        total = energy(calculator, x.T, water.box, wait=wait)
        total.backward()
        assert total.shape == () and total.dtype == x.dtype and total.device == x.device
        assert total.item() == pytest.approx(energies.total, rel=1e-5)
        assert np.abs(x.grad.T.cpu().numpy() + forces).max() < 0.1


def test_bad_tensors_are_named(water):
    given = {"positions": torch.tensor(water.positions), "box": water.box}
    for name, bad in [
        ("positions", water.positions),
        ("positions", given["positions"][1:]),
        ("positions", given["positions"].half()),
        ("box", torch.ones(3)),
        ("charges", torch.ones(648, 1)),
    ]:
        with pytest.raises(quadrille.ArgumentError, match=name):
            energy(water.calculator(), **{**given, name: bad})
