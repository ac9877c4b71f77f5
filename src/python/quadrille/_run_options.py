import operator
import os
from collections.abc import Mapping, Sequence
from typing import Any

from ._errors import ArgumentError
from ._options import Execution, to_native

Path = str | bytes | os.PathLike[str]

# More steps than any run has. The library can add this to any step.
ALL_STEPS = 2**62


class RunOptions(Execution, total=False):
    """Those of `Execution`, and the keywords that stand for the flags of mdrun."""

    prefix: Path | None
    resume: bool | Path
    files: Mapping[str, Path | Sequence[Path]]
    steps: int | None
    max_hours: float | None
    checkpoint_minutes: float
    numbered_checkpoints: bool
    append: bool | None
    backup: bool
    final_configuration: bool
    tune_pme: bool


def whole(name: str, value: Any, least: int = 0, most: int = ALL_STEPS) -> int:
    """One that is above `most` counts as that."""
    if not hasattr(value, "__index__") or value < least:
        raise ArgumentError(
            f"{name} is {value!r}, but must be a whole number from {least} up."
        )
    return min(operator.index(value), most)


def encoded(name: str, path: Any) -> bytes:
    if not isinstance(path, str | bytes | os.PathLike) or b"\0" in os.fsencode(path):
        raise ArgumentError(f"{name} has {path!r}, which is no path.")
    return os.fsencode(path)


def run_to_native(options: Mapping[str, object]) -> dict[str, object]:
    """With every file in one list, under the flag that names it."""
    native = to_native(options)
    given = native.pop("files", None) or {}
    if not isinstance(given, Mapping):
        raise ArgumentError(f"files is {given!r}, but must map flags to names.")
    files = []
    if (prefix := native.pop("prefix", None)) is not None:
        files.append(("deffnm", encoded("prefix", prefix)))
    if resume := native.pop("resume", False):
        files.append(("cpi", b"" if resume is True else encoded("resume", resume)))
    for flag, names in given.items():
        for name in names if isinstance(names, list | tuple) else [names]:
            files.append((str(flag).removeprefix("-"), encoded("files", name)))
    return {**native, "files": files}
