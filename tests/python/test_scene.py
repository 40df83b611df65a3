"""Loading and editing scenes, frames, and pickling."""

import copy
import pickle

import numpy as np
import pytest
from fixtures import OUTPUT_NAMES, QUAD_FACES, SOURCE_DIRECTORY, assert_frames_equal, create_camera, create_quad

import tinct

TRIANGLE_OBJ = "v -1 -1 0\nv 1 -1 0\nv 0 1 0\nf 1 2 3\n"


@pytest.fixture
def model_path(tmp_path):
    path = tmp_path / "triangle.obj"
    path.write_text(TRIANGLE_OBJ)
    return path


def test_outputs_have_their_types_and_outlive_the_scene(scene):
    node = scene.add("sphere")
    frame = scene.render(create_camera(), OUTPUT_NAMES)
    scene.close()
    assert [getattr(frame, name).dtype for name in OUTPUT_NAMES] == [np.uint8, np.float32, np.float32, np.uint32]
    assert all(getattr(frame, name).flags.owndata for name in OUTPUT_NAMES)
    assert (frame.id[0, 0], frame.depth[0, 0], frame.id[24, 32]) == (0, np.inf, node.id)
    with pytest.raises(AttributeError, match="'linear_color' was not rendered"):
        _ = frame.linear_color


def test_keys_round_trip_and_a_failed_edit_is_rolled_back(scene):
    material = scene.add_material("sample", shader="blend, fur", length=0.25, color=(0.5, 0.25, 1))
    node = scene.add("cube", "box", material=material, visible=False)
    assert (material.length, material["fur.length"], material.color) == (0.25, 0.25, (0.5, 0.25, 1))
    assert (node.material, node.visible, scene.find_node("box").id) == ("sample", False, node.id)
    with pytest.raises(tinct.InputError, match="did you mean 'length'"):
        material.set(color="#ffffff", lenght=1)
    assert scene.materials["sample"].color == (0.5, 0.25, 1)


def test_parent_transform_applies_to_its_child(scene):
    matrix = np.array([[0, -2, 0, 1], [3, 0, 0, 2], [0, 0, -1, 3], [0, 0, 0, 1]])
    parent = scene.add(transform=matrix)
    scene.add("cube", parent=parent, position=(1, 0, 0))
    np.testing.assert_allclose(parent.transform, matrix, atol=1e-12)
    np.testing.assert_allclose(scene.compute_bounds(), [[-1, 2, 2], [3, 8, 4]], atol=1e-9)


def test_load_reads_models_and_scene_files(model_path):
    scene = tinct.Scene.load(model_path, overrides=["render.width=40", "render.height=30"])
    frame = scene.render(outputs=OUTPUT_NAMES)
    assert frame.color.shape == (30, 40, 4)
    assert scene.find_node(frame.id.max()).name == "model"
    assert tinct.Scene.load(SOURCE_DIRECTORY / "configs/gallery.ini").render(tinct.Camera.fit(64, 32), "id").id.any()


def test_library_warning_is_a_python_warning_at_the_caller(model_path):
    model_path.write_text("mtllib missing.mtl\nusemtl a\n" + TRIANGLE_OBJ)
    with pytest.warns(tinct.TinctWarning, match=r"missing\.mtl") as records:
        tinct.Scene.load(model_path)
    assert records[0].filename == __file__
    with pytest.raises(tinct.Error, match=r"missing\.mtl"):
        tinct.Scene.load(model_path, strict=True)


def test_save_writes_each_format(scene, tmp_path):
    image_module = pytest.importorskip("PIL.Image")
    scene.add("torus")
    scene.settings.background = "transparent"
    frames = scene.render([create_camera(), create_camera((0, 4, 3))])
    for extension in ("png", "jpg", "webp", "gif"):
        frames[1].save(tmp_path / f"frame.{extension}")
        assert image_module.open(tmp_path / f"frame.{extension}").size == (64, 48)
    np.testing.assert_array_equal(image_module.open(tmp_path / "frame.png"), frames.color[1])
    assert frames[1]._repr_png_() == (tmp_path / "frame.png").read_bytes()
    frames.save(tmp_path / "views.png")
    assert image_module.open(tmp_path / "views.png").n_frames == 2


def test_save_writes_other_outputs(scene, tmp_path):
    image_module = pytest.importorskip("PIL.Image")
    scene.add("torus")
    frame = scene.render(create_camera(), (*OUTPUT_NAMES, "linear_color"))
    frame.save(tmp_path / "normal.png", "normal")
    normals = np.asarray(image_module.open(tmp_path / "normal.png"))[..., :3] / 127.5 - 1
    np.testing.assert_allclose(normals[frame.id > 0], frame.normal[frame.id > 0], atol=0.02)
    frame.save(tmp_path / "all.exr")
    frame.save(tmp_path / "depth.exr", "depth")
    assert (tmp_path / "all.exr").stat().st_size > (tmp_path / "depth.exr").stat().st_size


def test_effect_changes_each_view_after_unpickling(scene):
    scene.add("cube", scale=0.5)
    cameras = [create_camera(), create_camera((3, 3, 3))]
    original_frames = scene.render(cameras)
    scene.add_effect("outline").color = "#ff0000"
    frames = pickle.loads(pickle.dumps(scene)).render(cameras, OUTPUT_NAMES)
    for index, camera in enumerate(cameras):
        assert not np.array_equal(frames.color[index], original_frames.color[index])
        assert_frames_equal(frames[index], scene.render(camera, OUTPUT_NAMES))


def test_pickled_scene_keeps_pixels_ids_and_handles(scene, model_path):
    removed_nodes = [scene.add("cube"), scene.add("cube")]
    mesh = tinct.Mesh(create_quad(), QUAD_FACES, uvs=create_quad()[:, :2])
    material = scene.add_material(texture=np.arange(48).reshape(4, 4, 3) * 5, roughness=0.3)
    node = scene.add(mesh, material=material, rotation=(10, 20, 30))
    scene.add(model_path, parent=node, position=(1, 0, 1), scale=0.5)
    scene.add_light(position=(1, 2, 3), parent=node, color="#ffe0c0")
    scene.environment.map = tinct.Texture(np.full((4, 8, 3), 2.5), hdr=True)
    mesh.vertices = create_quad(0.8)
    for removed_node in removed_nodes:
        scene.remove(removed_node)
    scene.add("sphere", position=(-1, 0, 0), scale=0.3)
    restored_scene, restored_mesh, restored_node, camera = pickle.loads(
        pickle.dumps((scene, mesh, node, create_camera()))
    )
    assert_frames_equal(restored_scene.render(camera, OUTPUT_NAMES), scene.render(camera, OUTPUT_NAMES))
    for edited_mesh, edited_node in ((mesh, node), (restored_mesh, restored_node)):
        edited_mesh.vertices = create_quad(0.5)
        edited_node.position = (0, 0.3, 0)
    assert_frames_equal(copy.deepcopy(restored_scene).render(camera, OUTPUT_NAMES), scene.render(camera, OUTPUT_NAMES))


@pytest.mark.parametrize("is_model", [False, True])
def test_pickled_file_scene_keeps_pixels_and_ids(model_path, is_model):
    scene = tinct.Scene.load(model_path if is_model else SOURCE_DIRECTORY / "configs/gallery.ini")
    scene.settings.set(width=64, height=32)
    scene.add("sphere", scale=0.3)
    frame = pickle.loads(pickle.dumps(scene)).render(outputs=OUTPUT_NAMES)
    assert_frames_equal(pickle.loads(pickle.dumps(frame)), scene.render(outputs=OUTPUT_NAMES))
