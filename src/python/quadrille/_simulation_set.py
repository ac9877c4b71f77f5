from collections.abc import Iterable, Iterator
from typing import Unpack

from . import _native
from ._errors import ArgumentError
from ._guarded import Guarded
from ._run_options import ALL_STEPS, Path, RunOptions, encoded, run_to_native, whole
from ._simulation import Simulation, advancing, native_of
from ._systems import Tpr


class SimulationSet(Guarded[_native.SimulationSet]):
    """Simulations that share the cards or the cores, as under `mdrun -multidir`.

    The options apply to each, and the names of its files are relative to its folder.
    Indexing gives a `Simulation`, to read, to set, or to give forces and reporters.
    """

    def __init__(
        self,
        tprs: Iterable[Tpr],
        folders: Iterable[Path] = (),
        *,
        exchange_interval: int = 0,
        exchange_trials: int = 0,
        exchange_seed: int | None = None,
        exchange_hamiltonians: bool = False,
        **options: Unpack[RunOptions],
    ) -> None:
        if isinstance(tprs, Tpr) or isinstance(folders, str | bytes):
            raise ArgumentError("tprs and folders need an item for each simulation.")
        inputs = [native_of(tpr) for tpr in tprs]
        exchange = {
            "exchange_interval": exchange_interval,
            "exchange_trials": exchange_trials,
            "exchange_seed": exchange_seed,
            "exchange_hamiltonians": exchange_hamiltonians,
        }
        names = [encoded("folders", folder) for folder in folders]
        native = _native.SimulationSet(inputs, names, run_to_native(options) | exchange)
        super().__init__(native)
        self._members = [Simulation._of(native.member(n)) for n in range(len(inputs))]

    def __len__(self) -> int:
        return len(self._members)

    def __getitem__(self, index: int) -> Simulation:
        return self._members[index]

    def __iter__(self) -> Iterator[Simulation]:
        return iter(self._members)

    def advance(self, step_count: int, *, progress: bool = False) -> None:
        """Advances all at once, each on a thread that also calls its forces and reporters.

        If one fails, the others go on unless they depend on it.
        """
        count = whole("step_count", step_count)
        with self._lock:
            native = self._open()
            with advancing(self._members, count, progress):
                native.advance(count)

    def run(self, *, progress: bool = False) -> None:
        """Advances all to their ends."""
        self.advance(ALL_STEPS, progress=progress)

    @property
    def finished(self) -> bool:
        return all(member.finished for member in self)

    def close(self) -> None:
        """Closes them all."""
        for member in self:
            member.close()
        super().close()
