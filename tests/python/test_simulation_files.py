"""Simulations write what mdrun writes. They run on the machine's best back end."""

import os
import shutil
import signal
import subprocess
import sys

import numpy as np
import pytest
from simulating import (
    BAROSTAT,
    BATH,
    DATA,
    FRAMES,
    HYBRID,
    assert_same_files,
    grompp,
    mdrun,
    write_mdp,
)

import quadrille

EXAMPLE = DATA.parents[1] / "share" / "examples" / "stages.py"
OUTPUTS = ".trr", ".xtc", ".edr", ".gro", ".cpt"

# Runs the example, and kills it in its last stage, some steps after a checkpoint.
KILLER = """
import os, runpy, signal, sys, quadrille

class Doomed(quadrille.Simulation):
    def __init__(self, tpr, **options):
        super().__init__(tpr, **options)
        if options["prefix"] == "md":
            self.add_reporter(lambda _: os.kill(os.getpid(), signal.SIGKILL), 1057)

quadrille.Simulation = Doomed
del sys.argv[0]
runpy.run_path(sys.argv[0])
"""


def test_the_example_is_killed_resumes_and_writes_mdruns_files(tmp_path):
    ours, theirs = tmp_path / "ours", tmp_path / "theirs"
    ours.mkdir()
    shutil.copy(DATA / "water.gro", ours / "conf.gro")
    shutil.copy(DATA / "water.top", ours / "topol.top")
    shutil.copy(DATA / "water.itp", ours)
    dynamics = "coulombtype = PME; dt = 0.002; nstenergy = 50", BATH, FRAMES
    lambdas = (
        "free-energy = yes; couple-moltype = water; couple-lambda1 = vdw; nstdhdl = 20;"
        "couple-intramol = yes; init-lambda-state = 1; fep-lambdas = 0 0.02 0.04"
    )
    write_mdp(ours / "em.mdp", "integrator = steep; coulombtype = PME")
    write_mdp(ours / "eq.mdp", *dynamics, "nsteps = 100; gen-vel = yes; gen-seed = 1")
    write_mdp(ours / "md.mdp", *dynamics, BAROSTAT, lambdas, "nsteps = 1100")
    # Only the last water is perturbed.
    water = (ours / "water.itp").read_text()
    (ours / "water.itp").write_text(water.replace("water 1", "solvent 1") + water)
    topology = (ours / "topol.top").read_text()
    (ours / "topol.top").write_text(
        topology.replace("water 216", "solvent 215\nwater 1")
    )
    shutil.copytree(ours, theirs)

    arguments = [EXAMPLE, "1e-9"]
    killer = [sys.executable, "-c", KILLER, *arguments]
    assert subprocess.run(killer, cwd=ours, check=False).returncode == -signal.SIGKILL
    assert not (ours / "md.gro").exists()
    said = subprocess.check_output([sys.executable, *arguments], cwd=ours, text=True)
    assert "md: from step 10" in said and "100% |" in said

    starts = {"em": "-c conf", "eq": "-c em", "md": "-c eq -t eq.cpt"}
    for name, start in starts.items():
        command = f"gmx grompp -f {name} -o {name} {start}"
        subprocess.run(command.split(), cwd=theirs, check=True)
        mdrun(theirs, "-deffnm", name)
    assert_same_files(ours, theirs, "em", ".trr", ".edr", ".gro")
    assert_same_files(ours, theirs, "eq", *OUTPUTS)
    assert_same_files(ours, theirs, "md", *OUTPUTS, ".xvg")  # which has dH/dl


def test_meddling_and_ctrl_c_change_no_bit(tmp_path, monkeypatch):
    ours, theirs = tmp_path / "ours", tmp_path / "theirs"
    tpr = grompp(theirs, HYBRID, BATH, FRAMES, "nsteps = 1020", system="mixture")
    mdrun(theirs, "-deffnm", "md")
    ours.mkdir()
    monkeypatch.chdir(ours)
    (ours / "md.xtc").write_text("old")
    simulation = quadrille.Simulation(tpr, prefix="md")
    monkeypatch.chdir(tmp_path)
    simulation.add_reporter(lambda own: (own.positions, own.forces), 77)
    simulation.add_reporter(quadrille.Simulation.checkpoint, 333)
    for count in (1, 2, 10, 0, 37):
        simulation.advance(count)
    assert (ours / "#md.xtc.1#").read_text() == "old"

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    for step in (103, 1000):  # It goes on from the first, and resumes from the second.
        simulation.add_reporter(
            lambda _: os.kill(os.getpid(), signal.SIGINT), 10**6, offset=step
        )
        with pytest.raises(KeyboardInterrupt):
            simulation.run()
        assert simulation.stopped and step < simulation.step <= 1001
    signal.signal(signal.SIGINT, previous)

    monkeypatch.chdir(ours)
    resumed = quadrille.Simulation(tpr, prefix="md", resume=True)
    with pytest.raises(quadrille.OutputError, match="md.log"):
        resumed.run()
    simulation.close()
    assert resumed.step == 1000
    resumed.run()
    assert_same_files(ours, theirs, "md", *OUTPUTS, ".xvg")


def test_the_clock_ends_a_run_that_another_resumes(tpr_path, tmp_path):
    tpr, prefix = quadrille.Tpr(tpr_path), tmp_path / "md"
    simulation = quadrille.Simulation(tpr, prefix=prefix, steps=-1, max_hours=1e-9)
    simulation.run()
    assert simulation.stopped and not simulation.finished
    with pytest.raises(quadrille.ArgumentError, match="max_hours"):
        simulation.advance(1)
    resumed = quadrille.Simulation(
        tpr, prefix=prefix, resume=True, steps=5, append=False
    )
    assert (resumed.step, resumed.last_step) == (
        simulation.step - 1,
        simulation.step + 4,
    )
    resumed.run()
    assert (tmp_path / "md.part0002.gro").exists()


def test_a_users_force_has_a_column_and_must_be_there_to_append(tpr_path, tmp_path):
    def make():
        tpr = quadrille.Tpr(tpr_path)
        return quadrille.Simulation(tpr, prefix=tmp_path / "md", resume=True)

    def add_clock(simulation):
        simulation.add_force(
            "Clock", lambda call: (call.step, [[0, 0, 0]]), numbers=[0]
        )

    with make() as first:
        add_clock(first)
        first.advance(13)
        first.checkpoint()
    second = make()
    with pytest.raises(quadrille.ArgumentError, match="Only in the file: Clock"):
        second.run()
    add_clock(second)
    second.run()
    command = ["gmx", "energy", "-f", "md.edr", "-xvg", "none"]
    subprocess.run(command, cwd=tmp_path, input=b"Clock\nPressure\n", check=True)
    _, clock, pressure = np.loadtxt(tmp_path / "energy.xvg").T
    assert list(clock) == [0, 10, 20] and np.isnan(pressure).all()


def test_what_was_set_outlives_a_restart_even_by_mdrun(tmp_path):
    ours, theirs = tmp_path / "ours", tmp_path / "theirs"
    tpr = grompp(ours, HYBRID, BATH, FRAMES, "nsteps = 40", system="mixture")
    with quadrille.Simulation(tpr, prefix=ours / "md", reproducible=True) as simulation:
        simulation.set_lambda_state(2)
        simulation.advance(10)
        simulation.set_temperature(250)
        simulation.set_lambda({"coul": 0.5})
        simulation.advance(13)
        simulation.checkpoint()
        shutil.copytree(ours, theirs)
        simulation.run()
    assert "state 2" in (ours / "md.xvg").read_text()
    resumed = quadrille.Simulation(tpr, resume=theirs / "md.cpt")
    assert list(resumed.temperatures) == [250]
    assert resumed.lambdas == pytest.approx(
        dict.fromkeys(resumed.lambdas, 0.7) | {"coul": 0.5}
    )
    mdrun(theirs, "-deffnm", "md", "-cpi", "-reprod")
    assert_same_files(ours, theirs, "md", ".trr", ".edr", ".xvg")


def test_a_set_exchanges_as_multidir_does(tmp_path):
    ours, theirs = tmp_path / "ours", tmp_path / "theirs"
    theirs.mkdir()
    tprs = [
        grompp(theirs / name, BATH, FRAMES, f"nsteps = 100; ref-t = {t}; ld-seed = {t}")
        for name, t in [("a", 300), ("b", 303)]
    ]
    shutil.copytree(theirs, ours)
    mdrun(theirs, "-deffnm", "md", "-multidir", "a", "b", "-replex", "20", "-reprod")
    assert " x " in (theirs / "a" / "md.log").read_text().partition("Repl ex")[2]
    folders = [ours / "a", ours / "b"]
    with quadrille.SimulationSet(
        tprs, folders, prefix="md", exchange_interval=20, reproducible=True
    ) as replicas:
        with pytest.raises(quadrille.ArgumentError, match="advance them together"):
            replicas[0].advance(1)
        with pytest.raises(quadrille.UnsupportedError, match="replica exchange"):
            replicas[0].set_temperature(310)
        replicas[1].add_reporter(lambda own: own.evaluate() and own.step == 45, 15)
        replicas.advance(21)
        replicas.run()
        assert [replica.step for replica in replicas] == [62, 62]  # after a meeting
        replicas.run()
        assert replicas.finished
    for name in "ab":
        assert_same_files(ours / name, theirs / name, "md", *OUTPUTS)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"resume": "missing.cpt"}, "no checkpoint missing.cpt"),
        ({"files": {"x": "out.xtc"}}, "without a prefix"),
        ({"checkpoint_minutes": 1}, "without a prefix"),
        ({"prefix": "md", "files": {"xtc": "out"}}, 'flag "xtc"'),
        ({"prefix": 3}, "no path"),
        ({"steps": -3}, "steps is -3"),
    ],
)
def test_a_bad_option_is_named(tpr_path, options, cause):
    with pytest.raises(quadrille.ArgumentError, match=cause):
        quadrille.Simulation(quadrille.Tpr(tpr_path), **options)
