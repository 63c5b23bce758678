"""Random chains of ONNX operators, with random shapes, axes and attributes."""

from collections.abc import Callable
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray

# No other length is a multiple of it, so a shape shows where its batch axis is.
BATCH = 7
Shape = tuple[int, ...]


class Chain:
    """A graph that runs at any batch. `x` names its latest tensor, and `shape` is that one's at BATCH."""

    def __init__(self, seed: int) -> None:
        self.random = np.random.default_rng(seed)
        self.opset: int = self.choose(7, 9, 10, 11, 12, 13, 14, 17, 18, 20, 21, 23)
        self.row_shape = tuple(self.choose(1, 2, 3, 4, 6) for _ in range(self.choose(1, 1, 2, 2, 3)))
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []
        self.x = "x"
        self.shape: Shape = (BATCH, *self.row_shape)
        self.touches_batch = False

    def choose(self, *options: Any) -> Any:
        return options[self.random.integers(len(options))]

    def axis(self) -> int:
        """Seldom the batch axis."""
        axis = int(self.random.integers(len(self.shape)))
        if self.shape[axis] % BATCH == 0 and self.random.random() < 0.9:
            return self.axis()
        self.touches_batch |= self.shape[axis] % BATCH == 0
        return axis

    def spell(self, axis: int) -> int:
        return axis - len(self.shape) if self.opset >= 11 and self.choose(0, 1) else axis

    def constant(self, array: NDArray[Any]) -> str:
        self.constants.append(onnx.numpy_helper.from_array(array, f"c{len(self.constants)}"))
        return f"c{len(self.constants) - 1}"

    def typed(self, values: Any, dtype: Any) -> str:
        return self.constant(np.array(values, dtype))

    def cast(self, x: str, dtype: Any) -> str:
        return self("Cast", x, to=onnx.helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))

    def reals(self, *shape: int, low: float = -1) -> str:
        return self.constant(self.random.uniform(low, 1, shape).astype(np.float32))

    def integers(self, values: Any) -> str:
        return self.constant(np.array(values, np.int64))

    def broadcastable(self, low: float = -1) -> str:
        shape = [1 if length % BATCH == 0 else self.choose(1, length, length) for length in self.shape]
        return self.reals(*shape[self.random.integers(len(shape) + 1) :], low=low)

    def many(self, count: int, op: str, *inputs: str, **attributes: Any) -> list[str]:
        outputs = [f"t{len(self.nodes)}_{i}" for i in range(count)]
        self.nodes.append(onnx.helper.make_node(op, inputs, outputs, **attributes))
        return outputs

    def __call__(self, op: str, *inputs: str, **attributes: Any) -> str:
        return self.many(1, op, *inputs, **attributes)[0]

    def with_axes(self, op: str, x: str, axes: list[int], since: int = 13, **attributes: Any) -> str:
        if self.opset >= since:
            return self(op, x, self.integers(axes), **attributes)
        return self(op, x, axes=axes, **attributes)

    def lengths(self, shape: list[int]) -> str:
        """Spells a shape as exporters do, with the batch taken from the input."""
        batch = self("Gather", self("Shape", "x"), self.integers([0]))
        parts = [
            self("Mul", batch, self.integers([n // BATCH])) if n and n % BATCH == 0 else self.integers([n])
            for n in shape
        ]
        return self("Concat", *parts, axis=0)

    def computes_in_double(self) -> bool:
        """Whether the latest tensor depends on a constant of doubles."""
        needed = {self.x}
        for node in reversed(self.nodes):
            # A shape does not depend on the numbers.
            if node.op_type != "Shape" and needed.intersection(node.output):
                needed.update(node.input)
        return any(c.name in needed and c.data_type == onnx.TensorProto.DOUBLE for c in self.constants)

    def model(self, batch: int | str) -> onnx.ModelProto:
        make = onnx.helper
        x = make.make_tensor_value_info("x", onnx.TensorProto.FLOAT, [batch, *self.row_shape])
        y = make.make_tensor_value_info(self.x, onnx.TensorProto.FLOAT, None)
        graph = make.make_graph(self.nodes, "chain", [x], [y], self.constants)
        return make.make_model(graph, ir_version=10, opset_imports=[make.make_opsetid("", self.opset)])


def activation(g: Chain) -> str:
    plain = "Relu Selu Celu Elu Gelu Sigmoid HardSigmoid HardSwish Tanh Softplus Softsign Mish LeakyRelu "
    op = g.choose(*(plain + "Neg Abs Sin Cos Erf Identity Dropout ThresholdedRelu").split())
    takes_alpha = op.endswith(("elu", "Elu", "dSigmoid")) and op not in ("Relu", "Gelu")
    attributes = {"alpha": 0.3} if takes_alpha else {"approximate": "tanh"} if op == "Gelu" else {}
    return g(op, g.x, **g.choose(attributes, {}))


def arithmetic(g: Chain) -> str:
    op = g.choose("Add", "Sub", "Mul", "Min", "Max", "Sum", "Mean", "Div", "PRelu", "Pow", "Where")
    if op == "Pow":
        exponent = g.constant(np.array(g.choose(2, 3, 0.5, -0.5, -1, 1.7), np.float32))
        return g(op, g("Add", g("Abs", g.x), g.reals(low=0.5)), exponent)
    if op == "Where":
        test = g(g.choose("Less", "Greater", "LessOrEqual", "GreaterOrEqual"), g.x, g.broadcastable())
        return g(op, g.choose(test, g("Not", test)), g.x, g.broadcastable())
    if op in ("Div", "PRelu"):
        return g(op, g.x, g.broadcastable(low=0.5))
    return g(op, *g.random.permutation([g.x, g.broadcastable()]))


def product(g: Chain) -> str:
    *_, rows, inner = (1, *g.shape)
    if g.choose(0, 0, 1) and len(g.shape) > 1 and rows % BATCH:
        return g("MatMul", g.reals(*g.choose((3, rows), (rows,))), g.x)
    if inner % BATCH == 0:
        return g.x
    if len(g.shape) == 2 and g.choose(0, 1):
        flip = g.choose(0, 1)
        weights = g.reals(*((4, inner) if flip else (inner, 4)))
        bias = g.reals(*g.choose((), (4,), (1, 4), (1,)))
        return g("Gemm", g.x, weights, bias, transB=flip, alpha=g.choose(1.0, 2.0), beta=g.choose(1.0, 0.5))
    stack = [1 if n % BATCH == 0 else n for n in g.shape[:-2]]
    square = g("Transpose", g.x, perm=[*range(len(stack)), len(stack) + 1, len(stack)])
    own = [square] if len(g.shape) > 2 and rows % BATCH else []
    return g("MatMul", g.x, g.choose(g.reals(inner, 3), g.reals(inner), g.reals(*stack, inner, 2), *own))


def reduction(g: Chain) -> str:
    op = "Reduce" + g.choose("Mean", "Sum", "Max", "Min", "L1", "L2", "SumSquare", "Prod", "LogSumExp")
    axes = [g.spell(axis) for axis in {g.axis(), g.axis()}]
    reduced = g.with_axes(op, g.x, axes, 13 if op == "ReduceSum" else 18, keepdims=(keep := g.choose(0, 1)))
    return g("Sub", g.x, reduced) if keep and op == "ReduceSum" else reduced


def arg_extreme(g: Chain) -> str:
    last = {"select_last_index": g.choose(0, 1)} if g.opset >= 12 else {}
    op = g.choose("ArgMax", "ArgMin")
    index = g(
        op, g("Floor", g("Add", g.x, g.reals())), axis=g.spell(g.axis()), keepdims=g.choose(0, 1), **last
    )
    table = g("Gather", g.reals(2, 400), index, axis=1)
    hot = g("OneHot", index, g.integers(4), g.reals(2), axis=g.choose(0, -1))
    return g.choose(g("Cast", index, to=1), table, g("Gather", g.reals(400, 2), index), hot)


def whole_numbers(g: Chain) -> str:
    """Small ones, on which every type's arithmetic is exact."""
    return g("Floor", g("Add", g("Mul", g("Tanh", g.x), g.typed(9, np.float32)), g.reals(low=0.2)))


def exact_step(g: Chain) -> str:
    if g.shape[-1] % BATCH == 0:
        return g.x
    dtype = g.choose(np.float32, np.float64)
    divisors = g.random.integers(3, 60, 3)
    weights = g.typed(g.random.integers(-2, 3, (g.shape[-1], 3)) * divisors, dtype)
    quotient = g("Div", g("MatMul", g.cast(whole_numbers(g), dtype), weights), g.typed(divisors, dtype))
    steps = [
        g(g.choose("Floor", "Ceil"), quotient),
        g("Round", g("Add", quotient, g.typed(0.5, dtype))) if g.opset >= 11 else quotient,
        g.cast(quotient, np.int32),
        g(g.choose("Less", "Greater"), quotient, g.typed(g.choose(-1, 1, 2), dtype)),
    ]
    return g.cast(g.choose(*steps), np.float32)


def other_type(g: Chain) -> str:
    """Goes through numbers that float does not hold, or that half has to round."""
    whole = whole_numbers(g)
    dtype = g.choose(np.float16, np.float64, np.int64)
    if dtype == np.float16:
        rounded = g.cast(g("Add", whole, g.typed(3000.25, np.float32)), dtype)
        return g("Sub", g.cast(g.cast(rounded, np.int32), np.float32), g.typed(3000, np.float32))
    offset = g.typed(2**40, dtype)
    large = g("Add", g.cast(whole, dtype), offset)
    index = g(g.choose("ArgMax", "ArgMin"), large, axis=g.axis()) if g.choose(0, 1) else None
    return g.cast(index or g("Sub", large, offset), np.float32)


def normalization(g: Chain) -> str:
    op = g.choose(
        "Softmax", "LogSoftmax", "LpNormalization", "LayerNormalization", "RMSNormalization", "Batch"
    )
    if op == "Batch":
        if len(g.shape) < 2 or g.shape[1] % BATCH == 0:
            return g.x
        return g("BatchNormalization", g.x, *(g.reals(g.shape[1], low=0.2) for _ in range(4)), epsilon=0.01)
    axis = g.axis()
    if op.startswith(("Layer", "RMS")) or (op.endswith("max") and g.opset < 13):
        g.touches_batch |= any(n % BATCH == 0 for n in g.shape[axis:])
    if op.startswith(("Layer", "RMS")):
        return g(op, g.x, g.reals(*g.shape[axis:]), axis=g.spell(axis), epsilon=0.01)
    return g(op, g.x, axis=g.spell(axis), **({"p": g.choose(1, 2)} if op.startswith("Lp") else {}))


def slicing(g: Chain) -> str:
    axis = g.axis()
    if g.choose(0, 1):
        indices = g.random.integers(
            -g.shape[axis] * (g.opset >= 11), g.shape[axis], g.choose((), (3,), (2, 2))
        )
        return g("Gather", g.x, g.integers(indices), axis=g.spell(axis))
    start, end = g.choose(0, 1, -2, -1, -99), g.choose(2, -1, 2**63 - 1, -(2**63))
    if g.opset < 10:
        return g("Slice", g.x, starts=[start], ends=[end], axes=[axis])
    step = g.choose(1, 2) if end == 2**63 - 1 else g.choose(1, 2, -1, -2)
    return g("Slice", g.x, *(g.integers([n]) for n in (start, end, g.spell(axis), step)))


def split_and_join(g: Chain) -> str:
    axis = g.axis()
    sizes = [1, g.shape[axis] - 1]
    if g.shape[axis] == 1 or g.shape[axis] % BATCH == 0:
        parts = [g.x, g("Neg", g.x)]
    elif g.opset >= 18:
        parts = g.many(2, "Split", g.x, axis=axis, num_outputs=2)
    elif g.opset >= 13:
        parts = g.many(2, "Split", g.x, g.integers(sizes), axis=g.spell(axis))
    else:
        parts = g.many(2, "Split", g.x, axis=axis, split=sizes)
    ones = g("Expand", g.reals(), g.lengths([*g.shape[:axis], 2, *g.shape[axis + 1 :]]))
    return g("Concat", *parts[::-1], *g.choose([], [ones]), axis=g.spell(axis))


def transposition(g: Chain) -> str:
    return g("Transpose", g.x, **g.choose({}, {"perm": g.random.permutation(len(g.shape)).tolist()}))


def reshaping(g: Chain) -> str:
    axis = int(g.random.integers(len(g.shape)))
    how = g.choose("merge", "split", "flatten", "unsqueeze", "squeeze", "expand", "tile")
    if how == "unsqueeze":
        return g.with_axes("Unsqueeze", g.x, [axis])
    if how == "squeeze":
        return g.with_axes("Squeeze", g.x, [g.spell(g.shape.index(1))]) if 1 in g.shape else g.x
    if how == "expand":
        return g(
            "Expand",
            g.x,
            g.lengths([*g.choose([], [2]), *(3 if n == 1 else g.choose(1, n) for n in g.shape)]),
        )
    if how == "tile":
        return g("Tile", g.x, g.integers([1 if n % BATCH == 0 else g.choose(1, 2) for n in g.shape]))
    # Any of these may break up the examples; the check then expects a refusal.
    g.touches_batch |= g.shape[0] % BATCH != 0
    if how == "flatten":
        return g("Flatten", g.x, axis=axis)
    middle = [int(np.prod(g.shape[axis : axis + 2]))]
    if how == "split" and middle[0] % 2 == 0:
        middle = [middle[0] // 2, 2]
    shape = [*(g.choose(0, n) for n in g.shape[:axis]), *middle, *g.shape[axis + 2 :]]
    shape[g.random.integers(len(shape))] = -1
    return g("Reshape", g.x, g.lengths(shape))


def recurrence(g: Chain) -> str:
    if len(g.shape) != 2 or g.shape[0] != BATCH:
        return g.x
    op, gates, functions = g.choose(("LSTM", 4, 3), ("GRU", 3, 2), ("RNN", 1, 1))
    direction = g.choose("forward", "reverse", "bidirectional")
    ways = 2 if direction == "bidirectional" else 1
    step = g.with_axes("Unsqueeze", g.x, [0])
    weights = [g.reals(ways, gates * 3, g.shape[1]), g.reals(ways, gates * 3, 3), g.reals(ways, gates * 6)]
    states = [
        g.choose("", g("MatMul", step, g.reals(ways, g.shape[1], 3))) for _ in range(1 + (op == "LSTM"))
    ]
    names = [g.choose("Sigmoid", "Tanh", "Relu", "Softsign") for _ in range(ways * functions)]
    attributes = g.choose({}, {"clip": 0.4}, {"activations": names})
    if op != "RNN":
        attributes["input_forget" if op == "LSTM" else "linear_before_reset"] = g.choose(0, 1)
    peepholes = g.choose([], [g.reals(ways, 9)]) if op == "LSTM" else []
    inputs = [step, *weights, "", *states, *peepholes]
    return str(
        g.choose(*g.many(1 + len(states), op, *inputs, hidden_size=3, direction=direction, **attributes))
    )


STEPS: list[Callable[[Chain], str]] = [
    activation,
    arithmetic,
    arithmetic,
    product,
    product,
    reduction,
    arg_extreme,
    exact_step,
    other_type,
    normalization,
    slicing,
    split_and_join,
    transposition,
    reshaping,
    reshaping,
    recurrence,
]
