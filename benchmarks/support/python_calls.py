"""lamina's Python package, where it is installed, and ONNX Runtime's Python call, from array to new array."""

import importlib
import importlib.util
from typing import Any

from support import onnxruntime_peer, timing
from support.figures import Figure
from support.workloads import Chain


def are_installed() -> bool:
    return onnxruntime_peer.is_installed() and importlib.util.find_spec("lamina") is not None


def prepare(chain: Chain, rows: int) -> tuple[bytes, Any, Any]:
    """A model, its input, and ONNX Runtime's call on them."""
    import numpy as np
    import onnxruntime

    model = onnxruntime_peer.random_model(chain)
    x = np.random.default_rng(2).uniform(-1, 1, (rows, chain.widths[0])).astype(np.float32)
    session = onnxruntime.InferenceSession(model, providers=["CPUExecutionProvider"])
    return model, x, lambda: session.run(None, {"x0": x})[0]


def time_onnxruntime(chain: Chain, rows: int, *, seconds: float) -> Figure:
    return timing.time_calls(prepare(chain, rows)[2], "host CPU", seconds)


def time_lamina(chain: Chain, rows: int, *, seconds: float) -> Figure:
    import numpy as np

    model, x, peer = prepare(chain, rows)
    net = importlib.import_module("lamina").Network(model, rows=rows)
    np.testing.assert_allclose(net.run(x), peer(), atol=1e-4)
    del peer  # Its threads would go on spinning.
    return timing.time_calls(lambda: net.run(x), net.context.device.name, seconds)
