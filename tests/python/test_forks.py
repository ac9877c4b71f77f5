"""What the child of a fork can do, as a worker of multiprocessing is."""

import multiprocessing
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest

import quadrille

pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")

ON_TWO_THREADS = {"backend": "cpu", "threads": 2, "reproducible": True}


def in_child(check):
    """It must pass. An alarm ends it if it hangs."""

    def with_alarm():
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.alarm(60)
        check()

    child = multiprocessing.get_context("fork").Process(target=with_alarm)
    child.start()
    child.join()
    assert child.exitcode == 0


def in_new_python(script, **variables):
    subprocess.run(
        [sys.executable, "-c", script],
        cwd=Path(__file__).parent,
        env=os.environ | variables,
        check=True,
        timeout=300,
    )


def test_children_and_grandchildren_have_threads_and_the_same_bits(water, tpr_path):
    def simulate(simulation):
        simulation.advance(3)
        return simulation.positions

    tpr = quadrille.Tpr(tpr_path)
    calculator = water.calculator(**ON_TWO_THREADS)
    forces = calculator.compute_forces(water.positions, water.box)
    positions = simulate(quadrille.Simulation(tpr, **ON_TWO_THREADS))
    inherited = [quadrille.Simulation(tpr, **ON_TWO_THREADS) for _ in range(2)]

    def check():
        for one in (calculator, water.calculator(**ON_TWO_THREADS)):
            assert (one.compute_forces(water.positions, water.box) == forces).all()
        assert len(os.listdir("/proc/self/task")) > 1
        for one in (inherited.pop(), quadrille.Simulation(tpr, **ON_TWO_THREADS)):
            assert (simulate(one) == positions).all()
        if inherited:
            in_child(check)
        calculator.close()

    in_child(check)
    assert (calculator.compute_forces(water.positions, water.box) == forces).all()


@pytest.mark.parametrize("first", ["import quadrille", ""])
def test_other_code_may_have_started_the_parents_threads(first):
    """PyTorch does so, and lends its libgomp to all that is loaded later."""
    in_new_python(f"""
import ctypes, os, signal
gomp = ctypes.CDLL("libgomp.so.1", ctypes.RTLD_GLOBAL)
{first}
gomp.GOMP_parallel(ctypes.CDLL(None).getpid, None, 2, 0)
if os.fork():
    raise SystemExit(os.waitstatus_to_exitcode(os.wait()[1]))
signal.alarm(60)
import numpy, quadrille
system = quadrille.System(charges=[1, -1])
calculator = quadrille.Calculator(system, backend="cpu", threads=2)
assert calculator.compute_forces([[0, 0, 0], [0.4, 0, 0]], 3 * numpy.eye(3))[0, 0] > 0
""")


def test_a_calculator_that_another_thread_keeps_busy_is_inherited_whole(water):
    calculator = water.calculator(**ON_TWO_THREADS)
    forces = calculator.compute_forces(water.positions, water.box)
    stop = threading.Event()

    def keep_busy():
        while not stop.is_set():
            for scale in (1, 1.3):  # so that it builds new tables at every call
                calculator.compute(scale * water.positions, scale * water.box)

    def check():
        assert (calculator.compute_forces(water.positions, water.box) == forces).all()

    thread = threading.Thread(target=keep_busy)
    thread.start()
    try:
        for _ in range(5):
            in_child(check)
    finally:
        stop.set()
        thread.join()


def test_a_simulation_in_the_middle_of_a_step_is_refused(tpr_path):
    simulation = quadrille.Simulation(quadrille.Tpr(tpr_path), backend="cpu")
    arrived, released = threading.Event(), threading.Event()

    def pause(call):
        arrived.set()
        released.wait()
        return 0, np.zeros_like(call.positions)

    def check():
        with pytest.raises(quadrille.UnsupportedError, match="middle of a call"):
            simulation.advance(1)
        simulation.close()

    simulation.add_force("Pause", pause)
    thread = threading.Thread(target=simulation.advance, args=[2])
    thread.start()
    arrived.wait()
    try:
        in_child(check)
    finally:
        released.set()
        thread.join()
    assert simulation.step == 2


def check_the_gpu_is_refused(backend, inherited=None):
    system = quadrille.System(charges=[1, -1])
    ions = [[0, 0, 0], [0.4, 0, 0]], 3 * np.eye(3)
    with pytest.raises(quadrille.DeviceError, match="spawn"):
        quadrille.Calculator(system, backend=backend)
    if inherited is not None:
        with pytest.raises(quadrille.DeviceError, match="spawn"):
            inherited.compute(*ions)
        inherited.close()
    assert [device.backend for device in quadrille.list_devices()] == ["cpu"]
    calculator = quadrille.Calculator(system)
    assert calculator.backend == "cpu"
    assert calculator.compute_forces(*ions)[0, 0] > 0


def require(backend, **variables):
    script = f"import quadrille; print(any(d.usable and d.backend == '{backend}' for d in quadrille.list_devices()))"
    command = [sys.executable, "-c", script]
    if b"True" not in subprocess.check_output(command, env=os.environ | variables):
        pytest.skip(f"It needs a device under {backend}.")


@pytest.mark.parametrize("backend", ["cuda", "opencl"])
def test_the_parents_gpu_is_refused_with_the_remedy(backend):
    pocl = {"GMX_OCL_FORCE_CPU": "1", "GMX_GPU_DISABLE_COMPATIBILITY_CHECK": "1"}
    require(backend, **pocl)
    script = f"""
from test_forks import *
on_gpu = quadrille.Calculator(quadrille.System(charges=[1, -1]), backend="{backend}")
in_child(lambda: check_the_gpu_is_refused("{backend}", on_gpu))
"""
    in_new_python(script, **pocl)


def test_cuda_that_other_code_started_is_refused_with_the_remedy():
    require("cuda")
    in_new_python("""
from test_forks import *
import ctypes
assert ctypes.CDLL("libcuda.so.1").cuInit(0) == 0
in_child(lambda: check_the_gpu_is_refused("cuda"))
""")
