"""Makes arrays of what the extension cannot use as it lies: lists, strided views, text and data frames."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lamina._core import Port
from lamina._errors import ArgumentError


def as_numbers(values: object, name: str) -> NDArray[Any]:
    """A C-ordered array of one of lamina's element types."""
    try:
        array = np.asarray(values)
        if array.dtype in (object, np.longdouble) and values is not None:
            array = array.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise ArgumentError(f'"{name}" is not an array of numbers: {error}') from error
    if array.dtype.kind not in "biuf":
        raise ArgumentError(f'"{name}" holds {array.dtype}; pass reals, integers or bool')
    return np.require(array, array.dtype.newbyteorder("="), ["C", "A", "E"])


def as_input(values: Any, port: Port) -> NDArray[Any]:
    if hasattr(values, "columns") and port.columns:
        values = columns_of(values, port.columns)
    if port.labels and np.asarray(values).dtype.kind in "OUT":
        values = indices_of(np.asarray(values), port)
    return as_numbers(values, port.name)


def by_name(values: Any, ports: Sequence[Port]) -> dict[str, Any]:
    """The inputs of a model that has several, from a mapping or a data frame."""
    if isinstance(values, Mapping):
        return dict(values)
    if hasattr(values, "columns"):
        return {port.name: columns_of(values, port.columns or [port.name]) for port in ports}
    names = ", ".join(f'"{port.name}"' for port in ports)
    raise ArgumentError(f"the model has {len(ports)} inputs; pass a dict with {names}")


def columns_of(frame: Any, names: list[str]) -> Any:
    for name in names:
        if name not in frame.columns:
            raise ArgumentError(f'the data frame has no column "{name}"; add it, or pass an array')
    return frame[names]


def indices_of(texts: NDArray[Any], port: Port) -> NDArray[np.int64]:
    known = {label: index for index, label in enumerate(port.labels)}
    try:
        return np.array([known[text] for text in texts.flat], np.int64).reshape(texts.shape)
    except KeyError as error:
        raise ArgumentError(
            f'the input "{port.name}" has no category "{error.args[0]}"; use one of its labels, '
            "or pass their indices, with -1 for any other text"
        ) from None


def labels_of(indices: NDArray[Any], port: Port) -> NDArray[np.str_]:
    return np.array(port.labels, np.str_).take(indices)
