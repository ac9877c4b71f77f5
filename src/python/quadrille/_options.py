from collections.abc import Mapping
from typing import Literal, Protocol, TypedDict

from ._errors import ArgumentError


class Communicator(Protocol):
    """What is needed of an `mpi4py.MPI.Comm`."""

    def py2f(self) -> int: ...


class Execution(TypedDict, total=False):
    """The keywords that say where and how the work is done."""

    backend: Literal["auto", "cpu", "cuda", "opencl"]
    device: int | None
    threads: int | None
    reproducible: bool
    communicator: Communicator | None


class Options(Execution, total=False):
    """Those of `Execution`, and the keywords that describe the potential."""

    cutoff: float
    coulomb: Literal["pme", "reaction-field", "shifted-cutoff", "plain-cutoff"]
    pme_tolerance: float
    epsilon_r: float
    epsilon_rf: float | None
    lj_modifier: Literal[
        "potential-shift", "unmodified", "force-switch", "potential-switch"
    ]
    lj_cutoff: float | None
    lj_switch: float
    pme_cutoff: float | None
    periodic_axes: Literal[2, 3]
    dispersion_correction: bool


class TprOptions(Execution, total=False):
    """Those of `Execution`, and the terms of a `Tpr` that are left out unless asked for."""

    dispersion_correction: bool
    pairs_14: bool


def to_native(options: Mapping[str, object]) -> dict[str, object]:
    """With the communicator as the number by which Fortran knows it."""
    communicator = options.get("communicator")
    if communicator is None:
        return dict(options)
    if not hasattr(communicator, "py2f"):
        raise ArgumentError(f"communicator is {communicator!r}, not one of mpi4py.")
    return {**options, "communicator": communicator.py2f()}
