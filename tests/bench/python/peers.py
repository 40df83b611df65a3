"""Tinct, pyrender on llvmpipe and PyBullet's CPU renderer behind one interface."""

import os
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

import tinct

os.environ.setdefault("PYOPENGL_PLATFORM", "egl")
os.environ.setdefault("EGL_PLATFORM", "surfaceless")
os.environ.setdefault("GALLIUM_DRIVER", "llvmpipe")
os.environ.setdefault("__EGL_VENDOR_LIBRARY_DIRS", "/usr/share/glvnd/egl_vendor.d")

import pybullet
import pyrender
from OpenGL import GL

Array = NDArray[Any]
NEAR_DISTANCE, FAR_DISTANCE = 0.5, 20.0
OPENGL_FROM_OPENCV = np.diag([1.0, -1.0, -1.0, 1.0])


@dataclass
class Workload:
    vertices: Array
    normals: Array
    faces: Array
    width: int
    height: int
    intrinsics: Array
    poses: list[Array]  # world_from_camera, in OpenCV's convention


class Renderer(Protocol):
    def render_views(self) -> list[Array]:
        """Renders color and depth for each pose, and returns the depths."""

    def update_vertices(self, vertices: Array) -> None: ...

    def close(self) -> None: ...


class TinctRenderer:
    """The default material and lights."""

    def __init__(self, workload: Workload) -> None:
        self.scene = tinct.Scene()
        self.mesh = tinct.Mesh(workload.vertices, workload.faces)
        self.scene.add(self.mesh)
        self.cameras = [
            tinct.Camera.from_intrinsics(workload.intrinsics, workload.width, workload.height, pose)
            for pose in workload.poses
        ]

    def render_views(self) -> list[Array]:
        return list(self.scene.render(self.cameras, ("color", "depth"), samples=1).depth)

    def update_vertices(self, vertices: Array) -> None:
        self.mesh.vertices = vertices

    def close(self) -> None:
        self.scene.close()


class PyrenderRenderer:
    """One directional light. pyrender's offscreen framebuffer always has 4 samples. An update keeps the old normals."""

    def __init__(self, workload: Workload) -> None:
        self.workload = workload
        self.renderer = pyrender.OffscreenRenderer(workload.width, workload.height)
        if b"llvmpipe" not in GL.glGetString(GL.GL_RENDERER):
            raise RuntimeError(f"pyrender does not run on llvmpipe (GL_RENDERER={GL.glGetString(GL.GL_RENDERER)})")
        self.scene = pyrender.Scene(ambient_light=(0.1, 0.1, 0.1))
        self.mesh_node = self.add_mesh(workload.vertices)
        (fx, _, cx), (_, fy, cy), _ = workload.intrinsics
        # pyrender's pixel centers are at half-integers.
        self.camera_node = self.scene.add(
            pyrender.IntrinsicsCamera(fx, fy, cx + 0.5, cy + 0.5, NEAR_DISTANCE, FAR_DISTANCE)
        )
        self.scene.add(pyrender.DirectionalLight(intensity=3), parent_node=self.camera_node)

    def add_mesh(self, vertices: Array) -> Any:
        primitive = pyrender.Primitive(vertices, normals=self.workload.normals, indices=self.workload.faces)
        return self.scene.add(pyrender.Mesh([primitive]))

    def render_views(self) -> list[Array]:
        depths = []
        for pose in self.workload.poses:
            self.scene.set_pose(self.camera_node, pose @ OPENGL_FROM_OPENCV)
            depths.append(self.renderer.render(self.scene)[1])
        return depths

    def update_vertices(self, vertices: Array) -> None:
        self.scene.remove_node(self.mesh_node)
        self.mesh_node = self.add_mesh(vertices)

    def close(self) -> None:
        self.renderer.delete()


class PyBulletRenderer:
    """TinyRenderer, without a segmentation mask. An update keeps the old normals."""

    def __init__(self, workload: Workload) -> None:
        self.workload = workload
        self.normals, self.indices = workload.normals.tolist(), workload.faces.ravel().tolist()
        pybullet.connect(pybullet.DIRECT)
        self.body_id = self.add_body(workload.vertices)
        fov = np.degrees(2 * np.arctan(workload.height / 2 / workload.intrinsics[1, 1]))
        self.projection = pybullet.computeProjectionMatrixFOV(
            fov, workload.width / workload.height, NEAR_DISTANCE, FAR_DISTANCE
        )
        self.view_matrices = [np.linalg.inv(pose @ OPENGL_FROM_OPENCV).T.ravel().tolist() for pose in workload.poses]

    def add_body(self, vertices: Array) -> Any:
        shape_id = pybullet.createVisualShape(
            pybullet.GEOM_MESH, vertices=vertices.tolist(), indices=self.indices, normals=self.normals
        )
        return pybullet.createMultiBody(baseVisualShapeIndex=shape_id)

    def render_views(self) -> list[Array]:
        size = self.workload.width, self.workload.height
        options = {"renderer": pybullet.ER_TINY_RENDERER, "flags": pybullet.ER_NO_SEGMENTATION_MASK}
        return [pybullet.getCameraImage(*size, view, self.projection, **options)[3] for view in self.view_matrices]

    def update_vertices(self, vertices: Array) -> None:
        pybullet.removeBody(self.body_id)
        self.body_id = self.add_body(vertices)

    def close(self) -> None:
        pybullet.disconnect()
