"""Meshes and textures from arrays. Each scene that uses such an asset stores a copy."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arrays
from ._errors import InputError
from ._library import TinctMeshData, TinctTextureData, library
from ._session import Session


def _get_address(array: NDArray[Any] | None) -> int | None:
    return None if array is None else int(array.ctypes.data)


class Mesh:
    """Triangles, lines or points, for `faces` of shape (N, 3), (N, 2) or (N, 1). Without `faces`, a point cloud.

    `vertices` has shape (N, 3). `normals`, `uvs` (from the image's top left corner) and `colors` (sRGB) have one row
    per vertex.
    """

    __slots__ = ("_colors", "_current_array", "_faces", "_normals", "_rest_vertices", "_uvs")

    def __init__(
        self,
        vertices: ArrayLike,
        faces: ArrayLike | None = None,
        *,
        normals: ArrayLike | None = None,
        uvs: ArrayLike | None = None,
        colors: ArrayLike | None = None,
    ) -> None:
        if hasattr(self, "_current_array"):
            raise InputError("a Mesh cannot be initialized twice")
        positions = _arrays.copy_floats(vertices, "vertices", (None, 3))
        vertex_count = _arrays.convert_integer(len(positions), "len(vertices)", 1)
        self._faces = _arrays.copy_indices(
            np.arange(vertex_count)[:, None] if faces is None else faces, "faces", vertex_count
        )
        self._normals = None if normals is None else _arrays.copy_floats(normals, "normals", (vertex_count, 3))
        self._uvs = None if uvs is None else _arrays.copy_floats(uvs, "uvs", (vertex_count, 2))
        self._colors = None if colors is None else _arrays.copy_linear_colors(colors, "colors", vertex_count)
        # `_current_array` is replaced and never modified, so a scene detects a stale copy by comparing identities.
        self._current_array = self._rest_vertices = positions

    @property
    def vertices(self) -> NDArray[np.float32]:
        """Read-only positions. Assigning an array of the same shape keeps the topology and regenerates the normals."""
        return _arrays.create_read_only_view(self._current_array)

    @vertices.setter
    def vertices(self, vertices: ArrayLike) -> None:
        self._current_array = _arrays.copy_floats(vertices, "vertices", self._rest_vertices.shape)

    @property
    def faces(self) -> NDArray[np.uint32]:
        return _arrays.create_read_only_view(self._faces)

    def __repr__(self) -> str:
        return f"<tinct.Mesh: {len(self._current_array)} vertices, {len(self._faces)} faces>"

    def _add_to_session(self, session: Session, name: bytes) -> NDArray[Any]:
        """Adds the mesh to `session` as `name`, and returns the array that the scene has copied."""
        attribute_addresses = map(_get_address, (self._rest_vertices, self._normals, self._uvs, self._colors))
        faces = self._faces
        mesh_data = TinctMeshData(
            len(self._rest_vertices), *attribute_addresses, faces.size, _get_address(faces), faces.shape[1]
        )
        session.call_function(library.tinct_scene_add_mesh, name, mesh_data)
        return self._rest_vertices

    def _update_in_session(self, session: Session, name: bytes) -> NDArray[Any]:
        vertices = self._current_array
        session.call_function(library.tinct_scene_update_vertices, name, _get_address(vertices), len(vertices))
        return vertices

    def _remove_from_session(self, session: Session, name: bytes) -> bool:
        """Returns False if a key in `session` still references `name`."""
        return bool(library.tinct_scene_remove_mesh(session.scene, name, None))


class Texture:
    """An image, for `pixels` of shape (height, width) or (height, width, 1, 3 or 4), top row first.

    `pixels` are sRGB from 0 to 255 or from 0 to 1. With `hdr`, they are linear light without an upper bound.
    """

    __slots__ = ("_current_array", "_is_hdr")

    def __init__(self, pixels: ArrayLike, *, hdr: bool = False) -> None:
        self._is_hdr = hdr
        self.pixels = pixels

    @property
    def pixels(self) -> NDArray[Any]:
        """Read-only RGBA. Assigning an array, of any size, replaces the image in every scene."""
        return _arrays.create_read_only_view(self._current_array)

    @pixels.setter
    def pixels(self, pixels: ArrayLike) -> None:
        array = _arrays.convert_to_array(pixels, "pixels")
        array = array[..., None] if array.ndim == 2 else array
        _arrays.check_shape(array, "pixels", (None, None, None))
        _arrays.convert_integer(max(array.shape), "max(pixels.shape)", 0)
        if self._is_hdr:
            _arrays.check_range(array, "pixels", 0, _arrays.MAX_MAGNITUDE)
            self._current_array = _arrays.copy_rgba(array, "pixels", np.float32, 1)
            return
        if _arrays.get_color_scale(array, "pixels") == 1:
            array = np.rint(array.astype(np.float32) * 255)
        self._current_array = _arrays.copy_rgba(array, "pixels", np.uint8, 255)

    def __repr__(self) -> str:
        return f"<tinct.Texture: {self._current_array.shape[1]}x{self._current_array.shape[0]}>"

    def _submit_pixels(self, session: Session, name: bytes, library_function: Any) -> NDArray[Any]:
        pixels = self._current_array
        height, width, _ = pixels.shape
        texture_data = TinctTextureData(pixels.dtype == np.float32, _get_address(pixels), pixels.nbytes, width, height)
        session.call_function(library_function, name, texture_data)
        return pixels

    def _add_to_session(self, session: Session, name: bytes) -> NDArray[Any]:
        return self._submit_pixels(session, name, library.tinct_scene_add_texture)

    def _update_in_session(self, session: Session, name: bytes) -> NDArray[Any]:
        return self._submit_pixels(session, name, library.tinct_scene_update_texture)

    def _remove_from_session(self, session: Session, name: bytes) -> bool:
        return bool(library.tinct_scene_remove_texture(session.scene, name, None))


class AssetTable:
    """The meshes and textures that one scene has copied. The caller holds the session's lock."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self.names: dict[Mesh | Texture, bytes] = {}
        self._copied_arrays: dict[Mesh | Texture, NDArray[Any]] = {}
        self.may_have_unused_assets = False

    def add_asset(self, asset: Mesh | Texture, name: bytes) -> None:
        self._copied_arrays[asset] = asset._add_to_session(self._session, name)
        self.names[asset] = name

    def synchronize_assets(self) -> None:
        """Frees the assets that no key references, and copies the arrays that were assigned since the last call."""
        if self.may_have_unused_assets:
            self.may_have_unused_assets = False
            for asset, name in list(self.names.items()):
                if asset._remove_from_session(self._session, name):
                    del self.names[asset], self._copied_arrays[asset]
        for asset, array in self._copied_arrays.items():
            if asset._current_array is not array:
                self._copied_arrays[asset] = asset._update_in_session(self._session, self.names[asset])
