"""Compares cameras with the pinhole model, and camera lists with single renders."""

import numpy as np
import pytest
from fixtures import OUTPUT_NAMES, QUAD_FACES, assert_frames_equal, create_camera, create_quad

import tinct

IMAGE_WIDTH, IMAGE_HEIGHT = 96, 72
INTRINSIC_MATRIX = np.array([[130, 0, 21.3], [0, 85, 50.8], [0, 0, 1]])


def create_pose(angle=0.4, position=(0.3, -0.2, 0.5)):
    pose = np.eye(4)
    pose[:3, :3] = [[np.cos(angle), 0, np.sin(angle)], [0, 1, 0], [-np.sin(angle), 0, np.cos(angle)]]
    pose[:3, 3] = position
    return pose


def compute_rays():
    x, y = np.meshgrid(np.arange(IMAGE_WIDTH), np.arange(IMAGE_HEIGHT))
    return np.stack([x, y, np.ones_like(x)], axis=-1) @ np.linalg.inv(INTRINSIC_MATRIX).T


@pytest.mark.parametrize("samples", [1, 4])
@pytest.mark.parametrize("supersample", [1, 2])
def test_tilted_plane_has_analytic_depth_and_normal(scene, samples, supersample):
    pose, vertices = create_pose(), create_quad(6.0)
    vertices[:, 2] = 4 + 0.3 * vertices[:, 0] - 0.25 * vertices[:, 1]
    node = scene.add(tinct.Mesh(vertices @ pose[:3, :3].T + pose[:3, 3], QUAD_FACES))
    scene.settings.supersample = supersample
    frame = scene.render(
        tinct.Camera.from_intrinsics(INTRINSIC_MATRIX, IMAGE_WIDTH, IMAGE_HEIGHT, pose), OUTPUT_NAMES, samples=samples
    )
    plane_normal = np.array([-0.3, 0.25, 1])
    assert np.abs(frame.depth - 4 / (compute_rays() @ plane_normal)).max() < 1e-3
    assert np.abs(frame.normal + pose[:3, :3] @ plane_normal / np.linalg.norm(plane_normal)).max() < 1e-3
    assert (frame.id == node.id).all()


def test_rectangle_covers_its_projected_pixels_at_the_image_corner(scene):
    rays = compute_rays()
    scene.add(tinct.Mesh(create_quad(0.2) + rays[3, 92] * 3, QUAD_FACES))
    frame = scene.render(tinct.Camera.from_intrinsics(INTRINSIC_MATRIX, IMAGE_WIDTH, IMAGE_HEIGHT), "id")
    np.testing.assert_array_equal(frame.id > 0, (np.abs(rays - rays[3, 92]) * 3 < 0.2).all(axis=-1))


def test_off_center_view_is_a_crop_of_a_centered_view(scene):
    scene.settings.set(shadows=True, shadow_softness=0.3)
    scene.add("sphere", position=(0.9, -0.5, 4), scale=0.4, material=scene.add_material(metallic=1, roughness=0.4))
    scene.add(tinct.Mesh(create_quad(4, z=5), QUAD_FACES))
    scene.add_light(direction=(1.2, -0.1, 1))
    centered_camera = tinct.Camera.from_intrinsics([[130, 0, 99.5], [0, 85, 74.5], [0, 0, 1]], 200, 150)
    shifted_camera = tinct.Camera.from_intrinsics([[130, 0, -0.5], [0, 85, 64.5], [0, 0, 1]], IMAGE_WIDTH, IMAGE_HEIGHT)
    expected = scene.render(centered_camera).color[10 : 10 + IMAGE_HEIGHT, 100 : 100 + IMAGE_WIDTH].astype(int)
    actual = scene.render(shifted_camera).color
    assert np.abs(actual - expected).mean() < 0.5
    scene.settings.shadows = False
    unshadowed_color = scene.render(centered_camera).color[10 : 10 + IMAGE_HEIGHT, 100 : 100 + IMAGE_WIDTH].astype(int)
    assert np.abs(actual - unshadowed_color).mean() > 2
    assert np.abs(scene.render(shifted_camera).color - unshadowed_color).max() <= 2


def test_point_light_falls_off_from_the_pixel_below_the_light(scene):
    rays = compute_rays()
    scene.add(tinct.Mesh(create_quad(9, z=3), QUAD_FACES), material=scene.add_material(roughness=1))
    scene.add_light(position=rays[20, 70] * 3 - (0, 0, 0.1), falloff=2, intensity=0.01)
    camera = tinct.Camera.from_intrinsics(INTRINSIC_MATRIX, IMAGE_WIDTH, IMAGE_HEIGHT)
    frame = scene.render(camera, "linear_color", samples=1)
    assert np.unravel_index(frame.linear_color[..., 0].argmax(), (IMAGE_HEIGHT, IMAGE_WIDTH)) == (20, 70)


def test_scene_file_intrinsics_match_from_intrinsics(scene):
    scene.add("torus", position=(0, 0, 4))
    scene.add_ini(
        f"[render]\nwidth = {IMAGE_WIDTH}\nheight = {IMAGE_HEIGHT}\n"
        "[camera]\nposition = 0 0 0\ntarget = 0 0 1\nup = 0 -1 0\n"
        "fx = 130\nfy = 85\ncx = 21.3\ncy = 50.8\n"
    )
    expected = scene.render(tinct.Camera.from_intrinsics(INTRINSIC_MATRIX, IMAGE_WIDTH, IMAGE_HEIGHT), OUTPUT_NAMES)
    assert expected.id.any()
    assert_frames_equal(scene.render(outputs=OUTPUT_NAMES), expected)


def test_fitted_camera_with_intrinsics_shows_the_whole_model(scene):
    scene.add("cube")
    scene.settings.set(width=IMAGE_WIDTH, height=IMAGE_HEIGHT)
    scene.camera.set(fx=130, fy=85, cx=30, cy=45)
    mask = scene.render(outputs="id").id > 0
    assert mask.sum() == mask[1:-1, 1:-1].sum() > 400


@pytest.mark.parametrize("orthographic", [False, True])
def test_fit_matches_the_scene_camera_and_follows_edits(scene, orthographic):
    node = scene.add("knot")
    camera = tinct.Camera.fit(64, 48, azimuth=70, elevation=-10, orthographic=orthographic)
    fitted_ids = scene.render(camera, "id").id
    assert (scene.settings.width, scene.camera.azimuth) == (1024, 35)
    node.position = (100, 0, 0)
    assert (scene.render(camera, "id").id != fitted_ids).sum() <= 2
    scene.settings.set(width=64, height=48)
    scene.camera.set(azimuth=70, elevation=-10, projection="orthographic" if orthographic else "perspective")
    assert (scene.render(outputs="id").id != fitted_ids).sum() <= 2
    assert fitted_ids.sum() > 500


def test_clip_planes_remove_geometry(scene):
    scene.add(tinct.Mesh(create_quad(), QUAD_FACES))
    frames = scene.render([create_camera(near=4, far=6), create_camera(near=5.5), create_camera(far=4.5)], "id")
    assert [bool(frame.id.any()) for frame in frames] == [True, False, False]


@pytest.mark.parametrize("samples", [1, 4])
def test_camera_list_matches_single_renders(scene, samples):
    scene.settings.set(shadows=True, ground=True)
    scene.add("knot")
    scene.add("cube", position=(1.5, 0, 0), scale=0.4, material=scene.add_material(opacity=0.6))
    cameras = [create_camera((6 * np.sin(angle), 2, 6 * np.cos(angle))) for angle in range(6)]
    cameras.append(tinct.Camera.fit(64, 48))
    frames = scene.render(cameras, OUTPUT_NAMES, samples=samples)
    assert frames.color.shape == (7, 48, 64, 4)
    assert frames.normal.shape == (7, 48, 64, 3)
    assert not np.array_equal(frames.color[0], frames.color[1])
    for camera, frame in zip(cameras, frames, strict=True):
        assert_frames_equal(frame, scene.render(camera, OUTPUT_NAMES, samples=samples))
    assert scene.render(cameras[:1], "depth").depth.shape == (1, 48, 64)
    assert scene.settings.samples == 4
