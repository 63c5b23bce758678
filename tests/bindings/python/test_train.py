"""The Trainer."""

import signal
import threading

import numpy as np
import pytest

import lamina


@pytest.fixture
def trainer(x):
    trainer = lamina.Trainer(lamina.random_model([6, 8, 1]), optimizer=lamina.Adam(rate=0.05))
    trainer.set_data(x, x.mean(axis=1))
    return trainer


def test_a_saved_model_has_what_was_learnt(trainer, x, tmp_path):
    history = trainer.fit(5000, on_epoch=lambda epoch: epoch.loss > 1e-4)
    assert len(history) < 5000
    lamina.save_onnx(trainer.model(), tmp_path / "model.onnx")
    y = lamina.reference(lamina.load_onnx(tmp_path / "model.onnx"), x)
    np.testing.assert_allclose(y[:, 0], x.mean(axis=1), atol=0.1)


def test_half_learns_as_float_does(trainer, x):
    half = lamina.Trainer(trainer.model(), precision="float16", optimizer=lamina.Adam(rate=0.05))
    half.set_data(x, x.mean(axis=1))
    assert half.fit(2)[-1].loss == pytest.approx(trainer.fit(2)[-1].loss, rel=0.02)


def test_ctrl_c_from_another_thread_ends_a_long_fit(trainer):
    trainer.fit(1)
    threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        trainer.fit(10**9)
    assert trainer.fit(1)[0].number >= 2


def test_an_exception_of_the_callback_ends_the_fit(trainer):
    with pytest.raises(ZeroDivisionError):
        trainer.fit(10, on_epoch=lambda epoch: 1 / (epoch.number - 3) != 0)
    assert trainer.fit(1)[0].number == 4


def test_bad_data_and_settings_are_named(trainer, x):
    with pytest.raises(lamina.ArgumentError, match="a target for each"):
        trainer.set_data(x, np.zeros(4))
    with pytest.raises(lamina.ArgumentError, match="huber"):
        lamina.Trainer(trainer.model(), loss="hinge")


@pytest.mark.parametrize("kind", ["encoder", "gru"])
def test_a_step_moves_every_parameter_as_pytorch_does(kind):
    torch = pytest.importorskip("torch")
    nn = torch.nn
    torch.manual_seed(0)

    class Recurrent(nn.GRU):
        def forward(self, x):
            return super().forward(x)[0]

    if kind == "gru":
        body = Recurrent(4, 4, batch_first=True)
    else:
        body = nn.TransformerEncoderLayer(4, 2, 6, dropout=0, batch_first=True)
    module = nn.Sequential(body, nn.RMSNorm(4), nn.Flatten(), nn.Linear(12, 2))
    # Biases of zero and scales of one would hide a mix-up.
    for parameter in module.parameters():
        parameter.data += 0.2 * torch.randn_like(parameter)
    x, y = torch.randn(8, 3, 4), torch.randn(8, 2)

    trainer = lamina.Trainer(lamina.from_torch(module, x), optimizer=lamina.Backprop(rate=0.1, momentum=0))
    trainer.set_data(x.flatten(1), y)
    trainer.fit(1)
    nn.functional.mse_loss(module(x), y).backward()
    torch.optim.SGD(module.parameters(), lr=0.1).step()
    np.testing.assert_allclose(lamina.reference(trainer.model(), x.flatten(1)), module(x).detach(), atol=1e-5)
