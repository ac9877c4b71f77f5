"""Reading and setting a simulation, and its reporters, on the machine's best back end."""

import numpy as np
import pytest
from simulating import BAROSTAT, BATH, HYBRID, grompp

import quadrille

BOLTZMANN = 0.0083144626


@pytest.fixture
def tpr(tpr_path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield quadrille.Tpr(tpr_path)
    assert not list(tmp_path.iterdir()), "Without a prefix, no file is written."


def bonds_of_water(simulation):
    x, side = simulation.positions, simulation.box[0, 0]
    apart = x[1::3] - x[::3]
    return np.linalg.norm(apart - side * np.rint(apart / side), axis=1)


def mean_temperature(simulation, count):
    temperatures = []
    for _ in range(count):
        simulation.advance(10)
        temperatures.append(simulation.energies["Temperature"])
    return np.mean(temperatures)


def test_reporters_are_called_when_due_and_may_stop_or_fail(tpr):
    class Doubling:
        def next_report(self, simulation):
            return max(simulation.step, 1) if simulation.step < 8 else None

        def report(self, simulation):
            doubled.append(simulation.step)

    doubled, seen = [], []
    simulation = quadrille.Simulation(tpr, steps=40)
    simulation.add_reporter(Doubling())
    simulation.add_reporter(
        lambda own: seen.append((own.step, own.energy_step)), 10, offset=1
    )
    simulation.add_reporter(lambda own: own.step == 14 or 1, 7)
    simulation.add_reporter(lambda own: own.advance(1), 25)
    simulation.run()
    assert simulation.step == 14 and simulation.stopped
    with pytest.raises(quadrille.ArgumentError, match="its own callbacks"):
        simulation.run()
    assert simulation.step == 25
    simulation.run()
    assert simulation.finished and not simulation.stopped
    assert doubled == [1, 2, 4, 8]
    assert seen == [(step + 1, step) for step in range(0, 41, 10)]


def test_a_state_that_is_set_goes_on_as_the_one_that_was_read(tmp_path):
    tpr = grompp(tmp_path, HYBRID, "nsteps = 100; comm-mode = none", system="mixture")
    first, second = (quadrille.Simulation(tpr) for _ in range(2))
    first.advance(30)
    second.advance(10)
    second.set_velocities(first.velocities)
    second.set_positions(first.positions + first.box[1])
    for simulation in (first, second):
        simulation.advance(1)
    for name in ("Potential", "Kinetic En.", "dVremain/dl"):
        assert second.energies[name] == pytest.approx(first.energies[name], abs=1)
    assert second.velocities == pytest.approx(first.velocities, abs=5e-3)


def test_a_new_box_keeps_molecules_whole_and_bad_atoms_can_be_replaced(tpr):
    simulation = quadrille.Simulation(tpr)
    simulation.advance(10)
    box, x = 1.02 * simulation.box, simulation.positions
    simulation.set_box(box)
    assert bonds_of_water(simulation) == pytest.approx(0.1, abs=1e-5)
    simulation.set_positions(np.zeros_like(x))
    for use in (simulation.evaluate, simulation.run):
        with pytest.raises(quadrille.NumericalError):
            use()
    simulation.set_positions(1.02 * x)
    stretched = simulation.evaluate()
    expected, forces = quadrille.Calculator(tpr).compute(1.02 * x, box)
    assert stretched.energies["Potential"] == pytest.approx(expected.total, rel=1e-5)
    assert stretched.forces == pytest.approx(forces, abs=0.1)
    simulation.advance(1)
    assert simulation.box == pytest.approx(box)
    assert bonds_of_water(simulation) == pytest.approx(0.1, abs=1e-5)
    assert simulation.energies["Temperature"] < 400, (
        "The constraints must give no kick."
    )
    for bad, cause in [(box / 2, "too long for the box"), (box[::-1], "reduced")]:
        with pytest.raises(quadrille.ArgumentError, match=cause):
            simulation.set_box(bad)
    with pytest.raises(quadrille.ArgumentError, match=r"positions\[0\] is nan"):
        simulation.set_positions(x * np.nan)


@pytest.mark.parametrize("integrator", ["md", "md-vv", "sd"])
def test_temperatures_are_drawn_and_set(tmp_path, integrator):
    annealing = "annealing = single; annealing-npoints = 2; annealing-time = 0 1; annealing-temp = 300 100"
    tpr = grompp(tmp_path, BATH, annealing, f"integrator = {integrator}; nsteps = -1")
    simulation = quadrille.Simulation(tpr)
    simulation.advance(10)
    simulation.draw_velocities(600, seed=5)
    v = simulation.velocities
    simulation.draw_velocities(600, seed=5)
    assert np.array_equal(simulation.velocities, v)
    assert tpr.masses @ v == pytest.approx(0, abs=0.01)
    drawn = (tpr.masses @ v**2).sum() / (BOLTZMANN * (6 * 216 - 3))
    assert drawn == pytest.approx(600, rel=0.12)
    assert mean_temperature(simulation, 1) == pytest.approx(drawn, rel=0.03)
    simulation.set_temperature(500)
    mean_temperature(simulation, 20)
    assert mean_temperature(simulation, 20) == pytest.approx(500, rel=0.05)


def test_a_lambda_that_is_set_is_as_the_inputs(tmp_path):
    settings = HYBRID, BATH, BAROSTAT, "nsteps = 100; nstcalcenergy = 5"
    expected = quadrille.Simulation(
        grompp(tmp_path, *settings, "init-lambda-state = 3", system="mixture")
    )
    simulation = quadrille.Simulation(grompp(tmp_path, *settings, system="mixture"))
    simulation.set_positions(expected.positions)
    before = simulation.evaluate()

    def potential_at(value):
        simulation.set_lambda(value)
        return simulation.evaluate().energies["Potential"]

    slope = (potential_at(0.31) - potential_at(0.29)) / 0.02
    assert sum(before.dhdl.values()) == pytest.approx(slope, rel=3e-3)
    difference = potential_at(1) - before.energies["Potential"]
    assert before.differences[3] == pytest.approx(difference, abs=0.05)
    simulation.set_lambda_state(3)
    assert (simulation.lambda_state, simulation.lambdas["vdw"]) == (3, 1)
    for own in (simulation, expected):
        own.draw_velocities(300, seed=1)
        own.advance(21)
    for name in ("Potential", "Kinetic En.", "dVremain/dl", "Density"):
        assert simulation.energies[name] == pytest.approx(
            expected.energies[name], rel=1e-3
        )

    # No step may keep an earlier lambda.
    simulation.advance(4)
    now = potential_at({"coul": 0.2, "vdw": 0.9})
    simulation.advance(1)
    assert simulation.energies["Potential"] == pytest.approx(now, abs=0.5)


def test_dynamics_is_minimised_with_the_users_force(tpr):
    def tether(call):
        steps.add(call.step)
        apart = call.positions - target
        return 1e5 * (apart**2).sum() / 2, -1e5 * apart

    steps, target = set(), tpr.positions[:1] + 0.05
    simulation = quadrille.Simulation(tpr)
    simulation.add_force("Tether", tether, numbers=[0])
    simulation.advance(5)
    steps.clear()
    before = simulation.evaluate().energies
    assert simulation.minimise(steps=2) > 100
    assert simulation.minimise(tolerance=100) < 100
    after = simulation.evaluate().energies
    assert after["Potential"] < before["Potential"] - 1000
    assert after["Tether"] < before["Tether"] / 10
    assert steps == {5} and simulation.step == 5
    assert bonds_of_water(simulation) == pytest.approx(0.1, abs=1e-5)


def test_awh_runs_and_keeps_its_lambda(tmp_path):
    awh = (
        "awh = yes; awh-potential = umbrella; awh-nstsample = 10; awh-nstout = 10; awh-seed = 1;"
        "awh1-ndim = 1; awh1-dim1-coord-provider = fep-lambda; awh1-dim1-start = 0; awh1-dim1-end = 2;"
        "awh1-dim1-diffusion = 0.01; fep-lambdas = 0 0 0; coul-lambdas = 0 0.005 0.01"
    )
    tpr = grompp(tmp_path, HYBRID, BATH, awh, "nsteps = 100", system="mixture")
    with pytest.raises(quadrille.UnsupportedError, match="free-energy"):
        quadrille.Calculator(tpr)
    simulation, states = quadrille.Simulation(tpr), set()

    def note(own):
        states.add(own.lambda_state)
        assert own.evaluate().differences[own.lambda_state] == pytest.approx(
            0, abs=1e-3
        )

    simulation.add_reporter(note, 10)
    simulation.run()
    assert len(states) > 1
    with pytest.raises(quadrille.UnsupportedError, match="AWH"):
        simulation.set_lambda(0)


def test_velocities_without_a_seed_are_new_each_time(tpr):
    simulation = quadrille.Simulation(tpr)
    simulation.draw_velocities(100)
    first = simulation.velocities.copy()
    simulation.draw_velocities(100)
    assert not np.array_equal(simulation.velocities, first)


def test_in_a_set_each_fails_by_itself(tpr):
    def fail(call):
        raise KeyError(call.step)

    alone = quadrille.Simulation(tpr, reproducible=True)
    alone.run()
    cold = quadrille.Simulation(tpr, reproducible=True)
    cold.draw_velocities(100, seed=2)
    cold.run()
    several = quadrille.SimulationSet([tpr] * 3, reproducible=True)
    several[0].add_force("Failing", fail)
    several[1].draw_velocities(100, seed=2)
    with pytest.raises(KeyError):
        several.run()
    assert [one.finished for one in several] == [False, True, True]
    assert np.array_equal(several[2].positions, alone.positions)
    assert np.array_equal(several[1].positions, cold.positions)
    assert several[1].energies["Temperature"] < 200
