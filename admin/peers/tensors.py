"""What the programs that take PyTorch's tensors share."""

from collections.abc import Callable

import torch
from charges import DRIFT, Task
from torch import Tensor

Energy = Callable[[Tensor, Tensor], Tensor]  # of positions and charges


class Atoms:
    def __init__(self, task: Task) -> None:
        self.positions = torch.tensor(task.water.positions, device=task.device)
        self.charges = torch.tensor(task.water.charges, device=task.device)
        self._drift = torch.tensor(DRIFT).to(self.positions)

    def loop(self, call: Callable[[], object]) -> Callable[[int], None]:
        """Moves the atoms before each call."""

        def run(count: int) -> None:
            for _ in range(count):
                self.positions.add_(self._drift)
                call()
            if self.positions.is_cuda:
                torch.cuda.synchronize()

        return run

    def autograd_loop(self, energy: Energy) -> Callable[[int], None]:
        """Forward and backward, with other charges at each call, as a network would give."""
        charges = [self.charges.clone(), 1.001 * self.charges]

        def call() -> object:
            charges.reverse()
            x, q = (t.detach().requires_grad_() for t in (self.positions, charges[0]))
            return torch.autograd.grad(energy(x, q), (x, q))

        return self.loop(call)
