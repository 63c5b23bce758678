"""The networks that the peers run. support/workloads.hpp has the same ones for lamina."""

from dataclasses import dataclass
from itertools import pairwise


@dataclass(frozen=True)
class Chain:
    """Dense layers, each with a bias and the activation, which has its ONNX name."""

    name: str
    widths: tuple[int, ...]
    activation: str

    @property
    def layers(self) -> list[tuple[int, int]]:
        """Each layer's inputs and outputs."""
        return list(pairwise(self.widths))

    @property
    def weights(self) -> int:
        return sum(inputs * outputs for inputs, outputs in self.layers)

    def __str__(self) -> str:
        return "-".join(map(str, self.widths))


SQUARE = Chain("square", (512, 512, 512), "Tanh")
POLICY = Chain("policy", (48, 512, 256, 128, 12), "Elu")
WIDE = Chain("wide", (2048, 2048, 2048, 2048), "Tanh")
HUGE = Chain("huge", (8192, 8192, 8192, 8192), "Tanh")
NARROW = Chain("narrow", (32, 64, 64, 64, 16), "Relu")
