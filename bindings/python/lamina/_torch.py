"""Models from PyTorch, which is imported only when this is used."""

from typing import Any

from lamina._core import Model, load_onnx


def from_torch(module: Any, example: Any, **export_options: Any) -> Model:
    """The Model of a torch.nn.Module in evaluation mode, through ONNX in memory.

    `example` is a batch for its input, or a tuple of them; the Model runs any number of rows. Further
    options, such as `output_names`, go to torch.onnx.export.
    """
    import torch

    arguments = example if isinstance(example, tuple) else (example,)
    modes = [(part, part.training) for part in module.modules()]
    module.eval()
    try:
        program = torch.onnx.export(
            module, tuple(map(torch.as_tensor, arguments)), dynamo=True, verbose=False, **export_options
        )
    finally:
        for part, training in modes:
            part.training = training
    return load_onnx(program.model_proto.SerializeToString())
