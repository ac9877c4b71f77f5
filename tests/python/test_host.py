"""What a calculator asks of the host: its system calls, and its memory."""

import os
import subprocess
import sys

import pytest


def test_making_a_calculator_moves_no_thread_and_reads_the_machine_once(tmp_path):
    script = """
import os, quadrille
system = quadrille.System(charges=[1, -1])
quadrille.Calculator(system, backend="cpu", threads=2)
os.access("/the second", os.F_OK)
quadrille.Calculator(system, backend="cpu", threads=2)
"""
    log = tmp_path / "calls"
    strace = ["strace", "-f", "-o", log, "-e", "trace=%file,sched_setaffinity"]
    subprocess.run([*strace, sys.executable, "-c", script], check=True)
    first, second = log.read_text().split("/the second")
    assert "sched_setaffinity" not in first + second
    assert "/sys/devices/system/cpu" in first
    assert "/sys/devices/system/cpu" not in second


@pytest.mark.parametrize("threads", [1, 2])
def test_a_full_host_is_a_memory_error_wherever_it_strikes(threads):
    """The limit rises in small steps, until the same calculator gives its answer."""
    script = f"""
import resource, numpy as np, quadrille
positions, box = 12 * np.random.default_rng(1).random((16000, 3)), 12 * np.eye(3)
system = quadrille.System(charges=np.tile([1, -1], 8000))
calculator = quadrille.Calculator(system, backend="cpu", threads={threads})
forces = np.empty_like(positions)

before = resource.getrlimit(resource.RLIMIT_AS)
limit = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
messages = []
while True:
    resource.setrlimit(resource.RLIMIT_AS, (limit, before[1]))
    try:
        calculator.compute_forces(positions, box, out=forces)
        break
    except MemoryError as error:
        messages.append(str(error))
        limit += 300_000
    finally:
        resource.setrlimit(resource.RLIMIT_AS, before)

assert any("more bytes were needed" in message for message in messages), messages
fresh = quadrille.Calculator(system, backend="cpu", threads={threads})
assert (fresh.compute_forces(positions, box) == forces).all()
"""
    # A second thread's arena would have room in reserve, which the limit does not count again.
    one_arena = {**os.environ, "MALLOC_ARENA_MAX": "1"}
    subprocess.run(
        [sys.executable, "-c", script], check=True, timeout=300, env=one_arena
    )
