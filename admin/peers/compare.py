#!/usr/bin/env python3
"""Times Quadrille, torch-pme and OpenMM on the same point charges, at the same force error.

It prints the tables of docs/machine-learning.md, which describes the method. It needs those
three packages, OpenMM's CUDA platform and PyTorch.
"""

import argparse
import time
from collections.abc import Callable, Iterable
from functools import partial

import torch
import with_openmm
import with_quadrille
import with_torch_pme
from charges import Task, water_of
from ewald import Ewald
from timing import AUTOGRAD, ENERGY, FORCES, Result, Setting, Worker, tell

Results = dict[tuple[float, int], list[Result]]  # by the error and the side


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    add = parser.add_argument
    add(
        "--atoms",
        type=float,
        nargs="+",
        default=[1e3, 1e4, 1e5, 1e6],
        help="about how many",
    )
    add(
        "--errors",
        type=float,
        nargs="+",
        default=[1e-3, 1e-4],
        help="of the forces, relative",
    )
    add(
        "--device",
        choices=["cuda", "cpu"],
        default="cuda",
        help="the CPU is for trying the script",
    )
    add(
        "--compile",
        action=argparse.BooleanOptionalAction,
        default=True,
        help="try torch.compile too",
    )
    add(
        "--patience",
        type=float,
        default=300,
        help="seconds for all to compile and warm up",
    )
    return parser.parse_args()


def run(flags: argparse.Namespace, sides: list[int]) -> Results:
    results: Results = {(error, side): [] for error in flags.errors for side in sides}
    jobs: list[tuple[str, Task, Callable[[], Iterable[Setting]]]] = []
    search, splits, tuned_side = with_torch_pme.Search(), {}, 0
    for side in sides:
        ewald = Ewald(water_of(side), flags.device)
        tasks = [
            Task(side, e, flags.device, ewald.sample, ewald.forces)
            for e in flags.errors
        ]
        tell(
            f"{3 * side**3} atoms: the root mean square force is {(3 * (ewald.forces**2).mean()) ** 0.5:.0f}."
        )
        if tuned_side < 15:
            splits, tuned_side = (
                with_openmm.find_splits(water_of(side), ewald, flags.errors),
                side,
            )
            tell("OpenMM has its splits.")
        for task in tasks:
            jobs.append(("Quadrille", task, partial(with_quadrille.settings, task)))
            jobs.append(
                (
                    "OpenMM",
                    task,
                    partial(with_openmm.settings, task, splits[task.allowed_error]),
                )
            )
        for task, mesh, split, result in search.run(tasks, ewald):
            results[task.allowed_error, side].append(result)
            if flags.compile:
                jobs.append(
                    (
                        "torch.compile",
                        task,
                        partial(with_torch_pme.compiled_settings, task, mesh, split),
                    )
                )
    torch.cuda.empty_cache()

    deadline = time.monotonic() + flags.patience
    workers = [Worker(*job) for job in jobs]
    ready = [worker for worker in workers if worker.is_ready_by(deadline)]
    tell("The others are ready.")
    for worker in ready:
        tell(f"{worker.name}, {3 * worker.task.side**3} atoms:")
        if timed := worker.result():
            results[worker.task.allowed_error, worker.task.side].append(timed)
    return results


def print_table(heading: list[str], rows: Iterable[list[str]]) -> None:
    first, *rest = ("| " + " | ".join(row) + " |" for row in (heading, *rows))
    print("", first, "|---" * len(heading) + "|", *rest, sep="\n")


def print_results(results: Results, errors: list[float], sides: list[int]) -> None:
    for error in errors:
        columns = [
            {
                row: us
                for r in results[error, side]
                for row, us in r.microseconds.items()
            }
            for side in sides
        ]
        order = [FORCES, ENERGY, AUTOGRAD]
        rows = sorted(
            {row for column in columns for row in column},
            key=lambda r: (order.index(r[0]), r[1]),
        )
        print_table(
            [
                f"us for a call, at an error of {error:g}",
                "By",
                *(f"{3 * side**3:,} atoms" for side in sides),
            ],
            (
                [*row, *(f"{c[row]:,.0f}" if row in c else "" for c in columns)]
                for row in rows
            ),
        )
    print_table(
        ["Atoms", "By", "Fastest setting", "Error"],
        (
            [
                f"{3 * side**3:,}",
                next(iter(r.microseconds))[1],
                r.description,
                f"{r.error:.1e}",
            ]
            for (_, side), found in results.items()
            for r in found
        ),
    )


def main() -> None:
    flags = parse()
    sides = sorted(round((count / 3) ** (1 / 3)) for count in flags.atoms)
    results = run(flags, sides)
    print(torch.cuda.get_device_name() if flags.device == "cuda" else "CPU")
    print_results(results, flags.errors, sides)


if __name__ == "__main__":
    main()
