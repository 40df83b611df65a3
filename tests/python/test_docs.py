"""The examples of the manual, and the command."""

import re
import subprocess
import sys

import numpy as np
import pytest
from fixtures import SOURCE_DIRECTORY

import tinct


def test_manual_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    examples = re.findall(r"^```python\n(.*?)^```", (SOURCE_DIRECTORY / "docs/python.md").read_text(), re.M | re.S)
    assert len(examples) >= 4
    exec("\n".join(examples), {})
    assert (tmp_path / "tetrahedron.png").stat().st_size > 0


def test_dask_example_renders_each_sample(tmp_path):
    pytest.importorskip("distributed")
    script_path = SOURCE_DIRECTORY / "docs/examples/render_dataset.py"
    subprocess.run([sys.executable, script_path, tmp_path, "--samples", "3"], check=True, timeout=120)
    samples = [dict(np.load(tmp_path / f"{index:05}.npz")) for index in range(3)]
    for sample in samples:
        assert sample["color"].shape == (8, 128, 128, 4)
        assert sample["mask"].any(axis=(1, 2)).all()
        assert np.isfinite(sample["depth"][sample["mask"]]).all()
    assert not np.array_equal(samples[0]["mask"], samples[1]["mask"])


def test_module_runs_the_command():
    result = subprocess.run([sys.executable, "-m", "tinct", "--version"], check=True, capture_output=True, text=True)
    assert tinct.__version__ in result.stdout
