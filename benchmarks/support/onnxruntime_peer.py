"""ONNX Runtime on the CPU as a peer."""

import importlib.util
import os

from support import timing
from support.figures import Figure
from support.workloads import Chain


def is_installed() -> bool:
    return all(importlib.util.find_spec(name) for name in ("numpy", "onnx", "onnxruntime"))


def all_threads() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def random_model(chain: Chain) -> bytes:
    import numpy as np
    from onnx import TensorProto, helper, numpy_helper

    random = np.random.default_rng(1)
    nodes, constants = [], []
    for i, (inputs, outputs) in enumerate(chain.layers):
        weights = random.uniform(-2, 2, (outputs, inputs)) / inputs**0.5
        for name, values in ((f"w{i}", weights), (f"b{i}", random.uniform(-0.3, 0.3, outputs))):
            constants.append(numpy_helper.from_array(values.astype(np.float32), name))
        nodes.append(helper.make_node("Gemm", [f"x{i}", f"w{i}", f"b{i}"], [f"sum{i}"], transB=1))
        nodes.append(helper.make_node(chain.activation, [f"sum{i}"], [f"x{i + 1}"]))
    x, y = (
        helper.make_tensor_value_info(f"x{i}", TensorProto.FLOAT, ["rows", chain.widths[i]])
        for i in (0, len(chain.layers))
    )
    graph = helper.make_graph(nodes, chain.name, [x], [y], constants)
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    return bytes(model.SerializeToString())


def time_host_to_host(
    chain: Chain, rows: int, threads: int, least_calls: int = 3, *, seconds: float
) -> Figure:
    return time_model(random_model(chain), rows, threads, least_calls, seconds=seconds)


def time_model(model: bytes, rows: int, threads: int, least_calls: int = 3, *, seconds: float) -> Figure:
    """One float pass, with the input and the output bound beforehand."""
    import numpy as np
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    (source,), (result,) = session.get_inputs(), session.get_outputs()
    x = np.random.default_rng(2).uniform(-1, 1, (rows, source.shape[1])).astype(np.float32)
    y = onnxruntime.OrtValue.ortvalue_from_numpy(np.empty((rows, result.shape[1]), np.float32))
    binding = session.io_binding()
    binding.bind_cpu_input(source.name, x)
    binding.bind_ortvalue_output(result.name, y)
    device = f"host CPU, {threads} thread{'s' * (threads > 1)}"
    return timing.time_calls(lambda: session.run_with_iobinding(binding), device, seconds, least_calls)
