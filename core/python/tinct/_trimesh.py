"""Converts trimesh's objects by their attributes, without importing trimesh."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._assets import Mesh, Texture


def is_trimesh_scene(candidate: object) -> bool:
    return hasattr(candidate, "graph") and hasattr(candidate, "geometry")


def is_trimesh_geometry(candidate: object) -> bool:
    return not isinstance(candidate, Mesh) and hasattr(candidate, "vertices")


def list_instances(scene: Any) -> Iterator[tuple[Any, NDArray[np.float64]]]:
    """Yields each geometry of `scene`, a trimesh.Scene, with its world transform."""
    for node_name in scene.graph.nodes_geometry:
        transform, geometry_name = scene.graph[node_name]
        yield scene.geometry[geometry_name], transform


def _convert_textured_mesh(geometry: Any) -> tuple[Mesh, dict[str, object]]:
    material, uvs = geometry.visual.material, geometry.visual.uv
    image = getattr(material, "baseColorTexture", None) or getattr(material, "image", None)
    if image is None or uvs is None:
        colors = np.broadcast_to(np.asarray(material.main_color, np.uint8), (len(geometry.vertices), 4))
        return Mesh(geometry.vertices, geometry.faces, colors=colors), {}
    # trimesh's v axis points up.
    mesh = Mesh(geometry.vertices, geometry.faces, uvs=np.asarray(uvs) * (1, -1) + (0, 1))
    return mesh, {"texture": Texture(np.asarray(image.convert("RGBA")))}


def convert_geometry(geometry: Any) -> tuple[Mesh, dict[str, object]]:
    """Returns the mesh of `geometry`, a Trimesh or a PointCloud, and the keys of its material."""
    faces = getattr(geometry, "faces", None)
    visual: Any = getattr(geometry, "visual", None)
    visual_kind = getattr(visual, "kind", None)
    if visual_kind == "texture":
        return _convert_textured_mesh(geometry)
    if visual_kind == "face":
        corner_positions = np.asarray(geometry.vertices)[faces].reshape(-1, 3)
        colors = np.repeat(visual.face_colors, 3, axis=0)
        return Mesh(corner_positions, np.arange(len(corner_positions)).reshape(-1, 3), colors=colors), {}
    has_colors = visual_kind == "vertex" and len(visual.vertex_colors) > 0
    return Mesh(geometry.vertices, faces, colors=visual.vertex_colors if has_colors else None), {}
