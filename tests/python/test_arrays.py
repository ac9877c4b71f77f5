"""What the calculator takes and gives on the host, from any thread, and what it refuses."""

import pickle
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

import quadrille


class OnlyDLPack:
    """A tensor of some other library, which claims to be on `device`."""

    def __init__(self, array, device=(1, 0)):
        self.array, self.device = array, device

    def __dlpack__(self, **keywords):
        return self.array.__dlpack__(**keywords)

    def __dlpack_device__(self):
        return self.device


def unaligned(array):
    memory = bytearray(b"\0" + array.tobytes())
    return np.frombuffer(memory, array.dtype, offset=1).reshape(array.shape)


def read_only(array):
    return np.frombuffer(array.tobytes(), array.dtype).reshape(array.shape)


WRITABLE_LAYOUTS = {
    "dense": np.copy,
    "fortran": np.asfortranarray,
    "padded": lambda a: np.pad(a, [(0, 0), (0, 1)])[:, :3],
    "reversed": lambda a: a[::-1].copy()[::-1],
    "big-endian": lambda a: a.astype(a.dtype.newbyteorder(">")),
    "little-endian": lambda a: a.view(a.dtype.newbyteorder("<")).copy(),
    "unaligned": unaligned,
    "dlpack": lambda a: OnlyDLPack(a.copy()),
}


@pytest.fixture
def exact(water):
    """Its bits depend on a call's numbers alone."""
    return water.calculator(coulomb="reaction-field", reproducible=True)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_any_layout_gives_the_same_forces(water, exact, dtype):
    x = water.positions.astype(dtype)
    expected = exact.compute_forces(x, water.box)
    assert expected.dtype == dtype and expected.shape == x.shape and expected.any()
    assert np.array_equal(exact.compute_forces(read_only(x), water.box), expected)
    for name, arrange in WRITABLE_LAYOUTS.items():
        forces = exact.compute_forces(arrange(x), water.box)
        assert forces.dtype == dtype and np.array_equal(forces, expected), name
        out = arrange(np.zeros_like(x))
        assert exact.compute_forces(x, water.box, out=out) is out
        assert np.array_equal(getattr(out, "array", out), expected), name


def test_lists_are_arrays(water, exact):
    fields = {k: np.asarray(v).tolist() for k, v in vars(water.system).items()}
    options = {"cutoff": 0.8, "coulomb": "reaction-field", "reproducible": True}
    calculator = quadrille.Calculator(quadrille.System(**fields), **options)
    forces = calculator.compute_forces(water.positions.tolist(), water.box.tolist())
    assert np.array_equal(forces, exact.compute_forces(water.positions, water.box))


def test_out_may_be_narrower_or_the_positions_themselves(water, exact):
    x = water.positions
    expected = exact.compute_forces(x, water.box)
    narrow = exact.compute_forces(x, water.box, out=np.empty(x.shape, np.float32))
    assert np.array_equal(narrow, expected.astype(np.float32))
    assert np.array_equal(exact.compute_forces(x, water.box, out=x), expected)


def test_the_three_calls_agree(water):
    calculator = water.calculator(reproducible=True)
    energies, forces = calculator.compute(water.positions, water.box)
    alone = calculator.compute_energies(water.positions, water.box)
    assert np.array_equal(calculator.compute_forces(water.positions, water.box), forces)
    assert (
        alone.total == energies.total == pytest.approx(energies.lj + energies.coulomb)
    )
    assert np.array_equal(alone.virial, energies.virial)
    assert energies.lj == energies.lj_real and energies.lj_mesh == 0
    assert energies.coulomb == pytest.approx(
        energies.coulomb_real + energies.coulomb_mesh
    )
    assert energies.coulomb_real < 0 and energies.coulomb_mesh != 0
    assert pickle.loads(pickle.dumps(energies)).total == energies.total


def test_numbers_name_the_atoms(water, exact):
    order = np.random.default_rng(1).permutation(exact.atom_count)
    forces = exact.compute_forces(water.positions[order], water.box, numbers=order)
    assert np.array_equal(
        forces, exact.compute_forces(water.positions, water.box)[order]
    )


def test_charges_may_change(water, exact):
    before = exact.compute_energies(water.positions, water.box)
    exact.set_charges(water.system.charges / 2)
    after = exact.compute_energies(water.positions, water.box)
    assert after.coulomb == pytest.approx(before.coulomb / 4, rel=1e-6)
    assert exact.search_count >= 1


@pytest.mark.parametrize("shared", [True, False])
def test_threads_get_their_own_results(water, exact, shared):
    random = np.random.default_rng(2)
    frames = [water.positions + random.normal(0, 0.005, (648, 3)) for _ in range(4)]
    expected = [exact.compute(x, water.box) for x in frames]

    def work(n):
        options = {"coulomb": "reaction-field", "reproducible": True}
        calculator = exact if shared else water.calculator(**options)
        for _ in range(10):
            energies, forces = calculator.compute(frames[n], water.box)
            assert energies.total == expected[n][0].total
            assert np.array_equal(forces, expected[n][1])

    with ThreadPoolExecutor(len(frames)) as pool:
        list(pool.map(work, range(len(frames))))


def test_other_threads_run_during_a_call(water, exact):
    """With no switch by the clock, this thread can go on only if the other lets go of the GIL."""
    has_run = []

    def work():
        for _ in range(1000):
            # Unlike the other calls, this one gives NumPy no cause to let go.
            exact.compute_energies(water.positions, water.box)
            if has_run:
                return

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        thread = threading.Thread(target=work)
        thread.start()
        has_run.append(thread.is_alive())
        thread.join()
    finally:
        sys.setswitchinterval(interval)
    assert has_run == [True]


BAD_CALLS = [
    ("positions", lambda x: x.T),
    ("positions", lambda x: x.ravel()),
    ("positions", lambda x: x[:-1]),
    ("positions", lambda x: x.astype(complex)),
    ("positions", lambda x: x.astype(str)),
    ("positions", lambda x: [[0, 0, 0], [1, 1]]),
    ("positions", lambda x: None),
    ("positions", lambda x: np.where(x == x[5, 1], np.nan, x)),
    ("positions", lambda x: np.ma.masked_greater(x, 1)),
    ("positions", lambda x: OnlyDLPack(x, (2, 0))),
    ("positions", lambda x: OnlyDLPack(x, (10, 0))),
    ("box", lambda x: [2, 2, 2]),
    ("box", lambda x: 1e5 * np.eye(3)),
    ("box", lambda x: np.ones((3, 3))),
    ("box", lambda x: np.diag([2, 2, np.inf])),
    ("out", lambda x: x[:-1].copy()),
    ("out", lambda x: x.astype(int)),
    ("out", lambda x: x.tolist()),
    ("out", read_only),
    ("out", lambda x: OnlyDLPack(x.copy(), (2, 0))),
    ("numbers", lambda x: []),
    ("numbers", lambda x: np.zeros(len(x), int)),
    ("numbers", lambda x: np.arange(len(x)) + 1),
    ("numbers", lambda x: np.arange(len(x)) + 2**32),
    ("numbers", lambda x: np.arange(len(x)) + 0.5),
]


@pytest.mark.parametrize(("name", "spoil"), BAD_CALLS)
def test_a_bad_call_names_the_argument_and_does_no_harm(water, name, spoil):
    calculator = water.calculator(coulomb="reaction-field", backend="cpu")
    good = {"positions": water.positions, "box": water.box}
    before = calculator.compute_energies(**good).total
    with pytest.raises(quadrille.ArgumentError, match=rf"\b{name}\b"):
        calculator.compute(**{**good, name: spoil(water.positions)})
    assert calculator.compute_energies(**good).total == pytest.approx(before, rel=1e-6)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("charges", np.zeros((648, 1))),
        ("charges", np.full(648, np.nan)),
        ("sigmas", np.zeros(647)),
        ("sigmas", np.full(648, -1)),
        ("epsilons", None),
        ("combination_rule", "arithmetic"),
        ("types", np.zeros(648, int)),
        ("c6", np.zeros((1, 4))),
        ("exclusions", [0, 1]),
        ("exclusions", [[0, 648]]),
        ("exclusions", [[0, 2**32 + 1]]),
        ("exclusions", [[0.0, 1.0]]),
    ],
)
def test_a_bad_system_names_the_field(water, name, value):
    water.system = replace(water.system, **{name: value})
    with pytest.raises(quadrille.ArgumentError, match=rf"\b{name}\b"):
        water.calculator()


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("cutoff", -1),
        ("cutoff", "1"),
        ("coulomb", "ewald"),
        ("pme_tolerance", float("nan")),
        ("lj_switch", 2),
        ("backend", 1),
        ("threads", 1.5),
        ("device", 2**40),
        ("reproducible", "no"),
        ("communicator", 0),
    ],
)
def test_a_bad_option_is_named(water, name, value):
    with pytest.raises(quadrille.ArgumentError, match=rf"\b{name}\b"):
        water.calculator(**{name: value})


def test_each_kind_of_fault_has_its_type(water):
    with pytest.raises(TypeError, match="cut_off"):
        water.calculator(cut_off=1)
    with pytest.raises(ValueError, match="system"):
        quadrille.Calculator(water.system.charges)
    with pytest.raises(quadrille.DeviceError, match="device"):
        water.calculator(device=99)
    with water.calculator() as calculator:
        with pytest.raises(quadrille.ArgumentError, match="charges"):
            calculator.set_charges([1])
        water.positions[3] = water.positions[0] + 1e-4
        with pytest.raises(quadrille.NumericalError):
            calculator.compute(water.positions, water.box)
    with pytest.raises(quadrille.Error, match="closed"):
        calculator.compute(water.positions, water.box)


def test_devices_begin_with_the_cpu(water):
    cpu, *gpus = quadrille.list_devices()
    assert (cpu.id, cpu.backend, cpu.usable) == (None, "cpu", True) and cpu.name
    assert all(gpu.id >= 0 and gpu.status for gpu in gpus)
    calculator = water.calculator(backend="cpu")
    assert (calculator.backend, calculator.device) == ("cpu", None)


def test_importing_brings_no_optional_package():
    script = (
        "import sys, quadrille; sys.exit(bool({'ase', 'mpi4py'} & set(sys.modules)))"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
