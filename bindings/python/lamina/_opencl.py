"""Passes OpenCL objects to and from pyopencl, which is imported only when one is met."""

import math
import sys
from typing import Any

from lamina._errors import ArgumentError


def is_a(value: object, module: str, kind: str) -> bool:
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], kind))


def handle_of(value: Any, kind: str) -> int:
    if not is_a(value, "pyopencl", kind):
        raise ArgumentError(f"a {type(value).__name__} is no pyopencl.{kind}; pass one of those")
    return int(value.int_ptr)


def wrap(handle: int, kind: str) -> Any:
    import pyopencl

    return getattr(pyopencl, kind).from_int_ptr(handle, retain=True)


def layout_of(array: Any, name: str) -> tuple[Any, Any, tuple[int, int], int, int]:
    """The arguments of Array.view, after the context, for an array of pyopencl."""
    if not is_a(array, "pyopencl.array", "Array"):
        raise ArgumentError(
            f'"{name}" is a {type(array).__name__}; pass a lamina.Array or a pyopencl array, '
            "or use run for host memory"
        )
    size = array.dtype.itemsize
    if array.ndim >= 2 and array.flags.c_contiguous:
        stride = 0
    elif array.ndim == 2 and array.strides[1] == size and array.strides[0] > 0:
        stride = array.strides[0] // size
    else:
        raise ArgumentError(
            f'"{name}" has the shape {array.shape} and the strides {array.strides}; '
            "pass (rows, width), with each row in one piece"
        )
    shape = array.shape[0], math.prod(array.shape[1:])
    return array.base_data, array.dtype, shape, array.offset // size, stride
