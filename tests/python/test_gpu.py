"""Tensors of PyTorch, CuPy and JAX on a CUDA device. They are skipped without one."""

import numpy as np
import pytest

import quadrille


class Torch:
    def __init__(self):
        self.module = torch = pytest.importorskip("torch")
        self.to_gpu = lambda array: torch.tensor(array, device="cuda")
        self.to_host = lambda tensor: tensor.cpu().numpy()
        self.side_stream = lambda: torch.cuda.stream(torch.cuda.Stream())


class CuPy:
    def __init__(self):
        self.module = cupy = pytest.importorskip("cupy")
        self.to_gpu, self.to_host = cupy.asarray, cupy.asnumpy
        self.side_stream = lambda: cupy.cuda.Stream(non_blocking=True)


@pytest.fixture
def calculator(water):
    if not any(d.usable and d.backend == "cuda" for d in quadrille.list_devices()):
        pytest.skip("There is no CUDA device.")
    return water.calculator(backend="cuda", device=0)


@pytest.fixture(params=[Torch, CuPy])
def library(request, calculator):
    return request.param()


def assert_like_the_cpus(forces, water):
    expected = water.calculator(backend="cpu").compute_forces(
        water.positions, water.box
    )
    assert np.linalg.norm(forces - expected) < 1e-4 * np.linalg.norm(expected)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_forces_stay_on_the_gpu(water, calculator, library, dtype):
    x = library.to_gpu(water.positions.astype(dtype))
    energies, forces = calculator.compute(x, water.box)
    assert type(forces) is type(x) and forces.dtype == x.dtype
    assert_like_the_cpus(library.to_host(forces), water)
    assert np.array_equal(library.to_host(x), water.positions.astype(dtype))
    on_host = calculator.compute_energies(water.positions, water.box)
    assert energies.total == pytest.approx(on_host.total, rel=1e-5)
    assert calculator.compute_energies(x, water.box).total == pytest.approx(
        energies.total
    )

    # Into the middle of a larger tensor.
    padded = library.to_gpu(np.zeros((650, 3), dtype))
    out = padded[1:-1]
    assert calculator.compute_forces(x, water.box, out=out) is out
    assert_like_the_cpus(library.to_host(padded)[1:-1], water)
    assert not library.to_host(padded)[[0, -1]].any()


def test_libraries_mix(water, calculator):
    for one, other in [(Torch(), CuPy()), (CuPy(), Torch())]:
        x = one.to_gpu(water.positions)
        forces = other.module.from_dlpack(calculator.compute_forces(x, water.box))
        assert_like_the_cpus(other.to_host(forces), water)
        out = other.to_gpu(np.zeros_like(water.positions))
        calculator.compute_forces(x, water.box, out=out)
        assert_like_the_cpus(other.to_host(out), water)


def test_jax_gets_arrays_of_its_own(water, calculator):
    jnp = pytest.importorskip("jax.numpy")
    x = jnp.asarray(water.positions)
    forces = calculator.compute_forces(x, water.box)
    assert type(forces) is type(x)
    assert_like_the_cpus(np.asarray(forces), water)


def test_a_call_follows_the_work_on_the_callers_stream(water, calculator, library):
    right = library.to_gpu(water.positions)
    x = library.to_gpu(np.full_like(water.positions, np.nan))
    ballast = library.to_gpu(np.zeros((4096, 4096)))
    calculator.compute_forces(right, water.box)
    with library.side_stream():
        # The first time round, allocations make the host wait.
        for source in (x * 1, right):
            for _ in range(20):
                ballast = ballast @ ballast
            x[...] = source
        forces = library.to_host(calculator.compute_forces(x, water.box))
    assert_like_the_cpus(forces, water)


def test_bad_tensors_are_named(water, calculator, library):
    x = library.to_gpu(water.positions)
    for name, tensor in [
        ("positions", library.to_gpu(water.positions.T.copy()).T),
        ("positions", library.to_gpu(water.positions.astype(np.float16))),
        ("positions", library.to_gpu(water.positions.astype(np.int32))),
        ("positions", x[:-1]),
        ("box", library.to_gpu(water.box)),
        ("out", x),
        ("out", library.to_gpu(water.positions.astype(np.float32))),
        ("out", library.to_gpu(water.positions[:-1])),
        ("out", water.positions.copy()),
    ]:
        with pytest.raises(quadrille.ArgumentError, match=rf"\b{name}\b"):
            calculator.compute(**{"positions": x, "box": water.box, name: tensor})
    with pytest.raises(quadrille.ArgumentError, match="positions"):
        water.calculator(backend="cpu").compute(x, water.box)


def test_torchs_other_tensors(water, calculator):
    torch = Torch().module
    x = torch.tensor(water.positions)
    for on_host in (x, x.pin_memory()):
        out = torch.zeros_like(on_host, pin_memory=on_host.is_pinned())
        calculator.compute_forces(on_host, water.box, out=out)
        assert_like_the_cpus(out.numpy(), water)
    with pytest.raises(quadrille.ArgumentError, match="positions.*detach"):
        calculator.compute(x.cuda().requires_grad_(), water.box)


def test_charges_and_potentials_stay_on_the_gpu(water, calculator, library):
    on_cpu, own = water.calculator(backend="cpu"), water.system.charges
    x = library.to_gpu(water.positions)
    for wait in (True, True, False, False):
        for charges in (own / 100, own, 2 * own[::-1]):
            expected = on_cpu.compute_potentials(
                water.positions, water.box, charges=charges
            )
            found = calculator.compute_potentials(
                x, water.box, charges=library.to_gpu(charges), wait=wait
            )
            assert type(found) is type(x)
            # A call that does not wait keeps room for charges of 4 e, however small they are.
            size = max(np.abs(expected).max(), 0 if wait else 100)
            assert np.abs(library.to_host(found) - expected).max() < 3e-4 * size
    calculator.check()


def test_a_call_need_not_wait_for_its_stream(water, calculator):
    library = Torch()
    torch, right = library.module, library.to_gpu(water.positions)
    x, out, ballast = right * 1, right * 0, library.to_gpu(np.zeros((8192, 8192)))
    with library.side_stream():
        # At first, allocations and the loading of kernels make the host wait.
        for _ in range(3):
            torch.cuda.synchronize()
            x *= np.nan
            for _ in range(20):
                ballast @ ballast
            earlier_work = torch.cuda.current_stream().record_event()
            x[...] = right
            calculator.compute_forces(x, water.box, out=out.zero_(), wait=False)
            has_waited = earlier_work.query()
            assert_like_the_cpus(library.to_host(out * 1), water)
    assert not has_waited


@pytest.mark.parametrize("coulomb", ["pme", "reaction-field"])
def test_lists_renew_themselves_as_atoms_drift_and_jump(water, calculator, coulomb):
    library, rng = Torch(), np.random.default_rng(5)
    copies = np.mgrid[:3, :3, :3].reshape(3, -1).T @ water.box
    start = (copies[:, None] + water.positions).reshape(-1, 3)
    system = quadrille.System(charges=np.tile(water.system.charges, 27))
    eager, patient = (
        quadrille.Calculator(system, coulomb=coulomb, backend="cuda") for _ in range(2)
    )
    x, frames, velocities = start, [], rng.normal(0, 0.004, start.shape)
    for step in range(1100):
        x = (
            rng.permutation(start) + 3
            if step % 100 == 70
            else x + velocities * (step % 100 < 5) + 0.01
        )
        scale = 1 + 0.04 * np.sin(step / 100)
        box, moved = 3 * scale * water.box, library.to_gpu(scale * x)
        forces = eager.compute_forces(moved, box, wait=False)
        if step % 7 == 0:
            frames.append((moved, box, forces))
    eager.check()
    assert 30 < eager.search_count < 400
    for moved, box, forces in frames:
        expected = patient.compute_forces(moved, box)
        assert (forces - expected).norm() < 2e-4 * expected.norm()


@pytest.mark.parametrize("fault", ["position", "overlap", "charge", "crowd"])
def test_a_fault_surfaces_later_and_leaves_no_numbers(water, calculator, fault):
    library = Torch()
    calculator = water.calculator(backend="cuda", pme_cutoff=0.8)
    box, charges = 4 * water.box, water.system.charges
    sparse = water.positions * 4
    positions, bad_charges = sparse.copy(), charges.copy()
    if fault == "position":
        positions[9] = np.nan
    if fault == "overlap":
        positions[9] = positions[0] + 1e-5
    if fault == "charge":
        bad_charges[9] = 1000
    if fault == "crowd":
        positions = water.positions

    def call(x, q):
        x, q = library.to_gpu(x), library.to_gpu(q)
        return library.to_host(calculator.compute_forces(x, box, charges=q, wait=False))

    good = [call(sparse, charges) for _ in range(2)][-1]
    for notice in (calculator.check, lambda: call(sparse, charges)):
        assert np.isnan(call(positions, bad_charges)).all()
        with pytest.raises(quadrille.Error, match="earlier call"):
            notice()
        assert np.abs(call(sparse, charges) - good).max() < 0.01
    if fault in ("charge", "crowd"):
        assert np.isnan(call(positions, bad_charges)).all()
        with pytest.raises(quadrille.Error, match="Repeat"):
            calculator.check()
        assert np.isfinite(call(positions, bad_charges)).all()
