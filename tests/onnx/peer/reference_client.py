"""Talks to reference_server.cpp, and compares its answers with ONNX Runtime's."""

import subprocess
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray

Tensors = dict[str, NDArray[Any]]


class RefusedError(Exception):
    """A lamina::Error."""


class Lamina:
    """Holds one model at a time."""

    def __init__(self, server: Path) -> None:
        self._process = subprocess.Popen([server], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.inputs: dict[str, int] = {}
        self.outputs: dict[str, int] = {}

    def ask(self, request: str) -> list[str]:
        assert self._process.stdin and self._process.stdout
        print(request, file=self._process.stdin, flush=True)
        lines: list[str] = []
        for line in self._process.stdout:
            if line == "ok\n":
                return lines
            if line.startswith("refused "):
                raise RefusedError(line.removeprefix("refused ").strip())
            lines.append(line.rstrip("\n"))
        raise RuntimeError(f"the server ended on: {request}")

    def take(self, request: str) -> None:
        """Sends "load PATH" or "sample INDEX", and notes the width of each port."""
        ports = [line.split(" ", 2) for line in self.ask(request)]
        self.inputs = {name: int(width) for side, width, name in ports if side == "input"}
        self.outputs = {name: int(width) for side, width, name in ports if side == "output"}

    def run(self, inputs: Tensors) -> Tensors:
        """Takes one row to each index of the first axis. Returns matrices of text."""
        matrices = [inputs[name].reshape(-1, width).astype(np.float64) for name, width in self.inputs.items()]
        replies = [self.ask("run " + " ".join(map(repr, row))) for row in np.hstack(matrices).tolist()]
        return {
            name: np.array([reply[i].split("\t")[:-1] for reply in replies])
            for i, name in enumerate(self.outputs)
        }


def open_session(model: Path | bytes) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def run_onnx_runtime(path: Path, inputs: Tensors) -> Tensors:
    session = open_session(path)
    return dict(
        zip((output.name for output in session.get_outputs()), session.run(None, inputs), strict=True)
    )


def difference(got: NDArray[Any], expected: NDArray[Any]) -> str | None:
    """Says how lamina's matrix of text differs from a tensor whose first axis is the batch, if it does."""
    if got.size != expected.size:
        return f"{got.shape} values for {expected.shape}"
    expected = expected.reshape(got.shape)
    if expected.dtype.kind in "OU":
        return None if (got == expected).all() else f"labels {got.ravel()} for {expected.ravel()}"
    tolerance = {"float16": 5e-3, "float32": 1e-4, "float64": 1e-10}.get(expected.dtype.name, 0)
    numbers, right = got.astype(np.float64), expected.astype(np.float64)
    scale = np.abs(right[np.isfinite(right)]).max(initial=0)
    wrong = ~np.isclose(numbers, right, rtol=0, atol=tolerance * scale, equal_nan=True)
    return f"{numbers[wrong][:4]} for {right[wrong][:4]}" if wrong.any() else None
