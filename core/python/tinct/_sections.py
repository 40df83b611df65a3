"""Handles to the sections of a scene, whose attributes are the keys of a scene file."""

import os
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ._arrays import convert_to_array, copy_floats
from ._assets import Mesh, Texture
from ._errors import InputError, NotFoundError
from ._library import TinctAssignment, TinctPropertyPath, TinctValue, encode_text, library

if TYPE_CHECKING:
    from ._scene import Scene

VALUE_NUMBER, VALUE_BOOLEAN, VALUE_VECTOR, VALUE_COLOR, VALUE_STRING = range(5)  # TinctValueType


def _convert_to_c_value(scene: "Scene", key: str, value: Any) -> TinctValue:
    if isinstance(value, Section):
        if value._scene is not scene:
            raise InputError(f"{key} is {value!r}, which belongs to another scene")
        value = value._get_valid_id() if isinstance(value, Node) else value.name
    if isinstance(value, Mesh | Texture):
        return TinctValue(VALUE_STRING, string=scene._register_asset(value))
    if value is None or isinstance(value, str | os.PathLike):
        scene._assets.may_have_unused_assets = True
        return TinctValue(VALUE_STRING, string=b"none" if value is None else encode_text(value))
    array = convert_to_array(value, key)
    if array.ndim >= 2:
        return _convert_to_c_value(scene, key, Texture(array))
    if array.shape not in ((), (3,)):
        raise InputError(f"{key} must be a number or a vector of 3 numbers (shape={array.shape})")
    return TinctValue(VALUE_VECTOR if array.ndim else VALUE_NUMBER, tuple(array.astype(float).reshape(-1)))


def _convert_to_python_value(value: TinctValue) -> Any:
    if value.type == VALUE_STRING:
        return os.fsdecode(value.string)
    if value.type == VALUE_BOOLEAN:
        return bool(value.numbers[0])
    return value.numbers[0] if value.type == VALUE_NUMBER else tuple(value.numbers)


class Section:
    """A material, a light, an effect, or a scene's settings. `section.key` and `section["key"]` access its keys."""

    __slots__ = ("_kind", "_name", "_scene")

    def __init__(self, scene: "Scene", kind: str, name: str | None = None) -> None:
        self._scene = scene
        self._kind = kind
        self._name = name

    @property
    def name(self) -> str | None:
        return self._name

    def _create_property_path(self, key: str) -> TinctPropertyPath:
        name = None if self._name is None else encode_text(self._name)
        return TinctPropertyPath(encode_text(self._kind), name, encode_text(key))

    def set(self, **keys: object) -> None:
        """Assigns `keys` as one edit: if any key is invalid, no key changes."""
        scene = self._scene
        with scene._session:
            assignments = [
                TinctAssignment(self._create_property_path(key), _convert_to_c_value(scene, key, value))
                for key, value in keys.items()
            ]
            assignment_array = (TinctAssignment * len(assignments))(*assignments)
            scene._session.call_function(library.tinct_scene_set_properties, assignment_array, len(assignment_array))

    def __getitem__(self, key: str) -> Any:
        value = TinctValue()
        with self._scene._session:
            property_path = self._create_property_path(key)
            self._scene._session.call_function(library.tinct_scene_get_property, property_path, value)
            return _convert_to_python_value(value)

    def __setitem__(self, key: str, value: object) -> None:
        self.set(**{key: value})

    def __getattr__(self, key: str) -> Any:
        if key.startswith("_"):
            raise AttributeError(key)
        try:
            return self[key]
        except InputError as error:
            raise AttributeError(str(error)) from None

    def __setattr__(self, key: str, value: object) -> None:
        if key.startswith("_"):
            object.__setattr__(self, key, value)
        else:
            self[key] = value

    def __repr__(self) -> str:
        return f"<tinct [{self._kind}{' ' + self._name if self._name else ''}]>"


class Node(Section):
    """A node. Besides the keys of `[node]`, a node has `transform`, its 4x4 matrix in the parent's space."""

    __slots__ = ("_id",)

    def __init__(self, scene: "Scene", node_id: int) -> None:
        name = library.tinct_node_name(scene._session.scene, node_id)
        super().__init__(scene, "node", None if name is None else os.fsdecode(name))
        self._id = node_id

    @property
    def id(self) -> int:
        """The node's value in `Frame.id`."""
        return self._id

    def _get_valid_id(self) -> int:
        """Returns the ID, or raises NotFoundError if the node was removed. IDs are reused, so names are compared."""
        name = library.tinct_node_name(self._scene._session.scene, self._id)
        if name != (None if self._name is None else encode_text(self._name)):
            raise NotFoundError(f"node {self._name!r} was removed (id={self._id})")
        return self._id

    def _create_property_path(self, key: str) -> TinctPropertyPath:
        return TinctPropertyPath(key=encode_text(key), node_id=self._get_valid_id())

    @property
    def transform(self) -> NDArray[np.float64]:
        matrix = np.empty((4, 4))
        with self._scene._session:
            self._scene._session.call_function(library.tinct_node_get_matrix, self._get_valid_id(), matrix.ctypes.data)
        return matrix

    def set(self, **keys: Any) -> None:
        """Assigns `keys` as one edit, except `transform`, which is assigned in a second edit."""
        matrix = copy_floats(keys.pop("transform"), "transform", (4, 4), np.float64) if "transform" in keys else None
        with self._scene._session:
            if keys:
                super().set(**keys)
            if matrix is not None:
                self._scene._session.call_function(
                    library.tinct_node_set_matrix, self._get_valid_id(), matrix.ctypes.data
                )
