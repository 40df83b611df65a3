"""Meshes, cameras and assertions that the tests share."""

import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np

import tinct

SOURCE_DIRECTORY = Path(__file__).parents[2]
OUTPUT_NAMES = ("color", "depth", "normal", "id")
QUAD_FACES = [[0, 1, 2], [0, 2, 3]]


def create_quad(half_size=1, z=0):
    return np.array([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]]) * half_size + (0, 0, z)


def create_grid(resolution=24):
    """A square in the xy plane that faces +z, as a grid with `resolution` vertices per side."""
    x, y = np.meshgrid(np.linspace(-1, 1, resolution), np.linspace(-1, 1, resolution))
    corner_indices = np.arange(resolution**2).reshape(resolution, resolution)[:-1, :-1].reshape(-1, 1)
    faces = (corner_indices + np.array([0, 1, resolution + 1, 0, resolution + 1, resolution])).reshape(-1, 3)
    return np.stack([x.ravel(), y.ravel(), np.zeros(resolution**2)], axis=1), faces


def create_camera(position=(0, 0, 5), **options):
    return tinct.Camera.look_at(position, **{"width": 64, "height": 48, **options})


def render_geometry(geometry, **keys):
    with tinct.Scene() as scene:
        scene.add(geometry, **keys)
        return scene.render(create_camera(), OUTPUT_NAMES)


def assert_frames_equal(actual, expected):
    for name in OUTPUT_NAMES:
        np.testing.assert_array_equal(getattr(actual, name), getattr(expected, name), err_msg=name)


def run_script(source):
    """Returns the standard output of a new interpreter that runs `source`, which must exit with status 0."""
    result = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(source)], capture_output=True, text=True, timeout=120
    )
    assert result.returncode == 0, result.stderr
    return result.stdout
