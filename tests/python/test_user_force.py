"""The user's own force. Tests of GPU tensors are skipped without a CUDA device."""

import gc
import re
import runpy
import signal
import sys
import threading
import weakref
from pathlib import Path

import numpy as np
import pytest

import quadrille

EXAMPLE = Path(__file__).parents[2] / "share/examples/torch_bias.py"
ENDS = [300, 0]
NO_FORCES = np.zeros((2, 3))


@pytest.fixture
def tpr(tpr_path):
    return quadrille.Tpr(tpr_path)


@pytest.fixture
def simulation(tpr):
    return quadrille.Simulation(tpr, backend="cpu")


def spring(call):
    d = call.positions[1] - call.positions[0]
    d -= np.rint(d @ np.linalg.inv(call.box)) @ call.box
    return 500 * d @ d, [1000 * d, -1000 * d], 500 * np.outer(d, d)


def test_a_spring_adds_its_energy_and_its_virial_and_conserves_the_total(tpr):
    plain, pulled = (quadrille.Simulation(tpr, backend="cpu") for _ in range(2))
    pulled.add_force("Spring", spring, numbers=ENDS, has_virial=True)
    start = quadrille.UserCall(0, 0, pulled.positions[ENDS], tpr.box, True)
    changes = []
    for step_count in (1, 20):
        plain.advance(step_count)
        pulled.advance(step_count)
        changes.append(
            {k: v - plain.energies.get(k, 0) for k, v in pulled.energies.items()}
        )
    first, last = changes
    assert first["Spring"] == pytest.approx(spring(start)[0])
    assert first["Potential"] == pytest.approx(first["Spring"], abs=0.01)
    assert first["Spring"] - last["Spring"] > 5
    assert last["Total Energy"] == pytest.approx(first["Total Energy"], abs=0.2)


def test_the_pressure_has_the_virial_or_is_unknown(tpr):
    def pressure(*answer, **keywords):
        simulation = quadrille.Simulation(tpr, backend="cpu")
        simulation.add_force("Load", lambda call: answer, numbers=ENDS, **keywords)
        simulation.advance(1)
        return simulation.energies["Pressure"]

    low, high = (
        pressure(0, NO_FORCES, w * np.eye(3), has_virial=True) for w in (100, 0)
    )
    assert high - low == pytest.approx(16.60539 * 200 / np.linalg.det(tpr.box))
    assert np.isnan(pressure(0, NO_FORCES))


def test_calls_may_be_kept_and_need_no_unused_energy(simulation):
    calls = []

    def record(call):
        calls.append(call)
        return (1 if call.wants_energy else None), np.zeros((3, 648), np.float32).T

    simulation.add_force("Record", record)
    simulation.advance(7)
    seventh = simulation.positions
    simulation.advance(100)
    simulation.close()
    assert [call.step for call in calls] == list(range(21))
    assert [call.step for call in calls if call.wants_energy] == [0, 10, 20]
    assert calls[7].time == pytest.approx(0.007)
    assert np.array_equal(calls[7].positions, seventh)


@pytest.mark.parametrize("kind", [ZeroDivisionError, SystemExit, quadrille.DeviceError])
def test_an_exception_reaches_the_caller_as_itself(simulation, kind):
    error = kind("Mine.")

    def fail(call):
        if call.step == 13:
            raise error
        return 0, NO_FORCES

    simulation.add_force("Failing", fail, numbers=ENDS)
    simulation.advance(11)
    with pytest.raises(kind) as caught:
        simulation.advance(100)
    assert caught.value is error and caught.traceback[-1].name == "fail"
    assert (simulation.step, simulation.energy_step) == (13, 10)
    with pytest.raises(quadrille.ArgumentError, match="failed in an earlier step"):
        simulation.advance(1)
    simulation.close()


def test_ctrl_c_in_a_callback_ends_the_simulation(simulation):
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    simulation.add_force("Stopped", lambda call: signal.raise_signal(signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        simulation.advance(100)
    signal.signal(signal.SIGINT, previous)
    assert simulation.step == 0 and not simulation.finished


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (None, "returned a NoneType"),
        ((0, NO_FORCES), "has_virial=True must return (energy, forces, virial)"),
        ((NO_FORCES, 0, np.eye(3)), 'energy of "Bad" has shape (2, 3)'),
        ((None, NO_FORCES, np.eye(3)), 'energy of "Bad" holds object'),
        ((0, NO_FORCES.T, np.eye(3)), "has shape (3, 2), but needs (2, 3)"),
        ((0, NO_FORCES + 1j, np.eye(3)), 'forces of "Bad" holds complex128'),
        ((0, NO_FORCES, np.ones(9)), 'virial of "Bad" has shape (9,)'),
    ],
)
def test_a_bad_answer_is_named(simulation, answer, cause):
    simulation.add_force("Bad", lambda call: answer, numbers=ENDS, has_virial=True)
    with pytest.raises(quadrille.ArgumentError, match=re.escape(cause)):
        simulation.advance(1)


def test_a_force_that_is_not_finite_is_named(simulation):
    forces = [[0, np.inf, 0], [0, 0, 0]]
    simulation.add_force("Bad", lambda call: (0, forces), numbers=ENDS)
    with pytest.raises(quadrille.NumericalError, match="step 0, Bad gives atom 301"):
        simulation.advance(1)


def test_a_bad_argument_is_named_and_adds_nothing(simulation):
    for name, value in [
        ("name", 3),
        ("name", "a\0b"),
        ("name", "Potential"),
        ("callback", None),
        ("numbers", []),
        ("numbers", [0.5]),
        ("numbers", [648]),
        ("has_virial", "no"),
        ("cuda", 0),
    ]:
        with pytest.raises(quadrille.ArgumentError, match=rf"^{name}\b"):
            simulation.add_force(**{"name": "Bad", "callback": spring, name: value})
    with pytest.raises(quadrille.UnsupportedError, match="CUDA"):
        simulation.add_force("Bad", spring, cuda=True)
    simulation.advance(1)
    assert "Bad" not in simulation.energies


def test_a_callback_can_not_use_its_simulation_from_any_thread(simulation):
    refusals = []

    def meddle(call):
        for use in (
            simulation.close,
            lambda: simulation.advance(1),
            lambda: simulation.positions,
            lambda: simulation.add_force("More", spring, numbers=ENDS),
        ):
            with pytest.raises(quadrille.ArgumentError, match="its own callbacks"):
                use()
            refusals.append(threading.current_thread())
        return 0, NO_FORCES

    simulation.add_force("Meddling", meddle, numbers=ENDS)
    thread = threading.Thread(target=simulation.advance, args=[2])
    thread.start()
    thread.join()
    assert refusals == 8 * [thread] and simulation.step == 2


class Owner:
    """Its simulation refers back to it."""

    def __init__(self, tpr):
        self.simulation = quadrille.Simulation(tpr, backend="cpu")
        self.simulation.add_force("Own", self.force, numbers=ENDS)

    def force(self, call):
        return 0, NO_FORCES


def test_a_callback_lives_as_long_as_its_simulation_and_no_longer(tpr):
    for close in (False, True):
        simulation = Owner(tpr).simulation
        gc.collect()
        simulation.advance(2)
        alive = weakref.ref(simulation)
        if close:
            simulation.close()
        del simulation
        if not close:
            gc.collect()
        assert alive() is None


def test_the_example_conserves_energy(tpr_path, monkeypatch):
    pytest.importorskip("torch")
    monkeypatch.setattr(sys, "argv", [EXAMPLE.name, str(tpr_path)])
    example = runpy.run_path(str(EXAMPLE))
    first, last = (float(example["history"][n]) for n in (0, -1))
    plain = quadrille.Simulation(example["tpr"], backend="cpu")
    plain.advance(21)
    gain = example["terms"]["Total Energy"] - plain.energies["Total Energy"]
    assert last < first
    assert gain == pytest.approx(10 * (first - 1) ** 2, abs=0.2)


@pytest.fixture
def on_cuda(tpr):
    """Makes a simulation on the GPU, with one force."""
    if not any(d.usable and d.backend == "cuda" for d in quadrille.list_devices()):
        pytest.skip("There is no CUDA device.")

    def make(callback, **keywords):
        simulation = quadrille.Simulation(tpr, backend="cuda", reproducible=True)
        simulation.add_force("Well", callback, **keywords)
        return simulation

    return make


def well(x):
    """Its forces are exact in single precision, so every library gives the same bits."""
    return 32 * (x * x).sum(), -64 * x


def assert_like_the_hosts(simulation, on_cuda, **keywords):
    expected = on_cuda(lambda call: well(call.positions), **keywords)
    simulation.advance(21)
    expected.advance(21)
    assert np.array_equal(simulation.velocities, expected.velocities)
    assert simulation.energies["Well"] == pytest.approx(expected.energies["Well"], 1e-5)


@pytest.mark.parametrize("numbers", [None, [300, 0, 17]])
@pytest.mark.parametrize("name", ["torch", "cupy", "jax.numpy"])
def test_gpu_tensors_give_what_host_arrays_give(on_cuda, name, numbers):
    library = pytest.importorskip(name)
    simulation = on_cuda(
        lambda call: well(library.from_dlpack(call.positions)),
        numbers=numbers,
        cuda=True,
    )
    assert_like_the_hosts(simulation, on_cuda, numbers=numbers)


@pytest.mark.parametrize("is_on_the_side", [False, True])
def test_a_step_follows_the_work_on_the_callbacks_stream(on_cuda, is_on_the_side):
    torch = pytest.importorskip("torch")

    def slow_well(call):
        x = torch.from_dlpack(call.positions)
        forces = torch.full_like(x, torch.nan)
        torch.cuda._sleep(10**7)
        energy, forces[...] = well(x)
        return energy, forces

    with torch.cuda.stream(torch.cuda.Stream() if is_on_the_side else None):
        assert_like_the_hosts(on_cuda(slow_well, cuda=True), on_cuda)


def test_lent_positions_outlive_their_simulation_but_are_lent_only_once(on_cuda):
    torch = pytest.importorskip("torch")
    kept = []

    def keep(call):
        x = torch.from_dlpack(call.positions)
        kept[:] = call.positions, x, x.clone()
        return well(x)

    with on_cuda(keep, cuda=True) as simulation:
        simulation.advance(3)
    positions, view, copy = kept
    assert torch.equal(view, copy)
    with pytest.raises(BufferError, match="has returned"):
        torch.from_dlpack(positions)


def test_bad_gpu_tensors_are_named(on_cuda):
    torch = pytest.importorskip("torch")
    good = torch.zeros((2, 3), device="cuda")
    for forces, kind, cause in [
        (good.double(), quadrille.ArgumentError, "float32"),
        (good[:1], quadrille.ArgumentError, "shape"),
        (good.T.contiguous().T, quadrille.ArgumentError, "contiguous"),
        (good.clone().requires_grad_(), quadrille.ArgumentError, "detach"),
        (good.cpu(), quadrille.ArgumentError, "on the host"),
        (good / 0, quadrille.NumericalError, "not a number"),
    ]:
        simulation = on_cuda(lambda call, f=forces: (0, f), numbers=ENDS, cuda=True)
        with pytest.raises(kind, match=f"Well.*{cause}"):
            simulation.advance(5)
    with pytest.raises(quadrille.ArgumentError, match="cuda=True"):
        on_cuda(lambda call: (0, good), numbers=ENDS).advance(1)
