"""Meshes and textures from arrays and from trimesh, and their updates."""

import os
from pathlib import Path

import numpy as np
import pytest
from fixtures import (
    OUTPUT_NAMES,
    QUAD_FACES,
    assert_frames_equal,
    create_camera,
    create_grid,
    create_quad,
    render_geometry,
)

import tinct

ARRAY_LAYOUTS = {
    "list": lambda array: array.tolist(),
    "fortran": np.asfortranarray,
    "strided": lambda array: np.repeat(array, 2, axis=1)[:, ::2],
    "reversed": lambda array: array[::-1].copy()[::-1],
    "big-endian": lambda array: array.astype(">f8"),
    "float16": lambda array: array.astype(np.float16),
    "int16": lambda array: array.astype(np.int16),
    "object": lambda array: array.astype(object),
}
QUAD_UVS = np.array([[0, 1], [1, 1], [1, 0], [0, 0]])
QUAD_COLORS = np.array([[255, 0, 0], [0, 128, 0], [0, 0, 255], [40, 90, 200]], np.uint8)


def assert_frames_close(actual, expected):
    np.testing.assert_array_equal(actual.id, expected.id)
    np.testing.assert_allclose(actual.depth, expected.depth, atol=1e-5)
    np.testing.assert_allclose(actual.normal, expected.normal, atol=1e-4)
    np.testing.assert_allclose(actual.color, expected.color, atol=1)


def render_textured_quad(scene, mesh, texture):
    scene.environment.ambient = 1
    scene.add_light(intensity=0)
    scene.add(mesh, material=scene.add_material(shader="flat", texture=texture, texture_filter="nearest"))
    return scene.render(create_camera(), OUTPUT_NAMES)


@pytest.mark.parametrize("layout", ARRAY_LAYOUTS)
def test_array_layout_does_not_change_the_image(layout):
    def render_converted_arrays(convert_array):
        normals = np.array([[0, 0, 1], [1, 0, 1], [0, 1, 1], [0, 0, 1]])
        mesh = tinct.Mesh(
            convert_array(create_quad()),
            convert_array(np.array(QUAD_FACES)),
            normals=convert_array(normals),
            uvs=convert_array(QUAD_UVS),
            colors=convert_array(QUAD_COLORS),
        )
        return render_textured_quad(tinct.Scene(), mesh, convert_array(QUAD_COLORS.reshape(2, 2, 3)))

    assert_frames_equal(render_converted_arrays(ARRAY_LAYOUTS[layout]), render_converted_arrays(np.array))


def test_float_colors_match_uint8_colors():
    frames = [
        render_geometry(tinct.Mesh(create_quad(), QUAD_FACES, colors=colors))
        for colors in (QUAD_COLORS, QUAD_COLORS / 255)
    ]
    assert_frames_equal(*frames)
    np.testing.assert_array_equal(tinct.Texture(QUAD_COLORS[None] / 255).pixels[0, :, :3], QUAD_COLORS)


def test_texture_has_its_top_row_first_and_can_be_replaced(scene):
    texture = tinct.Texture(QUAD_COLORS.reshape(2, 2, 3))
    color = render_textured_quad(scene, tinct.Mesh(create_quad(), QUAD_FACES, uvs=QUAD_UVS), texture).color
    np.testing.assert_allclose(color[[16, 16, 32, 32], [24, 40, 24, 40], :3], QUAD_COLORS, atol=1)
    texture.pixels = np.full((5, 3), 77, np.uint8)
    np.testing.assert_allclose(scene.render(create_camera()).color[24, 32], (77, 77, 77, 255), atol=1)


def test_mesh_copies_its_input():
    vertices = create_quad().astype(np.float32)
    mesh = tinct.Mesh(vertices, QUAD_FACES)
    vertices[:] = np.nan
    assert render_geometry(mesh).depth[24, 32] == pytest.approx(5)
    with pytest.raises(ValueError, match="read-only"):
        mesh.vertices[0] = 1


@pytest.mark.parametrize("faces", [None, [[0, 1], [2, 3]]])
def test_points_and_lines_are_drawn_and_updated(scene, faces):
    mesh = tinct.Mesh(create_quad(), faces)
    scene.add(mesh)
    assert scene.render(create_camera(), "depth").depth.min() == pytest.approx(5)
    mesh.vertices = create_quad(z=-1)
    assert scene.render(create_camera(), "depth").depth.min() == pytest.approx(6)


@pytest.mark.parametrize("has_normals", [False, True])
@pytest.mark.parametrize("shader", ["pbr", "blend, gouraud"])
def test_updated_vertices_match_a_new_mesh(scene, has_normals, shader):
    vertices, faces = create_grid()
    vertices[:, 2] = 0.2 * np.sin(3 * vertices[:, 0])
    # The mesh starts outside the view and back-facing, so stale bounds or normal cones would cull it.
    initial_vertices = vertices * (-1, 1, 0) + (50, 0, 0)
    mesh = tinct.Mesh(initial_vertices, faces, normals=np.tile((0, 0, -1), (len(vertices), 1)) if has_normals else None)
    material = scene.add_material(shader=shader, cull="back")
    node = scene.add(mesh, material=material)
    assert not scene.render(create_camera(), OUTPUT_NAMES).id.any()
    mesh.vertices = vertices
    actual = scene.render(create_camera(), OUTPUT_NAMES)
    node.mesh = tinct.Mesh(vertices, faces)
    expected = scene.render(create_camera(), OUTPUT_NAMES)
    assert expected.id.sum() > 500
    assert_frames_close(actual, expected)


def test_update_changes_split_vertices_in_every_scene():
    tetrahedron = np.array([[9, 9, 9], [1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]])
    faces = [[1, 2, 3], [1, 4, 2], [1, 3, 4], [2, 4, 3]]
    mesh, scenes = tinct.Mesh(tetrahedron, faces), [tinct.Scene(), tinct.Scene()]
    for scene in scenes:
        scene.add(mesh)
    mesh.vertices = tetrahedron * (0.5, 0.8, 1)
    for scene in scenes:
        assert_frames_close(
            scene.render(create_camera(), OUTPUT_NAMES), render_geometry(tinct.Mesh(mesh.vertices, faces))
        )


def read_resident_byte_count():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE")


def measure_memory_growth(render_frame, frame_count):
    for index in range(200):
        render_frame(index)
    initial_byte_count = read_resident_byte_count()
    for index in range(frame_count):
        render_frame(index)
    return read_resident_byte_count() - initial_byte_count


def test_memory_is_constant_with_changing_vertices(scene):
    vertices, faces = create_grid(12)
    mesh, camera = tinct.Mesh(vertices, faces), create_camera(width=16, height=16)
    scene.add(mesh)

    def render_frame(index):
        mesh.vertices = vertices * (1 + index % 7 / 10)
        scene.render(camera, ("color", "depth"), samples=1)

    assert measure_memory_growth(render_frame, 10_000) < 500_000


def test_memory_is_constant_with_replaced_meshes_and_textures(scene):
    vertices, faces = create_grid(12)
    material, camera = scene.add_material(), create_camera(width=16, height=16)

    def render_frame(index):
        material.texture = np.full((32, 32), index % 256, np.uint8)
        node = scene.add(tinct.Mesh(vertices, faces), material=material)
        scene.render(camera, samples=1)
        scene.remove(node)

    assert measure_memory_growth(render_frame, 1000) < 500_000


def test_trimesh_matches_its_arrays():
    trimesh = pytest.importorskip("trimesh")
    sphere = trimesh.creation.icosphere(2)
    assert_frames_equal(render_geometry(sphere), render_geometry(tinct.Mesh(sphere.vertices, sphere.faces)))
    sphere.visual.vertex_colors = (200, 30, 30, 255)
    expected = render_geometry(tinct.Mesh(sphere.vertices, sphere.faces, colors=sphere.visual.vertex_colors))
    assert_frames_equal(render_geometry(sphere), expected)
    sphere.visual.face_colors = (200, 30, 30, 255)
    np.testing.assert_allclose(render_geometry(sphere).color, expected.color, atol=1)
    assert render_geometry(trimesh.PointCloud(sphere.vertices)).id.any()


def test_trimesh_scene_keeps_transforms_and_textures():
    trimesh, image_module = pytest.importorskip("trimesh"), pytest.importorskip("PIL.Image")
    visual = trimesh.visual.TextureVisuals(
        uv=QUAD_UVS * (1, -1) + (0, 1), image=image_module.fromarray(QUAD_COLORS[:, None])
    )
    trimesh_scene = trimesh.Scene()
    quad = trimesh.Trimesh(create_quad(), QUAD_FACES, visual=visual)
    trimesh_scene.add_geometry(quad, transform=trimesh.transformations.translation_matrix((0, 0, 1)))
    frame = render_geometry(trimesh_scene)
    assert frame.depth[24, 32] == pytest.approx(4)
    assert [frame.color[row, 32, :3].argmax() for row in (7, 18, 30)] == [0, 1, 2]
