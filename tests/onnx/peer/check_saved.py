"""Checks that files from save_onnx pass ONNX's checker and give lamina's answers in ONNX Runtime.

Usage: check_saved.py REFERENCE_SERVER [MODEL.onnx ...]
It saves the test suite's sample models, and each model that is named.
"""

import itertools
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx
from reference_client import Lamina, RefusedError, Tensors, difference, run_onnx_runtime

ROWS = 5


def random_inputs(model: onnx.ModelProto) -> Tensors:
    """Every precision holds these reals, and the integers are valid as indices."""
    random = np.random.default_rng(0)
    inputs = {}
    for port in model.graph.input:
        dtype = onnx.helper.tensor_dtype_to_np_dtype(port.type.tensor_type.elem_type)
        shape = (ROWS, port.type.tensor_type.shape.dim[1].dim_value)
        numbers = random.normal(0, 2, shape) if dtype.kind == "f" else random.integers(0, 2, shape)
        inputs[port.name] = numbers.astype(np.float16).astype(dtype)
    return inputs


def failures_of_saved(lamina: Lamina, path: Path) -> list[str]:
    lamina.ask(f"save {path}")
    onnx.checker.check_model(path, full_check=True)
    inputs = random_inputs(onnx.load(path))
    theirs = run_onnx_runtime(path, inputs)
    differences = {name: difference(ours, theirs[name]) for name, ours in lamina.run(inputs).items()}
    return [f"{name}: {text}" for name, text in differences.items() if text]


def main() -> int:
    lamina = Lamina(Path(sys.argv[1]))
    samples = (f"sample {index}" for index in itertools.count())
    checked = failed = 0
    with tempfile.TemporaryDirectory() as folder:
        for requests in [samples, *([f"load {path}"] for path in sys.argv[2:])]:
            for request in requests:
                try:
                    lamina.take(request)
                except RefusedError:
                    break
                failures = failures_of_saved(lamina, Path(folder) / "saved.onnx")
                for failure in failures:
                    print(f"{request}: {failure}")
                checked += 1
                failed += bool(failures)
    print(f"{checked - failed} of {checked} saved models agree with ONNX Runtime")
    return 1 if failed or not checked else 0


if __name__ == "__main__":
    sys.exit(main())
