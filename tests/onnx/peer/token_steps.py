"""Steps of a random chain that work across the tokens of a row: windows, indices, attention and levels."""

from collections.abc import Callable
from typing import Any

import numpy as np
from random_graphs import BATCH, Chain, whole_numbers


def has_channels(g: Chain) -> bool:
    return len(g.shape) in (3, 4) and g.shape[0] % BATCH == 0


def window(g: Chain, dilates: bool) -> dict[str, Any]:
    axes = len(g.shape) - 2
    kernel = [1] * axes
    kernel[g.random.integers(axes)] = g.choose(1, 2, 3)
    strides = [g.choose(1, 1, 2, 3) for _ in kernel]
    attributes = {"kernel_shape": kernel, "strides": strides}
    if g.choose(0, 0, 1) and max(strides) <= min(kernel):
        return attributes | {"auto_pad": g.choose("SAME_UPPER", "SAME_LOWER", "VALID")}
    if dilates:
        attributes["dilations"] = [g.choose(1, 1, 2) for _ in kernel]
    return attributes | {"pads": [int(g.random.integers(taps)) for taps in kernel * 2]}


def convolution(g: Chain) -> str:
    if not has_channels(g):
        return g.x
    groups = g.choose(*(n for n in (1, 2, 3) if g.shape[1] % n == 0))
    attributes = window(g, dilates=True)
    kernel = attributes["kernel_shape"]
    bias = g.choose([], [g.reals(2 * groups)])
    if "pads" in attributes and g.choose(0, 0, 1):
        return g("ConvTranspose", g.x, g.reals(g.shape[1], 2, *kernel), *bias, group=groups, **attributes)
    return g(
        "Conv", g.x, g.reals(2 * groups, g.shape[1] // groups, *kernel), *bias, group=groups, **attributes
    )


def pooling(g: Chain) -> str:
    if not has_channels(g) or min(g.shape[2:]) < 3:
        return g.x
    rounding = {"ceil_mode": g.choose(0, 1)} if g.opset >= 19 else {}
    if g.choose(0, 1):
        return g("MaxPool", g.x, **window(g, dilates=False), **rounding)
    return g("AveragePool", g.x, count_include_pad=g.choose(0, 1), **window(g, dilates=False), **rounding)


def padding(g: Chain) -> str:
    axis = g.axis()
    mode = g.choose("constant", "edge", "reflect", "wrap")
    pads = [0] * (2 * len(g.shape))
    for side in (axis, axis + len(g.shape)):
        pads[side] = int(g.random.integers(-(mode == "constant"), min(3, g.shape[axis])))
    if g.opset < 11:
        return g("Pad", g.x, pads=pads, mode=mode, value=0.5)
    return g("Pad", g.x, g.integers(pads), g.reals(), mode=mode)


def einsum(g: Chain) -> str:
    letters = "abcdefghijklmnop"[: len(g.shape)]
    inner = [letter for letter, length in zip(letters, g.shape, strict=True) if length % BATCH]
    shared = [letter for letter in inner if g.choose(0, 1)]
    kept = [letter for letter in letters if letter not in inner or g.choose(0, 1, 1)]
    if g.choose(0, 1):
        other, own = g.reals(*(g.shape[letters.index(letter)] for letter in shared), 3), "".join(shared) + "z"
        kept.append("z")
    else:
        other = g("Tanh", g.x)
        own = "".join(letter.upper() if letter in shared else letter for letter in letters)
        kept += [letter.upper() for letter in shared]
    return g("Einsum", g.x, other, equation=f"{letters},{own}->{''.join(g.random.permutation(kept))}")


def ordering(g: Chain) -> str:
    axis = g.axis()
    if g.opset < 11 or g.shape[axis] % BATCH == 0:
        return g.x
    count = g.integers([g.random.integers(g.shape[axis]) + 1])
    values, places = g.many(2, "TopK", whole_numbers(g), count, axis=g.spell(axis), largest=g.choose(0, 1))
    picked = g("GatherElements", g.x, places, axis=axis)
    reduction = {"reduction": g.choose("none", "add", "mul", "min", "max")} if g.opset >= 18 else {}
    targets = g.choose(places, g("Div", places, g.integers(2)), g("Sub", places, g.integers(g.shape[axis])))
    written = g("ScatterElements", g.x, targets, g("Neg", picked), axis=axis, **reduction)
    return str(g.choose(values, picked, written))


def own_rows(g: Chain) -> str:
    """x[arange(batch), places], read or written."""
    if len(g.shape) < 2 or g.shape[0] != BATCH or g.opset < 12:
        return g.x
    batch = g("Gather", g("Shape", "x"), g.integers(0))
    rows = g("Range", g.integers(0), batch, g.integers(1))
    table = g("Reshape", g("Floor", g("Add", g.x, g.reals())), g.integers([0, g.shape[1], -1]))
    best = g("ArgMax", g("Gather", table, g.integers(0), axis=2), axis=1, keepdims=0)
    place = g.choose(best, g("Expand", g.integers(-1), g("Shape", rows)))
    pairs = g("Concat", *(g.with_axes("Unsqueeze", x, [1]) for x in (rows, place)), axis=1)
    found = g("GatherND", g.x, pairs)
    flat = g("Add", best, g("Mul", rows, g.integers(g.shape[1])))
    return str(
        g.choose(
            found,
            g("ScatterND", g.x, pairs, g("Neg", found)),
            g("GatherND", g.x, g.with_axes("Unsqueeze", best, [1]), batch_dims=1),
            g("Gather", g("Flatten", g.x, axis=2), flat),
        )
    )


def running_sum(g: Chain) -> str:
    if g.choose(0, 1) and len(g.shape) > 1 and all(length % BATCH for length in g.shape[-2:]):
        return g("Trilu", g.x, g.integers(g.choose(-1, 0, 1)), upper=g.choose(0, 1))
    return g("CumSum", g.x, g.integers(g.spell(g.axis())), exclusive=g.choose(0, 1), reverse=g.choose(0, 1))


def attention(g: Chain) -> str:
    if len(g.shape) != 3 or g.shape[0] % BATCH or g.opset < 23:
        return g.x
    heads = g.choose(1, 2, 4)
    queries, keys, values = (g("MatMul", g.x, g.reals(g.shape[2], 3 * count)) for count in (4, heads, heads))
    allowed = np.eye(g.shape[1], dtype=bool) | (g.random.random((g.shape[1],) * 2) < 0.5)
    mask = g.choose([], [g.reals(g.shape[1], g.shape[1])], [g.constant(allowed)])
    options = g.choose({}, {"scale": 0.3}, {"is_causal": 1}, {"softcap": 2.0})
    return g("Attention", queries, keys, values, *mask, q_num_heads=4, kv_num_heads=heads, **options)


def levels(g: Chain) -> str:
    dtype = g.choose(np.int8, np.uint8)
    scale, zero = g.typed(0.25, np.float32), g.typed(g.choose(0, 3, 110), dtype)
    quantized = g("QuantizeLinear", g("Mul", whole_numbers(g), g.typed(0.625, np.float32)), scale, zero)
    if g.choose(0, 1) or g.shape[-1] % BATCH == 0:
        return g("DequantizeLinear", quantized, scale, zero)
    weights = g.typed(g.random.integers(0, 4, (g.shape[-1], 3)), dtype)
    return g.cast(g("MatMulInteger", quantized, weights, zero, g.typed(2, dtype)), np.float32)


def inverse_function(g: Chain) -> str:
    inside = g("Mul", g("Tanh", g.x), g.typed(0.9, np.float32))
    op = g.choose("Asin", "Acos", "Atan", "Sinh", "Cosh", "Asinh", "Atanh", "Acosh")
    return g(op, g("Add", inside, g.typed(2, np.float32)) if op == "Acosh" else inside)


TOKEN_STEPS: list[Callable[[Chain], str]] = [
    convolution,
    pooling,
    padding,
    einsum,
    ordering,
    own_rows,
    running_sum,
    attention,
    levels,
    inverse_function,
]
