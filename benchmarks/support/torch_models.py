"""The networks of architectures/models.hpp and token_models.hpp, in PyTorch."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any

from support import torch_peer

Forward = Callable[[Any], Any]


class Blocks:
    """Makes layers on the GPU. A network is a plain function of them, which torch.compile takes as it is."""

    def __init__(self, dtype: Any) -> None:
        self.torch = torch_peer.load()
        self.functions = self.torch.nn.functional
        self.place = {"device": "cuda", "dtype": dtype}

    def dense(self, inputs: int, outputs: int) -> Any:
        return self.torch.nn.Linear(inputs, outputs, **self.place).requires_grad_(False)

    def norm(self, width: int) -> Any:
        return self.torch.nn.LayerNorm(width, **self.place).requires_grad_(False)

    def chain(self, widths: list[int], activation: Forward, *, plain_end: bool = True) -> Forward:
        layers = [self.dense(*pair) for pair in pairwise(widths)]

        def forward(x: Any) -> Any:
            for layer in layers[:-1]:
                x = activation(layer(x))
            return layers[-1](x) if plain_end else activation(layers[-1](x))

        return forward

    def placed(self, module: Any) -> Any:
        return module.to(**self.place).eval().requires_grad_(False)

    def stacked(self, members: int, widths: list[int], activation: Forward) -> Forward:
        """A chain for each member, from and to [member][row][column]."""
        random = partial(self.torch.randn, members, **self.place)
        layers = [(random(1, b) * 0.3, random(a, b) / a**0.5) for a, b in pairwise(widths)]

        def forward(x: Any) -> Any:
            for i, (bias, weights) in enumerate(layers):
                x = self.torch.baddbmm(bias, activation(x) if i else x, weights)
            return x

        return forward

    def classifier(self, widths: list[int]) -> Forward:
        scores = self.chain(widths, self.torch.relu)
        return lambda x: scores(x).softmax(1)


def nerf(b: Blocks) -> Forward:
    trunk = b.chain([63] + [256] * 5, b.torch.relu, plain_end=False)
    head = b.chain([319, 256, 256, 256, 4], b.torch.relu)
    return lambda x: head(b.torch.cat([x, trunk(x)], 1))


def resnet_ln(b: Blocks) -> Forward:
    first, last_norm, last = b.dense(100, 192), b.norm(192), b.dense(192, 8)
    blocks = [(b.norm(192), b.chain([192, 384, 192], b.functions.gelu)) for _ in range(4)]

    def forward(x: Any) -> Any:
        x = first(x)
        for norm, layers in blocks:
            x = x + layers(norm(x))
        return last(last_norm(x))

    return forward


def planner_ln_mish(b: Blocks) -> Forward:
    blocks = [(b.dense(inputs, 512), b.norm(512)) for inputs in (550, 512, 512)]
    last = b.dense(512, 101)

    def forward(x: Any) -> Any:
        for layer, norm in blocks:
            x = b.functions.mish(norm(layer(x)))
        return last(x)

    return forward


def swiglu(b: Blocks) -> Forward:
    norm, gate, up, down = b.norm(1024), b.dense(1024, 2816), b.dense(1024, 2816), b.dense(2816, 1024)

    def forward(x: Any) -> Any:
        normal = norm(x)
        return x + down(b.functions.silu(gate(normal)) * up(normal))

    return forward


def gru_policy(b: Blocks) -> Forward:
    encoder, head = b.dense(70, 128), b.chain([256, 128, 12], b.functions.elu)
    of_input, of_state = b.dense(128, 768), b.dense(256, 768)

    def forward(x: Any) -> Any:
        state = x[:, 70:]
        new = of_input(b.functions.elu(encoder(x[:, :70]))).chunk(3, 1)
        old = of_state(state).chunk(3, 1)
        reset, update = (new[0] + old[0]).sigmoid(), (new[1] + old[1]).sigmoid()
        state = (1 - update) * (new[2] + reset * old[2]).tanh() + update * state
        return b.torch.cat([head(state), state], 1)

    return forward


def deepsets(b: Blocks) -> Forward:
    each, pooled = (
        b.chain([16, 128, 128], b.torch.relu, plain_end=False),
        b.chain([128, 128, 5], b.torch.relu),
    )
    return lambda x: pooled(each(x.view(-1, 30, 16)).sum(1))


def ensemble(b: Blocks) -> Forward:
    members = b.stacked(10, [60, 256, 256, 4], b.torch.relu)
    return lambda x: members(x.expand(10, -1, -1))


def population(b: Blocks) -> Forward:
    members = b.stacked(4096, [24, 64, 64, 8], b.torch.tanh)
    return lambda x: members(x.view(4096, -1, 24))


def conv1d(b: Blocks) -> Forward:
    nn = b.torch.nn
    layers = nn.Conv1d(45, 32, 5), nn.Conv1d(32, 32, 5, stride=2), nn.Conv1d(32, 32, 3, dilation=2)
    parts = [part for layer in layers for part in (layer, nn.ELU())]
    net = b.placed(nn.Sequential(*parts, nn.Flatten(), nn.Linear(32 * 17, 16)))
    return lambda x: net(x.view(-1, 45, 50))


def transformer(b: Blocks) -> Forward:
    nn = b.torch.nn
    block = partial(nn.TransformerEncoderLayer, 64, 4, 128, 0, "gelu", batch_first=True, norm_first=True)
    net = b.placed(nn.Sequential(block(), block()))
    return lambda x: net(x.view(-1, 32, 64))


def recurrent(kind: str, features: int, units: int, layers: int, b: Blocks) -> Forward:
    net = b.placed(getattr(b.torch.nn, kind)(features, units, layers, batch_first=True))
    return lambda x: net(x.view(len(x), -1, features))[0]


@dataclass(frozen=True)
class Architecture:
    description: str
    input_width: int
    rows: int
    make: Callable[[Blocks], Forward]
    compiles: bool = True


ARCHITECTURES = {
    "nerf": Architecture("8 layers of 256, with the input joined in again", 63, 65_536, nerf),
    "resnet_ln": Architecture("4 residual blocks of 192-384-192, layer norm, GELU", 100, 8192, resnet_ln),
    "planner_ln_mish": Architecture("3 layers of 512, layer norm, Mish", 550, 512, planner_ln_mish),
    "combustion": Architecture(
        "11-1600-800-400-9, GELU", 11, 50_000, lambda b: b.chain([11, 1600, 800, 400, 9], b.functions.gelu)
    ),
    "siren": Architecture(
        "4 layers of 256, sine", 3, 262_144, lambda b: b.chain([3] + [256] * 4 + [3], lambda x: (3 * x).sin())
    ),
    "swiglu": Architecture("a gated block of 1024-2816-1024", 1024, 16, swiglu),
    "gru_policy": Architecture("one step of a GRU of 256, with encoder and head", 326, 4096, gru_policy),
    "tracker": Architecture("14-32-32-3, softmax", 14, 1_048_576, lambda b: b.classifier([14, 32, 32, 3])),
    "field": Architecture(
        "4 layers of 128", 32, 1_048_576, lambda b: b.chain([32] + [128] * 4 + [4], b.torch.relu)
    ),
    "classifier": Architecture(
        "784-1024-256-10, softmax", 784, 256, lambda b: b.classifier([784, 1024, 256, 10])
    ),
    "pinn": Architecture(
        "4 layers of 100, tanh", 4, 262_144, lambda b: b.chain([4] + [100] * 4 + [3], b.torch.tanh)
    ),
    "funnel": Architecture(
        "1536-3072-1536-768",
        1536,
        3000,
        lambda b: b.chain([1536, 3072, 1536, 768], b.torch.relu, plain_end=False),
    ),
    "square": Architecture(
        "512-512-512, tanh", 512, 4096, lambda b: b.chain([512] * 3, b.torch.tanh, plain_end=False)
    ),
    "wide": Architecture(
        "3 layers of 2048, tanh", 2048, 4096, lambda b: b.chain([2048] * 4, b.torch.tanh, plain_end=False)
    ),
}
TOKEN_ARCHITECTURES = {
    "deepsets": Architecture("16-128-128 on 30 tokens, summed", 30 * 16, 4096, deepsets),
    "ensemble": Architecture("10 members of 60-256-256-4", 60, 256, ensemble),
    "population": Architecture("4,096 members of 24-64-64-8", 24, 4 * 4096, population),
    "conv1d": Architecture("3 layers on 45 channels of 50 steps", 45 * 50, 4096, conv1d),
    "transformer": Architecture("2 blocks on 32 tokens of 64", 32 * 64, 2048, transformer),
    "lstm": Architecture(
        "100 steps, from 32 to 128", 100 * 32, 1024, partial(recurrent, "LSTM", 32, 128, 1), compiles=False
    ),
    "gru": Architecture(
        "1,000 steps, 2 layers of 64", 1000 * 16, 1, partial(recurrent, "GRU", 16, 64, 2), compiles=False
    ),
}
EVERY_ARCHITECTURE = ARCHITECTURES | TOKEN_ARCHITECTURES
