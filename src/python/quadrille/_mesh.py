from collections.abc import Sequence
from dataclasses import astuple, dataclass

from . import _arrays
from ._errors import ArgumentError


@dataclass(frozen=True)
class Mesh:
    """All that decides a calculator's Ewald sum. It can be stored, and given to another."""

    size: tuple[int, int, int]
    """The points along the lattice's three shortest vectors, in the order of the box's."""
    order: int
    cutoff: float
    """Where the sum over pairs ends, in nm."""
    ewald_rtol: float = 1e-5
    """erfc(beta cutoff), of the Gaussian split by which the energy is reported."""
    terms: int = 0
    """Of the polynomial split that is computed. If there are none, the Gaussian is."""
    bandwidth: float = 0.0
    thickness: float = 0.0
    """Of a slab: the room for its atoms, in nm."""
    height: float = 0.0
    """Of a slab: that of the cell which the mesh fills, in nm."""
    copies: tuple[int, int, int] = (1, 1, 1)
    """Of a box that is too small for the cut-off. The mesh fills them all."""


def numbers_of(mesh: object) -> list[float]:
    """As quadrille.h orders them."""
    if not isinstance(mesh, Mesh):
        raise ArgumentError(f"mesh is a {type(mesh).__name__}, not a Mesh.")
    size, *others, copies = astuple(mesh)
    _arrays.indices("mesh.order", mesh.order, ())
    _arrays.indices("mesh.terms", mesh.terms, ())
    return [
        *_arrays.indices("mesh.size", size, (3,)),
        *_arrays.doubles("mesh", others, (len(others),)),
        *_arrays.indices("mesh.copies", copies, (3,)),
    ]


def mesh_of(numbers: Sequence[float]) -> Mesh:
    a, b, c, order, cutoff, ewald_rtol, terms, bandwidth, thickness, height, *rest = (
        numbers
    )
    size, copies = (int(a), int(b), int(c)), (int(rest[0]), int(rest[1]), int(rest[2]))
    return Mesh(
        size,
        int(order),
        cutoff,
        ewald_rtol,
        int(terms),
        bandwidth,
        thickness,
        height,
        copies,
    )
