"""Every kind of call in a random order, on several streams, against the CPU's plain ones."""

import numpy as np
import pytest
import torch

import quadrille
from quadrille.torch import energy

pytestmark = pytest.mark.skipif(
    not torch.cuda.is_available(), reason="There is no CUDA device."
)


def relative(found, expected):
    return np.linalg.norm(found.cpu().numpy() - expected) / np.linalg.norm(expected)


@pytest.mark.parametrize("periodic_axes", [2, 3])
@pytest.mark.parametrize("side", [6, 14])
def test_no_call_depends_on_those_before(side, periodic_axes):
    random, count, is_slab = np.random.default_rng(side), side**3, periodic_axes == 2
    sites = np.mgrid[:side, :side, :side].reshape(3, -1).T
    # They lie on both sides of zero, where a slab must not be wrapped.
    start = (sites + random.uniform(0, 0.3, sites.shape)) / side - 0.5
    cell = 0.31 * side * (np.eye(3) + random.normal(0, 0.06, (3, 3)))
    own = random.normal(0, 0.5, count) * (np.arange(count) % 7 != 0)
    system = quadrille.System(
        charges=own,
        sigmas=np.full(count, 0.25),
        epsilons=np.where(np.arange(count) % 3, 0, 0.5),
        exclusions=[[0, 1], [2, count // 2]],
        scaled_pairs=[[3, 4], [5, count - 1]],
        coulomb_scales=0.8,
    )
    options = {
        "cutoff": 0.8,
        "periodic_axes": periodic_axes,
        "dispersion_correction": not is_slab,
    }
    on_gpu = quadrille.Calculator(system, backend="cuda", **options)
    on_cpu = quadrille.Calculator(system, backend="cpu", pme_tolerance=1e-5, **options)

    streams = [torch.cuda.default_stream(), torch.cuda.Stream(), torch.cuda.Stream()]
    fractions, box, results = start, cell, []
    for _ in range(120):
        fractions = fractions + random.normal(0, 0.002 / side, start.shape)
        event = random.choice(
            ["none", "shift", "shuffle", "strain", "recharge"],
            p=[0.6, 0.1, 0.1, 0.15, 0.05],
        )
        if event == "shift":
            fractions = fractions + random.normal(0, 0.3, 3) * [1, 1, not is_slab]
        if event == "shuffle":
            fractions = random.permutation(start)
        if event == "strain":
            box = cell @ (np.eye(3) + random.normal(0, 0.02, (3, 3)))
        if event == "recharge":
            on_gpu.set_charges(own := random.normal(0, 0.5, count))
        charges = random.normal(0, 0.5, count) if random.random() < 0.6 else own
        with torch.cuda.stream(streams[random.integers(3)]):
            x = torch.tensor(fractions @ box, device="cuda", requires_grad=True)
            q = (
                None
                if charges is own
                else torch.tensor(charges, device="cuda", requires_grad=True)
            )
            total = energy(on_gpu, x, box, q, wait=random.random() < 0.2)
            total.backward()
        results.append((fractions @ box, box, charges, total, x, q))
    on_gpu.check()
    torch.cuda.synchronize()

    for positions, box, charges, total, x, q in results:
        potentials = np.zeros(count)
        energies, forces = on_cpu.compute(
            positions, box, charges=charges, potentials=potentials
        )
        assert total.item() == pytest.approx(energies.total, abs=1e-3 * count)
        assert relative(-x.grad, forces) < 1e-4
        assert q is None or relative(q.grad, potentials) < 1e-4
