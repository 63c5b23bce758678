"""Dense neural networks on any OpenCL device: `lamina.Network("policy.onnx").run(x)`."""

from lamina._errors import (
    ArgumentError,
    BuildError,
    DeviceError,
    DivergenceError,
    Error,
    MemoryError,
    ModelError,
)

try:
    from lamina._core import (
        Adam,
        Array,
        Backprop,
        Context,
        DeviceInfo,
        Epoch,
        Manhattan,
        Model,
        Network,
        PlanReport,
        PlanStep,
        Port,
        Rprop,
        Trainer,
        TuningReport,
        __version__,
        devices,
        input_gradient,
        load_onnx,
        random_model,
        reference,
        save_onnx,
    )
except ImportError as error:
    if "OpenCL" not in str(error):
        raise
    raise ImportError(
        f"{error}; install an OpenCL loader and your GPU's OpenCL driver, or PoCL for the CPU "
        "(ocl-icd-libopencl1 and pocl-opencl-icd on Debian and Ubuntu)"
    ) from None

from lamina._torch import from_torch

__all__ = [
    "Adam", "ArgumentError", "Array", "Backprop", "BuildError", "Context", "DeviceError", "DeviceInfo",
    "DivergenceError", "Epoch", "Error", "Manhattan", "MemoryError", "Model", "ModelError", "Network",
    "PlanReport", "PlanStep", "Port", "Rprop", "Trainer", "TuningReport", "__version__", "devices",
    "from_torch", "input_gradient", "load_onnx", "random_model", "reference", "save_onnx",
]  # fmt: skip
