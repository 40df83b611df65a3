"""The scene: building, editing, rendering and pickling."""

import ctypes
import json
import os
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from . import _trimesh
from ._arrays import convert_integer
from ._assets import AssetTable, Mesh, Texture
from ._camera import Camera
from ._errors import InputError, NotFoundError
from ._frame import Frame, allocate_outputs
from ._library import PathLike, TinctNodeOptions, TinctViewBatch, encode_text, free_memory, library
from ._sections import Node, Section
from ._session import Session, SessionOptions


class PickledScene(NamedTuple):
    options: SessionOptions
    ini_text: bytes
    asset_names: list[tuple[Mesh | Texture, bytes]]
    added_node_names: dict[int, bytes]
    generated_name_count: int


def _make_paths_absolute(paths: Iterable[PathLike]) -> tuple[str, ...]:
    return tuple(os.path.abspath(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths))


def _get_common_image_size(cameras: Sequence[Camera]) -> tuple[int, int]:
    if not all(isinstance(camera, Camera) for camera in cameras):
        type_names = sorted({type(camera).__name__ for camera in cameras})
        raise TypeError(f"camera must be a Camera, a sequence of cameras or None (types={type_names})")
    sizes = {(camera.width, camera.height) for camera in cameras}
    if len(sizes) != 1:
        raise InputError(f"camera must list at least one camera, all of one size (sizes={sorted(sizes)})")
    return sizes.pop()


class Scene:
    """Nodes, materials, lights and effects, with `threads` threads to render them; 0 uses every available core.

    `plugin_dirs`, `asset_dirs` and `strict` correspond to `--plugin-dir`, `--asset-dir` and `--strict`.
    Any thread may call any method; the calls on one scene are serialized.
    """

    __slots__ = ("__weakref__", "_added_node_names", "_assets", "_generated_name_count", "_session")

    def __init__(
        self,
        *,
        threads: int = 0,
        plugin_dirs: Iterable[PathLike] = (),
        asset_dirs: Iterable[PathLike] = (),
        strict: bool = False,
    ) -> None:
        options = SessionOptions(threads, _make_paths_absolute(plugin_dirs), _make_paths_absolute(asset_dirs), strict)
        self._attach_session(Session(options))

    @classmethod
    def load(
        cls,
        path: PathLike,
        *,
        overrides: Iterable[str] = (),
        threads: int = 0,
        plugin_dirs: Iterable[PathLike] = (),
        asset_dirs: Iterable[PathLike] = (),
        strict: bool = False,
    ) -> Self:
        """Loads the scene file or model file at `path`. Each of `overrides` has the syntax of `--set`."""
        options = SessionOptions(threads, _make_paths_absolute(plugin_dirs), _make_paths_absolute(asset_dirs), strict)
        scene = cls.__new__(cls)
        scene._attach_session(Session(options, encode_text(path), tuple(overrides)))
        return scene

    def _attach_session(self, session: Session) -> None:
        self._session = session
        self._assets = AssetTable(session)
        self._added_node_names: dict[int, bytes] = {}
        self._generated_name_count = 0

    def close(self) -> None:
        """Frees the scene and its threads without waiting for garbage collection."""
        self._session.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    # ---- Sections ----

    @property
    def settings(self) -> Section:
        """The keys of `[render]`."""
        return Section(self, "render")

    @property
    def camera(self) -> Section:
        """The keys of `[camera]`, which `render` uses if its `camera` is None."""
        return Section(self, "camera")

    @property
    def environment(self) -> Section:
        return Section(self, "environment")

    @property
    def materials(self) -> dict[str, Section]:
        """Every material by name, including those of models."""
        with self._session:
            material_count = library.tinct_scene_list_materials(self._session.scene, None, 0)
            names = (ctypes.c_char_p * material_count)()
            library.tinct_scene_list_materials(self._session.scene, names, material_count)
            return {name: Section(self, "material", name) for name in map(os.fsdecode, filter(None, names))}

    def get_section(self, kind: str, name: str | None = None) -> Section:
        """The section `[kind name]`. If `name` is None, an assignment applies to every section of `kind`."""
        return Section(self, kind, name)

    def _generate_name(self, prefix: str) -> str:
        self._generated_name_count += 1
        return f"python-{prefix}-{self._generated_name_count}"

    def _add_section(self, kind: str, name: str | None, keys: dict[str, object]) -> Section:
        with self._session:
            section = Section(self, kind, self._generate_name(kind) if name is None else name)
            if not section.name or set(section.name) & set("]\r\n"):
                raise InputError(f"name must not be empty or contain ']' or a line break (name={name!r})")
            # An assignment creates a missing section atomically, except for a material.
            if kind == "material" or not keys:
                self.add_ini(f"[{kind} {section.name}]")
            section.set(**keys)
            return section

    def add_material(self, name: str | None = None, **keys: object) -> Section:
        """`keys` are those of `[material]`, and the parameters of the plugins that `shader` names."""
        return self._add_section("material", name, keys)

    def add_light(self, name: str | None = None, **keys: object) -> Section:
        """`keys` are those of `[light]`. The first light replaces the default studio lights."""
        return self._add_section("light", name, keys)

    def add_effect(self, plugin: str, **parameters: object) -> Section:
        """Appends the effect named `plugin`, and assigns its `parameters`."""
        return self._add_section("effect", plugin, parameters)

    def add_ini(self, text: str) -> None:
        """Adds the sections of `text`, which has the syntax of a scene file."""
        with self._session:
            self._assets.may_have_unused_assets = True
            self._session.call_function(library.tinct_scene_add, encode_text(text))

    # ---- Nodes ----

    def _register_asset(self, asset: Mesh | Texture) -> bytes:
        self._assets.may_have_unused_assets = True  # the replaced asset, or `asset` if the edit fails
        if asset not in self._assets.names:
            self._assets.add_asset(asset, self._generate_name("asset").encode())
        return self._assets.names[asset]

    def _add_empty_node(self, name: bytes) -> int:
        return int(self._session.call_function(library.tinct_scene_add_node, TinctNodeOptions(name)))

    def _configure_node(self, node: Node, geometry: Any, keys: dict[str, object]) -> None:
        if _trimesh.is_trimesh_scene(geometry):
            for child_geometry, transform in _trimesh.list_instances(geometry):
                inherited_keys = {"material": keys["material"]} if "material" in keys else {}
                self.add(child_geometry, name=None, parent=node, transform=transform, **inherited_keys)
            geometry = None
        elif _trimesh.is_trimesh_geometry(geometry):
            geometry, material_keys = _trimesh.convert_geometry(geometry)
            if material_keys and "material" not in keys:
                keys["material"] = self.add_material(None, **material_keys)
        elif not isinstance(geometry, Mesh | str | os.PathLike | None):
            raise TypeError(f"geometry must be a Mesh, a trimesh object, a path or None, not {type(geometry).__name__}")
        node.set(mesh=geometry, **keys)

    def add(self, geometry: object = None, name: str | None = None, **keys: object) -> Node:
        """Adds a node for `geometry`: a Mesh, a trimesh object, a model's path, a primitive's name, or None.

        If `name` is None, a name is generated. `keys` are those of `[node]`, and `transform`.
        """
        with self._session:
            encoded_name = encode_text(self._generate_name("node") if name is None else name)
            node = Node(self, self._add_empty_node(encoded_name))
            self._added_node_names[node.id] = encoded_name
            try:
                self._configure_node(node, geometry, keys)
            except BaseException:
                self.remove(node)
                raise
            return node

    def remove(self, node: Node) -> None:
        """Removes `node`, its descendants and their lights. Later nodes may reuse their IDs."""
        if not isinstance(node, Node) or node._scene is not self:
            raise InputError(f"node must be a node of this scene (node={node!r})")
        with self._session:
            self._session.call_function(library.tinct_scene_remove_node, node._get_valid_id())
            self._assets.may_have_unused_assets = True

    def find_node(self, name_or_id: str | int) -> Node:
        """Finds a node, also inside a model. `name_or_id` is the node's name, or a value of `Frame.id`."""
        with self._session:
            if isinstance(name_or_id, str):
                node_id = library.tinct_node_find(self._session.scene, encode_text(name_or_id))
            else:
                node_id = convert_integer(name_or_id, "id", 0)
            if node_id == 0:
                raise NotFoundError(f"there is no node {name_or_id!r}")
            node = Node(self, node_id)
            node["visible"]  # raises if the id is unused
            return node

    def compute_bounds(self, time: float = 0) -> NDArray[np.float64]:
        """The minimum and the maximum corner of the scene in world space at `time` seconds, of shape (2, 3)."""
        bounds = np.empty((2, 3))
        with self._session:
            self._assets.synchronize_assets()
            self._session.call_function(library.tinct_scene_get_bounds, 0, float(time), bounds.ctypes.data)
        return bounds

    # ---- Rendering ----

    def _create_view_batch(self, cameras: Sequence[Camera] | None, time: float) -> TinctViewBatch:
        if cameras is None:
            scene_info = library.tinct_scene_info(self._session.scene)
            return TinctViewBatch(None, 1, scene_info.width, scene_info.height)
        image_size = _get_common_image_size(cameras)
        view_cameras = [camera._view_camera or camera._fit_to_scene(self._session, time) for camera in cameras]
        return TinctViewBatch(b"".join(view_cameras), len(view_cameras), *image_size)

    def render(
        self,
        camera: Camera | Iterable[Camera] | None = None,
        outputs: str | Iterable[str] = ("color",),
        *,
        samples: int | None = None,
        time: float = 0,
    ) -> Frame:
        """Renders the scene at `time` seconds with `camera`: a Camera, an iterable of them, or None for `self.camera`.

        `outputs` are among "color", "depth", "normal", "id" and "linear_color". `samples` is 1 or 4, and
        defaults to `settings.samples`.
        """
        is_single_view = camera is None or isinstance(camera, Camera)
        cameras = None if camera is None else [camera] if isinstance(camera, Camera) else list(camera)
        session, time = self._session, float(time)
        with session:
            self._assets.synchronize_assets()
            batch = self._create_view_batch(cameras, time)
            batch.samples = 0 if samples is None else convert_integer(samples, "samples", 1)
            shape = (batch.view_count, batch.height, batch.width)[is_single_view:]
            arrays, render_outputs = allocate_outputs([outputs] if isinstance(outputs, str) else outputs, shape)
            session.call_interruptibly(
                library.tinct_python_render_views, session.scene, time, batch, render_outputs, len(arrays)
            )
        return Frame(arrays, shape)

    # ---- Serialization ----

    def _query_text(self, library_function: Any) -> bytes:
        with self._session:
            self._assets.synchronize_assets()
            address = self._session.call_function(library_function)
            text = ctypes.string_at(address)
            free_memory(address)
        return text

    def describe(self) -> dict[str, Any]:
        """The counts, measurements and contents of the scene, with the fields of `tinct info --json`."""
        return dict(json.loads(self._query_text(library.tinct_scene_describe)))

    def to_ini(self) -> str:
        """The scene as a scene file. Meshes and textures from arrays appear by generated names."""
        return os.fsdecode(self._query_text(library.tinct_scene_to_ini))

    def __getstate__(self) -> PickledScene:
        with self._session:
            ini_text = os.fsencode(self.to_ini())
            node_names = {
                node_id: name
                for node_id, name in self._added_node_names.items()
                if library.tinct_node_name(self._session.scene, node_id) == name
            }
            asset_names = list(self._assets.names.items())
            return PickledScene(self._session.options, ini_text, asset_names, node_names, self._generated_name_count)

    def _restore_node_ids(self, names: dict[int, bytes]) -> None:
        """Creates an empty node for each id in `names`.

        A new node takes the lowest unused id, so placeholder nodes occupy the ids that `names` lacks.
        """
        for node_id in range(1, max(names, default=0) + 1):
            self._add_empty_node(names.get(node_id, b"python-placeholder-%d" % node_id))
        for node_id in range(1, max(names, default=0)):
            if node_id not in names:
                self._session.call_function(library.tinct_scene_remove_node, node_id)
        self._added_node_names = dict(names)

    def __setstate__(self, state: PickledScene) -> None:
        self._attach_session(Session(state.options))
        self._generated_name_count = state.generated_name_count
        with self._session:
            for asset, name in state.asset_names:
                self._assets.add_asset(asset, name)
            self._restore_node_ids(state.added_node_names)
            self._session.call_function(library.tinct_scene_add, state.ini_text)
