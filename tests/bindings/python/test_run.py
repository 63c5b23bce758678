"""Networks on host memory and on the device."""

import json
import os
import threading
import tracemalloc
from pathlib import Path

import numpy as np
import onnx
import pyopencl
import pyopencl.array
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import lamina

FORMS = {
    "fortran order": np.asfortranarray,
    "strided": lambda x: np.repeat(x, 2, axis=1)[:, ::2],
    "reversed twice": lambda x: x[::-1].copy()[::-1],
    "big-endian": lambda x: x.astype(">f4"),
    "read-only": lambda x: np.frombuffer(x.tobytes(), x.dtype).reshape(x.shape),
    "unaligned": lambda x: np.frombuffer(b"-" + x.tobytes(), x.dtype, offset=1).reshape(x.shape),
    "rows of two axes": lambda x: x.reshape(5, 2, 3),
    "list": lambda x: x.tolist(),
    **{name: lambda x, name=name: x.astype(name) for name in ("f2", "f8", "i8", "u1", "object")},
}


def test_a_layer_is_what_numpy_computes(x):
    weights = np.arange(18.0).reshape(3, 6) / 50
    y = lamina.Network(lamina.Model(6).dense(weights, [1, 2, 3], "tanh"), precision="float32").run(x)
    assert_allclose(y, np.tanh(x @ weights.T + [1, 2, 3]), rtol=1e-5)


@pytest.mark.parametrize("form", FORMS)
def test_any_layout_and_type_gives_the_same(net, x, form):
    assert_array_equal(net.run(FORMS[form](x)), net.run(x))


def test_the_result_has_the_rows_of_the_input(net, x):
    assert net.run(x[0]).shape == (3,)
    assert net.run(x[:0]).shape == (0, 3)
    assert_array_equal(net.run({"input": x})["output"], net.run(x))


def test_arrays_in_c_order_are_not_copied(net):
    x, y = np.zeros((100_000, 6)), np.empty((100_000, 3), np.float32)
    tracemalloc.start()
    assert net.run(x, y) is y
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < y.nbytes / 10


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda net, x: net.run(x.T), r"shape \(6, 5\)"),
        (lambda net, x: net.run({"obs": x}), "obs"),
        (lambda net, x: net.run(x.astype(complex)), "complex"),
        (lambda net, x: net.run(x.astype(str)), "pass reals"),
        (lambda net, x: net.run(x, np.empty((5, 3), order="F")), "in place"),
        (lambda net, x: net.run(x, np.empty((4, 3))), "output"),
        (lambda net, x: net.submit(x), "use run"),
    ],
)
def test_a_bad_argument_is_named(net, x, call, message):
    with pytest.raises(lamina.ArgumentError, match=message):
        call(net, x)


def test_errors_have_their_classes(model):
    with pytest.raises(lamina.ModelError):
        lamina.Network(b"no model")
    with pytest.raises(lamina.Error, match=r"absent\.onnx"):
        lamina.Network("absent.onnx")
    with pytest.raises(lamina.DeviceError, match="abacus"):
        lamina.Network(model, "abacus")


def test_threads_may_share_a_network(net, x):
    expected, right = net.run(x), []

    def work():
        right.append(all(np.array_equal(net.run(x), expected) for _ in range(200)))

    threads = [threading.Thread(target=work) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert right == [True] * 4


def test_update_leaves_a_clone_as_it_was(model, x):
    net = lamina.Network(model)
    clone = net.clone()
    other = lamina.Model(6).dense(np.eye(3, 6, dtype=np.float32), [1, 1, 1], "tanh")
    net.update(other)
    assert_allclose(net.run(x), lamina.reference(other, x), atol=1e-5)
    assert_allclose(clone.run(x), lamina.reference(model, x), atol=1e-5)


def test_plans_and_tuning_are_reported(net):
    assert net.plan(5).launches >= 1
    assert all(step.microseconds > 0 for step in net.profile(5).steps)
    assert net.clone().tune(5, 0.01).microseconds_after > 0


def test_a_view_of_pyopencl_keeps_its_offset_and_stride(model, net, x):
    queue = pyopencl.CommandQueue(net.context.queue.context)
    wide = pyopencl.array.to_device(queue, np.pad(x, ((1, 0), (2, 1)), constant_values=np.nan))
    y = lamina.Network(model, lamina.Context(queue)).submit(wide[1:, 2:8])
    assert_allclose(y.numpy(), lamina.reference(model, x), atol=1e-5)


@pytest.mark.skipif("LAMINA_MODEL_DIR" not in os.environ, reason="LAMINA_MODEL_DIR is not set")
@pytest.mark.parametrize(
    ("name", "tolerance"),
    [
        ("policy_mask_bool", 1e-4),
        ("half_mlp", 5e-3),
        ("../more-models/sk_text_category", 1e-4),
        ("../more-models/tagger_bidirectional", 1e-4),
    ],
)
def test_real_models_give_their_answers(name, tolerance):
    folder = Path(os.environ["LAMINA_MODEL_DIR"], name)
    case = json.loads((folder / "case.json").read_text())
    net = lamina.Network(
        lamina.load_onnx(folder / "model.onnx", shapes=case.get("example_shapes", {})), rows=7
    )
    outputs = net.run({key: np.load(folder / file) for key, file in case["inputs"].items()})
    for key, file in case["outputs"].items():
        expected = np.load(folder / file)
        assert_allclose(outputs[key], expected, rtol=0, atol=tolerance * np.abs(expected).max())


def test_channels_last_for_channels_first_are_refused():
    helper = onnx.helper
    x, y = (helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, ["n", 2, 3]) for name in "xy")
    graph = helper.make_graph([helper.make_node("Neg", ["x"], ["y"])], "negate", [x], [y])
    file = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)]).SerializeToString()
    net = lamina.Network(file)
    rows = np.arange(24.0).reshape(4, 2, 3)
    assert net.inputs[0].shape == [2, 3]
    assert_array_equal(net.run(rows), -rows.reshape(4, 6))
    with pytest.raises(lamina.ArgumentError, match=r"transpose it to \(rows, 2, 3\)"):
        net.run(rows.transpose(0, 2, 1))
