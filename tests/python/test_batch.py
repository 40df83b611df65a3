"""Batches of files, and model descriptions."""

import numpy as np
import pytest
from fixtures import QUAD_FACES, create_quad

import tinct

TRIANGLE_OBJ = "v 0 0 0\nv 2 0 0\nv 0 3 0\nf 1 2 3\n"


@pytest.fixture
def model_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "-triangle $x.obj").write_text(TRIANGLE_OBJ)
    return tmp_path


def test_render_files_applies_options_and_lists_files(model_directory):
    options = {"size": (6, 4), "format": "rgba", "set": ["render.background=#102030", "camera.margin=0.4"]}
    [record] = tinct.render_files("-triangle $x.obj", "out/{name}-{view}.rgba", views=("front", "back"), **options)
    assert record["files"] == ["out/-triangle $x-front.rgba", "out/-triangle $x-back.rgba"]
    pixels = np.fromfile(model_directory / record["files"][0], np.uint8).reshape(4, 6, 4)
    assert pixels[0, 0].tolist() == [0x10, 0x20, 0x30, 0xFF]


def test_failed_input_warns_and_does_not_stop_the_batch(model_directory):
    (model_directory / "invalid.obj").write_text("v 0 0 0\nf 1 2 3\n")
    with pytest.warns(tinct.TinctWarning, match="invalid.obj"):
        records = tinct.render_files(model_directory, "out/", size=8)
    assert [record["status"] for record in records] == ["ok", "failed"]


@pytest.mark.parametrize("options", [{"sise": 8}, {"views": "side"}, {"report": "report.jsonl"}, {"style": "a\0"}])
def test_invalid_option_raises_input_error(model_directory, options):
    with pytest.raises(tinct.InputError):
        tinct.render_files(model_directory, "out/", **options)


def test_describe_files_measures_each_model(model_directory):
    [record] = tinct.describe_files([model_directory])
    assert (record["triangles"], record["size"], record["area"], record["closed"]) == (1, [2, 3, 0], 3, False)


def test_scene_description_follows_assigned_vertices(scene):
    mesh = tinct.Mesh(create_quad(), QUAD_FACES)
    scene.add(mesh)
    assert scene.describe()["area"] == pytest.approx(4)
    mesh.vertices = create_quad(half_size=2)
    assert scene.describe()["area"] == pytest.approx(16)
