#!/usr/bin/env python3
"""Pushes the neighbours of one water away, by a bias on its coordination number.

    torch_bias.py [topol.tpr]

The run input is of water. PyTorch gives the forces and the virial by autograd. With a
CUDA device, the positions and the forces never leave it.
"""

import sys

import numpy as np
import torch

import quadrille

RADIUS = 0.32  # nm, at which a neighbour counts as a half
TARGET = 1.0  # neighbours
STIFFNESS = 20.0  # kJ/mol

tpr = quadrille.Tpr(sys.argv[1] if len(sys.argv) > 1 else "topol.tpr")
on_gpu = torch.cuda.is_available()
history: list[torch.Tensor] = []


def bias(call: quadrille.UserCall) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    x = torch.from_dlpack(call.positions).requires_grad_()
    box = x.new_tensor(call.box)
    # Atoms come in any periodic image, so each vector is reduced to the nearest.
    vectors = x[1:] - x[0]
    vectors = (
        vectors - torch.round(vectors @ x.new_tensor(np.linalg.inv(call.box))) @ box
    )
    count = torch.sigmoid((RADIUS - vectors.norm(dim=1)) / 0.03).sum()
    energy = STIFFNESS / 2 * (count - TARGET) ** 2
    by_position, by_vector = torch.autograd.grad(energy, [x, vectors])
    history.append(count.detach())
    return energy.detach(), -by_position, vectors.detach().T @ by_vector / 2


with quadrille.Simulation(tpr, backend="cuda" if on_gpu else "cpu") as simulation:
    oxygens = np.flatnonzero(np.rint(tpr.masses) == 16)
    simulation.add_force("Bias", bias, numbers=oxygens, has_virial=True, cuda=on_gpu)
    while not simulation.finished:
        simulation.advance(100)
        terms = simulation.energies
        print(
            f"Step {simulation.energy_step}: the bias is {terms['Bias']:.2f} kJ/mol, "
            f"of {terms['Total Energy']:.2f} in all."
        )
print(f"The water had {history[0]:.2f} neighbours, and now has {history[-1]:.2f}.")
