"""Ewald's sums in double precision, term by term, for a few hundred charges."""

import itertools

import numpy as np
from scipy.special import erf, erfc

COULOMB = 138.93545764438198  # kJ/mol nm/e^2
REACH = 4.5  # beta times the cut-off, and the longest wave number over twice beta


def _lattice(vectors, radius):
    """Its points within the radius, and some more."""
    heights = 1 / np.linalg.norm(np.linalg.pinv(vectors), axis=0)
    ranges = [range(-n, n + 1) for n in np.ceil(radius / heights).astype(int)]
    return np.array(list(itertools.product(*ranges))) @ vectors


def _pairs(positions, vectors, beta):
    """The potential and its gradient between each two unit charges, in real space."""
    apart = positions[:, None] - positions
    apart -= np.rint(apart @ np.linalg.pinv(vectors)) @ vectors
    potential = -2 * beta / np.sqrt(np.pi) * np.eye(len(positions))
    gradient = np.zeros_like(apart)
    for shift in _lattice(vectors, REACH / beta):
        r = np.linalg.norm(apart + shift, axis=2)
        r[r == 0] = np.inf
        term = erfc(beta * r) / r
        slope = (term + 2 * beta / np.sqrt(np.pi) * np.exp(-((beta * r) ** 2))) / r**2
        potential += term
        gradient -= slope[..., None] * (apart + shift)
    return potential, gradient


def _waves(vectors, beta):
    waves = _lattice(2 * np.pi * np.linalg.pinv(vectors).T, 2 * REACH * beta)
    sizes = np.linalg.norm(waves, axis=1)
    return waves[(sizes > 0) & (sizes < 2 * REACH * beta)]


def _results(charges, potentials, gradients):
    potentials, forces = COULOMB * potentials, -COULOMB * charges[:, None] * gradients
    return charges @ potentials / 2, forces, potentials


def ewald(charges, positions, box):
    """The energy, the forces and dE/dq of neutral charges."""
    volume = abs(np.linalg.det(box))
    beta = REACH / np.cbrt(volume)
    potential, gradient = _pairs(positions, box, beta)
    waves = _waves(box, beta)
    k2 = (waves**2).sum(axis=1)
    phases = np.exp(1j * positions @ waves.T)
    fields = phases * (
        4
        * np.pi
        / volume
        * np.exp(-k2 / (2 * beta) ** 2)
        / k2
        * (charges @ phases).conj()
    )
    return _results(
        charges,
        potential @ charges + fields.real.sum(axis=1),
        np.einsum("ijk,j", gradient, charges) - fields.imag @ waves,
    )


def parry(charges, positions, box):
    """The same for a slab, of any charge. Parry, Surf. Sci. 49, 433 (1975)."""
    normal = np.cross(box[0], box[1])
    area = np.linalg.norm(normal)
    normal /= area
    beta = REACH / np.sqrt(area) / 2
    potential, gradient = _pairs(positions, box[:2], beta)
    apart = positions[:, None] - positions
    z = apart @ normal
    for wave in _waves(box[:2], beta):
        k, phase = np.linalg.norm(wave), apart @ wave
        up, down = (np.exp(k * h) * erfc(k / (2 * beta) + beta * h) for h in (z, -z))
        potential += np.pi / (area * k) * np.cos(phase) * (up + down)
        gradient -= np.pi / (area * k) * (np.sin(phase) * (up + down))[..., None] * wave
        gradient += np.pi / area * (np.cos(phase) * (up - down))[..., None] * normal
    sheet = z * erf(beta * z) + np.exp(-((beta * z) ** 2)) / (beta * np.sqrt(np.pi))
    potential -= 2 * np.pi / area * sheet
    gradient -= 2 * np.pi / area * erf(beta * z)[..., None] * normal
    return _results(charges, potential @ charges, np.einsum("ijk,j", gradient, charges))


def relative_error(found, expected):
    return np.linalg.norm(found - expected) / np.linalg.norm(expected)


def ions(shape, seed=0):
    """Unit charges of random signs, and their places in the unit cube, never very near."""
    random = np.random.default_rng(seed)
    sites = np.array(list(np.ndindex(*shape)))
    charges = random.permutation(np.resize([1.0, -1.0], len(sites)))
    return charges, (sites + random.uniform(0, 0.6, sites.shape)) / shape


def slope_with_strain(energy_of, positions, box, step=1e-3):
    """Half of it, which is the virial."""
    virial = np.zeros((3, 3))
    for row, column in np.ndindex(3, 3):
        for sign in (1, -1):
            strained = np.eye(3)
            strained[row, column] += sign * step
            energy = energy_of(positions @ strained, box @ strained)
            virial[row, column] += sign * energy / (4 * step)
    return virial
