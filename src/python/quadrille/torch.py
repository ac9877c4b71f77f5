"""Energies that PyTorch's autograd can differentiate, for machine-learned potentials."""

from functools import cached_property
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor

from . import _arrays, _exchange, _native
from ._batch import TOTALS, Batch, atoms_in, boxes_of
from ._calculator import Calculator
from ._errors import ArgumentError, UnsupportedError

__all__ = ["energies", "energy"]

# In nm, the furthest that anything is moved for a second derivative. Rounding and curvature
# then spoil it about equally.
_STEP = 1e-3

# By the positions, the box and the charges. None stands for one that is not wanted.
_Slopes = tuple[Tensor | None, Tensor | None, Tensor | None]


def energy(
    calculator: Calculator,
    positions: Tensor,
    box: Tensor | ArrayLike,
    charges: Tensor | None = None,
    *,
    wait: bool = True,
) -> Tensor:
    """The total energy, as a tensor of the positions' dtype and device.

    It can be differentiated twice by `positions`, `box` and `charges`. Without `charges`
    the calculator's own are used. Unless it is to `wait`, a call on a GPU only joins the
    current stream, and a fault surfaces at a later call or at `calculator.check()`.
    """
    if not isinstance(box, Tensor):
        box = torch.from_numpy(_arrays.doubles("box", box, (3, 3)).copy())
    _check("positions", positions, (calculator.atom_count, 3))
    _check("box", box, (3, 3))
    if charges is not None:
        _check("charges", charges, (calculator.atom_count,))
        charges = charges.to(positions.device, positions.dtype)
    return _apply(_System(calculator, wait), positions, box, charges)


def energies(
    batch: Batch,
    positions: Tensor,
    boxes: Tensor | ArrayLike | None,
    charges: Tensor,
    atom_counts: Tensor | ArrayLike,
    *,
    wait: bool = True,
) -> Tensor:
    """The energy of each structure, from the arguments of `Batch.compute`.

    Like `energy`, they can be differentiated twice by `positions`, `boxes` and `charges`.
    """
    if isinstance(atom_counts, Tensor):
        atom_counts = atom_counts.cpu()
    counts = _arrays.indices("atom_counts", atom_counts, (None,)).copy()
    cells: Tensor = (
        boxes
        if isinstance(boxes, Tensor)
        else torch.from_numpy(boxes_of(boxes, len(counts)).copy())
    )
    _check("positions", positions, (atoms_in(counts), 3))
    _check("boxes", cells, (len(counts), 3, 3))
    _check("charges", charges, (len(positions),))
    if cells.requires_grad:
        # The steps of a second derivative must leave an open axis open.
        cells = cells * cells.any(-1, keepdim=True)
    charges = charges.to(positions.device, positions.dtype)
    structures = _Structures(batch, counts, positions.device, wait)
    return _apply(structures, positions, cells, charges)


def _check(name: str, tensor: object, shape: _arrays.Shape) -> None:
    if not isinstance(tensor, Tensor):
        raise ArgumentError(f"{name} is a {type(tensor).__name__}, not a torch.Tensor.")
    if tensor.dtype not in (torch.float32, torch.float64):
        raise ArgumentError(f"{name} holds {tensor.dtype}, not float32 or float64.")
    if not (tensor.is_cuda or tensor.is_cpu):
        raise ArgumentError(f"{name} is neither on the host nor on a CUDA device.")
    if tensor.shape != shape:
        _arrays.require_shape(name, tensor.shape, shape)


def _view(tensor: Tensor | None) -> Any:
    return None if tensor is None else _exchange.view_of_torch(tensor)


class _System:
    """How the energy of a calculator's atoms is found, and what belongs to which."""

    def __init__(self, calculator: Calculator, wait: bool) -> None:
        self._calculator, self._wait = calculator, wait

    def evaluate(
        self, x: Tensor, box: Tensor, q: Tensor | None, wants_potentials: bool
    ) -> tuple[Tensor, Tensor, Tensor | None]:
        """The totals, the forces and the potentials. `box` is on the host."""
        gpu = x.device.index if x.is_cuda else None
        _exchange.require_device(gpu, self._calculator._gpu)
        totals, forces = x.new_empty(10, dtype=torch.float64), torch.empty_like(x)
        potentials = x.new_empty(len(x)) if wants_potentials else None
        stream = 0 if gpu is None else torch.cuda.current_stream(gpu).cuda_stream
        arrays = _view(q), _view(forces), _view(potentials), _view(totals)
        vectors = box.ravel().tolist()
        with self._calculator._lock:
            native = self._calculator._open()
            native.compute(_view(x), vectors, *arrays, None, stream, self._wait, False)
        return totals, forces, potentials

    def by_atom(self, values: Tensor) -> Tensor:
        """What goes with each atom, of values that go with the energies."""
        return values

    def moments(self, x: Tensor, forces: Tensor) -> Tensor:
        """The sum of x (x) F that goes with each energy."""
        return x.T @ forces

    def invert(self, box: Tensor) -> Tensor:
        if self._calculator._is_slab:
            return _pseudo_inverse(box * box.new_tensor([[1], [1], [0]]))
        inverse: Tensor = torch.linalg.inv(box)
        return inverse


class _Structures(_System):
    """The same for a batch."""

    def __init__(
        self, batch: Batch, counts: NDArray[np.intc], device: torch.device, wait: bool
    ) -> None:
        self._batch, self._counts, self._device, self._wait = (
            batch,
            counts,
            device,
            wait,
        )

    def evaluate(
        self, x: Tensor, box: Tensor, q: Tensor | None, wants_potentials: bool
    ) -> tuple[Tensor, Tensor, Tensor | None]:
        gpu = x.device.index if x.is_cuda else None
        _exchange.require_device(gpu, self._batch._gpu)
        totals = x.new_empty((len(box), TOTALS), dtype=torch.float64)
        forces = torch.empty_like(x)
        potentials = x.new_empty(len(x)) if wants_potentials else None
        stream = 0 if gpu is None else torch.cuda.current_stream(gpu).cuda_stream
        box = box.contiguous()
        arrays = (
            _view(x),
            _view(q),
            _view(box),
            _view(forces),
            _view(potentials),
            _view(totals),
        )
        with self._batch._lock:
            native = self._batch._open()
            native.compute(_native.Tensor(self._counts), *arrays, stream, self._wait)
        return totals, forces, potentials

    @cached_property
    def _lengths(self) -> Tensor:
        return torch.from_numpy(self._counts).long().to(self._device, non_blocking=True)

    def by_atom(self, values: Tensor) -> Tensor:
        return values.repeat_interleave(
            self._lengths, output_size=atoms_in(self._counts)
        )

    def moments(self, x: Tensor, forces: Tensor) -> Tensor:
        products = x[:, :, None] * forces[:, None, :]
        return torch.segment_reduce(products, "sum", lengths=self._lengths, unsafe=True)

    def invert(self, box: Tensor) -> Tensor:
        return _pseudo_inverse(box)


def _pseudo_inverse(box: Tensor) -> Tensor:
    """An open axis keeps its zeros."""
    metric = box @ box.mT + torch.diag_embed(~box.any(-1))
    inverse: Tensor = torch.linalg.solve(metric, box).mT
    return inverse


def _differentiate(
    system: _System, x: Tensor, box: Tensor, q: Tensor | None, wanted: tuple[bool, ...]
) -> tuple[Tensor, _Slopes]:
    """The energy in double precision, and the slopes that are `wanted`."""
    x, on_host = x.contiguous(), box.to("cpu", torch.float64)
    q = None if q is None else q.contiguous()
    totals, forces, potentials = system.evaluate(x, on_host, q, wanted[2])
    by_box = None
    if wanted[1]:
        # A strain moves the box and the atoms, and twice the virial is the slope by that.
        by_strain = 2 * totals[..., 1:].unflatten(-1, (3, 3))
        by_strain = by_strain + system.moments(x.double(), forces.double())
        inverse = system.invert(on_host).to(x.device, non_blocking=True)
        by_box = (inverse.mT @ by_strain).to(box)
    return totals[..., 0], (forces.neg_() if wanted[0] else None, by_box, potentials)


def _apply(system: _System, x: Tensor, box: Tensor, q: Tensor | None) -> Tensor:
    result: Tensor = _Energy.apply(system, x, box, q)
    return result


class _Energy(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, system: _System, x: Tensor, box: Tensor, q: Tensor | None
    ) -> Tensor:
        total, slopes = _differentiate(system, x, box, q, ctx.needs_input_grad[1:])
        ctx.system = system
        ctx.save_for_backward(x, box, q, *slopes)
        return total.to(x.dtype, copy=True)

    @staticmethod
    def backward(ctx: Any, weight: Tensor) -> tuple[Tensor | None, ...]:
        x, box, q, *slopes = ctx.saved_tensors
        if torch.is_grad_enabled():
            slopes = _Gradient.apply(ctx.system, slopes, x, box, q)
        by_x, by_box, by_q = slopes
        of_atoms = ctx.system.by_atom(weight)
        return (
            None,
            None if by_x is None else of_atoms[..., None] * by_x,
            None if by_box is None else weight.to(by_box)[..., None, None] * by_box,
            None if by_q is None else of_atoms * by_q,
        )


class _Gradient(torch.autograd.Function):
    """The slopes, as functions of the same arguments, for a loss that has forces in it."""

    @staticmethod
    def forward(
        ctx: Any,
        system: _System,
        slopes: _Slopes,
        x: Tensor,
        box: Tensor,
        q: Tensor | None,
    ) -> tuple[Tensor | None, ...]:
        ctx.system = system
        ctx.set_materialize_grads(False)
        ctx.save_for_backward(x, box, q)
        return tuple(None if slope is None else slope.clone() for slope in slopes)

    @staticmethod
    def backward(ctx: Any, *direction: Tensor | None) -> tuple[Tensor | None, ...]:
        """The Hessian is symmetric, so this is how the slopes change along `direction`."""
        if torch.is_grad_enabled():
            raise UnsupportedError(
                "There is no third derivative: take the second without create_graph."
            )
        arguments, wanted = ctx.saved_tensors, ctx.needs_input_grad[2:]
        along_x, along_box, along_q = direction
        parts = [
            _change(ctx.system, arguments, wanted, (along_x, along_box, None), _STEP)
        ]
        if along_q is not None:
            # The energy is quadratic in the charges, so a long step is exact.
            step = arguments[2].abs().max().clamp(0.01)
            parts += [
                _change(ctx.system, arguments, wanted, (None, None, along_q), step)
            ]
        found = [part for part in parts if part is not None]
        sums = (
            torch.stack([part[n] for part in found]).sum(0).to(argument)
            if wanted[n] and found
            else None
            for n, argument in enumerate(arguments)
        )
        return None, None, *sums


def _change(
    system: _System,
    arguments: list[Any],
    wanted: tuple[bool, ...],
    direction: _Slopes,
    step: Tensor | float,
) -> list[Any] | None:
    """Of the slopes along a direction, by a central difference."""
    device = arguments[0].device
    sizes = [
        d.abs().max().to(device, torch.float64) for d in direction if d is not None
    ]
    if not sizes:
        return None
    scale = step / torch.stack(sizes).max().clamp(1e-100)

    def slopes_at(sign: int) -> _Slopes:
        x, box, q = (
            a
            if a is None
            else a.double()
            if d is None
            else a.double() + sign * scale.to(d.device) * d.double()
            for a, d in zip(arguments, direction)
        )
        return _differentiate(system, x, box, q, wanted)[1]

    return [
        None
        if ahead is None or behind is None
        else (ahead - behind) / (2 * scale.to(ahead.device))
        for ahead, behind in zip(slopes_at(1), slopes_at(-1))
    ]
