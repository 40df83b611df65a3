"""Invalid arguments and call orders raise exceptions, and leave the scene usable."""

import gc
import itertools

import numpy as np
import pytest
from fixtures import OUTPUT_NAMES, QUAD_FACES, assert_frames_equal, create_camera, create_grid, create_quad

import tinct
from tinct import Camera, InputError, Mesh, NotFoundError, Texture

QUAD_VERTICES = create_quad()
INVALID_CALLS = [
    (lambda _: Mesh(QUAD_VERTICES[:, :2], QUAD_FACES), InputError, r"vertices must have shape \(N, 3\)"),
    (lambda _: Mesh([[0, 0, 0], [1]], QUAD_FACES), InputError, "not a numeric array"),
    (lambda _: Mesh(np.zeros((0, 3)), QUAD_FACES), InputError, "vertices is empty"),
    (lambda _: Mesh(QUAD_VERTICES * np.nan, QUAD_FACES), InputError, "finite"),
    (lambda _: Mesh(QUAD_VERTICES * 1e300, QUAD_FACES), InputError, "finite"),
    (lambda _: Mesh(QUAD_VERTICES * 1j, QUAD_FACES), InputError, "real numbers"),
    (lambda _: Mesh(QUAD_VERTICES, [[0, 1, 4]]), InputError, "from 0 to 3"),
    (lambda _: Mesh(QUAD_VERTICES, [[0, 1, -1]]), InputError, "from 0 to 3"),
    (lambda _: Mesh(QUAD_VERTICES, [[0, 1, 2**32]]), InputError, "from 0 to 3"),
    (lambda _: Mesh(QUAD_VERTICES, [[0, 1, 1.5]]), InputError, "integers"),
    (lambda _: Mesh(QUAD_VERTICES, [[0, 1, 2, 3]]), InputError, "faces must have shape"),
    (lambda _: Mesh(QUAD_VERTICES, QUAD_FACES, normals=QUAD_VERTICES[:3]), InputError, "normals must have shape"),
    (lambda _: Mesh(QUAD_VERTICES, QUAD_FACES, colors=np.ones((4, 2))), InputError, "channels"),
    (lambda _: setattr(Mesh(QUAD_VERTICES, QUAD_FACES), "vertices", QUAD_VERTICES[:3]), InputError, r"shape \(4, 3\)"),
    (lambda _: Texture(np.ones((0, 4, 3))), InputError, "empty"),
    (lambda _: Texture(-np.ones((4, 4, 3)), hdr=True), InputError, "finite values from 0"),
    (lambda _: Camera(64, 48), TypeError, "Camera.look_at"),
    (lambda _: Camera.from_intrinsics(np.ones((3, 3)), 8, 8), InputError, "K must be"),
    (lambda _: Camera.from_intrinsics(np.eye(3), 2**32 + 8, 8), InputError, "width must be"),
    (lambda _: Camera.from_intrinsics(np.eye(3), 8, 8, np.diag([1, 1, -1, 1])), InputError, "rotation"),
    (lambda scene: scene.render(create_camera((0, 0, 0))), InputError, "camera 0: position and target"),
    (lambda scene: scene.render(create_camera(fov=np.nan)), InputError, "fov"),
    (lambda scene: scene.render(create_camera(near=2, far=1)), InputError, "far must be greater"),
    (lambda scene: scene.render(Camera.fit(margin=3)), InputError, "margin"),
    (lambda scene: scene.render([]), InputError, "at least one camera"),
    (lambda scene: scene.render([create_camera(), Camera.fit()]), InputError, "one size"),
    (lambda scene: scene.render([None]), TypeError, "Camera"),
    (lambda scene: scene.render(create_camera(), ()), InputError, "at least 1"),
    (lambda scene: scene.render(create_camera(), "colour"), InputError, "choose from color"),
    (lambda scene: scene.render(create_camera(), samples=3), InputError, "1 or 4"),
    (lambda scene: scene.render(create_camera(), time=np.inf), InputError, "time"),
    (lambda scene: scene.render(create_camera()).save("frame.xyz"), tinct.Error, "xyz"),
    (lambda scene: scene.add(3), TypeError, "geometry"),
    (lambda scene: scene.add("missing.obj"), NotFoundError, "missing.obj"),
    (lambda scene: scene.add("cube", position=(0, np.nan, 0)), InputError, "position"),
    (lambda scene: scene.add("cube", transform=np.triu(np.ones((4, 4)))), InputError, "perpendicular"),
    (lambda scene: scene.add("cube", parent=tinct.Scene().add()), InputError, "another scene"),
    (lambda scene: scene.add("cube\0"), InputError, "null character"),
    (lambda scene: scene.add_material(shader="missing"), NotFoundError, "missing"),
    (lambda scene: scene.find_node(99), tinct.Error, "99"),
    (lambda _: tinct.Scene(threads=10**6), InputError, "threads"),
    (lambda _: tinct.Scene.load("missing.ini"), NotFoundError, "missing.ini"),
]


@pytest.mark.parametrize(("call", "error_type", "message_pattern"), INVALID_CALLS)
def test_invalid_call_raises_and_leaves_the_scene_unchanged(scene, call, error_type, message_pattern):
    scene.add("cube", scale=0.5)
    expected = scene.render(create_camera(), OUTPUT_NAMES)
    with pytest.raises(error_type, match=message_pattern):
        call(scene)
    assert_frames_equal(scene.render(create_camera(), OUTPUT_NAMES), expected)


def test_closed_scene_raises(scene):
    node, material = scene.add("cube"), scene.add_material()
    scene.close()
    scene.close()
    for call in (scene.render, scene.add, scene.to_ini, lambda: node.transform, lambda: material.set(opacity=1)):
        with pytest.raises(tinct.ClosedError):
            call()


def test_removed_node_does_not_alias_its_successor(scene):
    node = scene.add("cube")
    scene.remove(node)
    assert scene.add("sphere").id == node.id
    for call in (lambda: node.set(scale=2), lambda: scene.remove(node), lambda: scene.add(parent=node)):
        with pytest.raises(NotFoundError, match="was removed"):
            call()


def test_objects_are_valid_after_any_garbage_collection_order():
    for order in itertools.permutations(("scene", "mesh", "frame")):
        objects = {"scene": tinct.Scene(), "mesh": Mesh(QUAD_VERTICES, QUAD_FACES)}
        node = objects["scene"].add(objects["mesh"])
        objects["frame"] = objects["scene"].render(create_camera(), "depth")
        depth = objects["frame"].depth
        for name in order:
            del objects[name]
            gc.collect()
        assert node.scale == (1, 1, 1)
        assert depth[24, 32] == pytest.approx(5)


def test_extreme_vertices_and_intrinsics_render_without_nan(scene):
    vertices, faces = create_grid(8)
    mesh = Mesh(vertices, faces)
    scene.add(mesh)
    scene.settings.set(shadows=True, ground=True)
    intrinsic_matrices = [
        [[fx, 0, cx], [0, fy, -cx], [0, 0, 1]] for fx in (0.01, 1e8) for fy in (0.01, 1e8) for cx in (0, 1e8)
    ]
    cameras = [Camera.from_intrinsics(matrix, 32, 32) for matrix in intrinsic_matrices]
    for scale in (0, 1e-30, 1, 1e12):
        mesh.vertices = np.random.default_rng(0).normal(size=vertices.shape) * scale
        assert not np.isnan(scene.render(cameras, OUTPUT_NAMES).depth).any()
