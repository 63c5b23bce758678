"""The package as a user meets it: its page of the manual, the command, the stubs and the optional parts."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import lamina

MANUAL = Path(__file__).parents[3] / "docs" / "python.md"


def python(*arguments, **options):
    return subprocess.run(
        [sys.executable, *arguments], capture_output=True, text=True, check=False, **options
    )


@pytest.fixture
def manual_script(tmp_path):
    blocks = re.findall(r"```python\n(.*?)```", MANUAL.read_text(), re.DOTALL)
    (tmp_path / "manual.py").write_text("\n".join(blocks))
    return tmp_path / "manual.py"


def test_the_manual_runs(manual_script, tmp_path):
    shutil.copy("/usr/share/libonnx-testdata/data/pytorch-converted/test_Linear/model.onnx", tmp_path)
    result = python(manual_script, cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    assert lamina.reference(lamina.load_onnx(tmp_path / "circle.onnx"), [[0, 0], [1, 1]]).argmax(
        1
    ).tolist() == [1, 0]


def test_the_stubs_accept_the_manual_and_catch_a_mistake(manual_script, tmp_path):
    with manual_script.open("a") as script:
        script.write("net.plan('many')\n")
    report = python("-m", "mypy", "--ignore-missing-imports", manual_script, cwd=tmp_path).stdout
    assert '"plan" of "Network" has incompatible type "str"' in report
    assert "Found 1 error" in report


def test_a_model_of_the_command_takes_a_data_frame(tmp_path):
    random = np.random.default_rng(3)
    table = pd.DataFrame({"size": random.normal(size=300), "colour": random.choice(["red", "blue"], 300)})
    table["ripe"] = np.where((table["colour"] == "red") & (table["size"] > -1), "yes", "no")
    table.to_csv(tmp_path / "fruit.csv")
    result = python(
        "-m", "lamina", "train", "fruit.csv", "--target", "ripe", "-o", "fruit.onnx", cwd=tmp_path
    )
    assert result.returncode == 0, result.stderr

    net = lamina.Network(tmp_path / "fruit.onnx")
    assert (net.run(table.iloc[:, ::-1])["ripe"][:, 0] == table["ripe"]).mean() > 0.9
    with pytest.raises(lamina.ArgumentError, match="green"):
        net.run(table.assign(colour="green"))
    with pytest.raises(lamina.ArgumentError, match="size"):
        net.run(table[["colour"]])


def test_without_a_driver_it_says_what_to_install(tmp_path):
    environment = {**os.environ, "OCL_ICD_VENDORS": str(tmp_path), "LAMINA_DEVICE": ""}
    result = python("-c", "import lamina; lamina.Context()", env=environment)
    assert re.search("DeviceError.*install.*PoCL", result.stderr)


def test_optional_packages_are_not_imported():
    result = python("-c", "import lamina, sys; print({'pandas', 'pyopencl', 'torch'} & set(sys.modules))")
    assert result.stdout == "set()\n"


def test_a_module_of_pytorch_runs_any_number_of_rows():
    torch = pytest.importorskip("torch")
    nn = torch.nn
    module = nn.Sequential(nn.Linear(6, 16), nn.LayerNorm(16), nn.GELU(), nn.Dropout(), nn.Linear(16, 3))
    net = lamina.Network(lamina.from_torch(module, torch.zeros(2, 6)))
    assert module.training
    x = torch.randn(9, 6)
    np.testing.assert_allclose(net.run(x), module.eval()(x).detach(), atol=1e-5)
