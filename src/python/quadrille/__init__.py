"""Nonbonded forces on CPUs and GPUs, and whole simulations.

Units are nm, ps, e and kJ/mol, and atoms count from 0. docs/python.md is the manual.
"""

from . import _cuda_wheels, _native
from ._batch import Batch, BatchResults
from ._calculator import Calculator, Energies
from ._devices import DeviceInfo, list_devices
from ._errors import (
    ArgumentError,
    DeviceError,
    Error,
    NumericalError,
    OutputError,
    UnsupportedError,
)
from ._mesh import Mesh
from ._options import Execution, Options, TprOptions
from ._reporters import Reporter
from ._run_options import RunOptions
from ._simulation import Evaluation, Simulation
from ._simulation_set import SimulationSet
from ._systems import System, Tpr
from ._user_force import UserCall

__all__ = [
    "ArgumentError",
    "Batch",
    "BatchResults",
    "Calculator",
    "DeviceError",
    "DeviceInfo",
    "Energies",
    "Error",
    "Evaluation",
    "Execution",
    "Mesh",
    "NumericalError",
    "Options",
    "OutputError",
    "Reporter",
    "RunOptions",
    "Simulation",
    "SimulationSet",
    "System",
    "Tpr",
    "TprOptions",
    "UnsupportedError",
    "UserCall",
    "list_devices",
]
__version__ = _native.version()

_cuda_wheels.extend_cuda_path()

# Tracebacks and pickles are to name the package, whose modules may move.
for _name in __all__:
    globals()[_name].__module__ = __name__
