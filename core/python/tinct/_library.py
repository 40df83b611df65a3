"""The ctypes declarations of the public headers. ctypes releases the GIL during each call."""

import ctypes
import os
from collections.abc import Iterable
from ctypes import POINTER, Structure, c_bool, c_char, c_char_p, c_double, c_int, c_size_t, c_uint32, c_void_p
from pathlib import Path
from typing import Any, TypeAlias

from ._errors import InputError, create_exception

PathLike: TypeAlias = str | os.PathLike[str]

# TINCT_CORE_DIRECTORY selects the `core` directory of a build, for running the package from its source.
CORE_DIRECTORY = Path(os.environ.get("TINCT_CORE_DIRECTORY") or Path(__file__).parent / "core")
PROGRAM_PATH = CORE_DIRECTORY / "tools/cli/tinct"

Vector = c_double * 3


class TinctError(Structure):
    _fields_ = (("message", c_char * 1020), ("code", c_int))


class WarningLog(Structure):
    _fields_ = (("text_size", c_size_t), ("dropped_count", c_size_t), ("text", c_char * (1 << 16)))


class TinctEngineOptions(Structure):
    _fields_ = (("threads", c_int), ("plugin_dirs", POINTER(c_char_p)), ("on_warning", c_void_p), ("user", c_void_p))


class TinctLoadOptions(Structure):
    _fields_ = (
        ("asset_dirs", POINTER(c_char_p)),
        ("overrides", POINTER(c_char_p)),
        ("shader", c_char_p),
        ("strict", c_bool),
        ("turntable", c_bool),
    )


class TinctSceneInfo(Structure):
    _fields_ = (
        ("width", c_int),
        ("height", c_int),
        ("frames", c_int),
        ("fps", c_double),
        ("transparent", c_bool),
        ("animated", c_bool),
        ("node_count", c_uint32),
    )


class TinctValue(Structure):
    _fields_ = (("type", c_int), ("numbers", Vector), ("string", c_char_p))


class TinctPropertyPath(Structure):
    _fields_ = (("kind", c_char_p), ("name", c_char_p), ("key", c_char_p), ("node_id", c_uint32))


class TinctAssignment(Structure):
    _fields_ = (("path", TinctPropertyPath), ("value", TinctValue))


class TinctMeshData(Structure):
    _fields_ = (
        ("vertex_count", c_uint32),
        ("positions", c_void_p),
        ("normals", c_void_p),
        ("uvs", c_void_p),
        ("colors", c_void_p),
        ("index_count", c_uint32),
        ("indices", c_void_p),
        ("corners", c_int),
    )


class TinctTextureData(Structure):
    _fields_ = (
        ("format", c_int),
        ("data", c_void_p),
        ("byte_count", c_size_t),
        ("width", c_int),
        ("height", c_int),
        ("stride", c_size_t),
    )


class TinctNodeOptions(Structure):
    _fields_ = (
        ("name", c_char_p),
        ("parent", c_uint32),
        ("mesh", c_char_p),
        ("divisions", c_int),
        ("material", c_char_p),
    )


class TinctCamera(Structure):
    _fields_ = (
        ("position", Vector),
        ("target", Vector),
        ("up", Vector),
        ("orthographic", c_bool),
        ("fov", c_double),
        ("height", c_double),
    )


class TinctViewCamera(Structure):
    _fields_ = (("camera", TinctCamera), ("intrinsics", c_double * 4), ("near", c_double), ("far", c_double))


class TinctFitOptions(Structure):
    _fields_ = (
        ("width", c_int),
        ("height", c_int),
        ("up", Vector),
        ("azimuth", c_double),
        ("elevation", c_double),
        ("fov", c_double),
        ("margin", c_double),
        ("is_orthographic", c_bool),
    )


class TinctViewBatch(Structure):
    _fields_ = (
        ("cameras", c_char_p),
        ("view_count", c_size_t),
        ("width", c_int),
        ("height", c_int),
        ("samples", c_int),
    )


class TinctRenderOutput(Structure):
    _fields_ = (("kind", c_int), ("data", c_void_p), ("stride", c_size_t))


class TinctWriterOptions(Structure):
    _fields_ = (
        ("format", c_void_p),
        ("width", c_int),
        ("height", c_int),
        ("fps", c_double),
        ("transparent", c_bool),
        ("quality", c_int),
        ("threads", c_int),
    )


_ERROR_POINTER = POINTER(TinctError)

# The result type, then the parameter types.
_FUNCTION_PROTOTYPES: dict[str, tuple[Any, ...]] = {
    "tinct_version": (c_char_p,),
    "tinct_engine_create": (c_void_p, POINTER(TinctEngineOptions), _ERROR_POINTER),
    "tinct_engine_destroy": (None, c_void_p),
    "tinct_scene_create": (c_void_p, c_void_p, POINTER(TinctLoadOptions), _ERROR_POINTER),
    "tinct_python_load_scene": (c_void_p, c_void_p, c_void_p, c_char_p, POINTER(TinctLoadOptions), _ERROR_POINTER),
    "tinct_scene_destroy": (None, c_void_p),
    "tinct_scene_info": (TinctSceneInfo, c_void_p),
    "tinct_scene_to_ini": (c_void_p, c_void_p, _ERROR_POINTER),
    "tinct_scene_describe": (c_void_p, c_void_p, _ERROR_POINTER),
    "tinct_scene_add": (c_bool, c_void_p, c_char_p, _ERROR_POINTER),
    "tinct_scene_list_materials": (c_size_t, c_void_p, POINTER(c_char_p), c_size_t),
    "tinct_scene_get_bounds": (c_bool, c_void_p, c_uint32, c_double, c_void_p, _ERROR_POINTER),
    "tinct_scene_get_property": (c_bool, c_void_p, POINTER(TinctPropertyPath), POINTER(TinctValue), _ERROR_POINTER),
    "tinct_scene_set_properties": (c_bool, c_void_p, POINTER(TinctAssignment), c_size_t, _ERROR_POINTER),
    "tinct_scene_add_mesh": (c_bool, c_void_p, c_char_p, POINTER(TinctMeshData), _ERROR_POINTER),
    "tinct_scene_update_vertices": (c_bool, c_void_p, c_char_p, c_void_p, c_uint32, _ERROR_POINTER),
    "tinct_scene_remove_mesh": (c_bool, c_void_p, c_char_p, _ERROR_POINTER),
    "tinct_scene_add_texture": (c_bool, c_void_p, c_char_p, POINTER(TinctTextureData), _ERROR_POINTER),
    "tinct_scene_update_texture": (c_bool, c_void_p, c_char_p, POINTER(TinctTextureData), _ERROR_POINTER),
    "tinct_scene_remove_texture": (c_bool, c_void_p, c_char_p, _ERROR_POINTER),
    "tinct_scene_add_node": (c_uint32, c_void_p, POINTER(TinctNodeOptions), _ERROR_POINTER),
    "tinct_scene_remove_node": (c_bool, c_void_p, c_uint32, _ERROR_POINTER),
    "tinct_node_find": (c_uint32, c_void_p, c_char_p),
    "tinct_node_name": (c_char_p, c_void_p, c_uint32),
    "tinct_node_get_matrix": (c_bool, c_void_p, c_uint32, c_void_p, _ERROR_POINTER),
    "tinct_node_set_matrix": (c_bool, c_void_p, c_uint32, c_void_p, _ERROR_POINTER),
    "tinct_camera_fit": (c_bool, c_void_p, c_double, POINTER(TinctFitOptions), POINTER(TinctCamera), _ERROR_POINTER),
    "tinct_python_render_views": (
        c_bool,
        c_void_p,
        c_void_p,
        c_double,
        POINTER(TinctViewBatch),
        POINTER(TinctRenderOutput),
        c_size_t,
        _ERROR_POINTER,
    ),
    "tinct_format_find": (c_void_p, c_char_p, _ERROR_POINTER),
    "tinct_writer_create_for_outputs": (
        c_void_p,
        POINTER(TinctWriterOptions),
        POINTER(c_int),
        c_size_t,
        _ERROR_POINTER,
    ),
    "tinct_writer_destroy": (None, c_void_p),
    "tinct_writer_open": (c_bool, c_void_p, c_char_p, c_int, _ERROR_POINTER),
    "tinct_writer_get_output": (TinctRenderOutput, c_void_p, c_size_t),
    "tinct_writer_submit": (c_bool, c_void_p, _ERROR_POINTER),
    "tinct_writer_flush": (c_bool, c_void_p, _ERROR_POINTER),
}


def _load_library() -> ctypes.CDLL:
    """Loads the support library, through which the symbols of libtinct are visible too."""
    try:
        loaded_library = ctypes.CDLL(str(CORE_DIRECTORY / "python/libtinct-python.so"))
    except OSError as error:
        raise ImportError(f"cannot load Tinct's library: {error}") from error
    for name, (result_type, *parameter_types) in _FUNCTION_PROTOTYPES.items():
        function = getattr(loaded_library, name)
        function.restype = result_type
        function.argtypes = parameter_types
    return loaded_library


library = _load_library()
free_memory = ctypes.CDLL(None).free
free_memory.argtypes = [c_void_p]
free_memory.restype = None


def call_checked(function: Any, *arguments: object) -> Any:
    """Calls `function(*arguments, error)` with a TinctError, and raises that error if the call fails."""
    error = TinctError()
    result = function(*arguments, error)
    if not result:
        raise create_exception(error.code, error.message)
    return result


def encode_text(text: PathLike) -> bytes:
    encoded_text = os.fsencode(text)
    if b"\0" in encoded_text:
        raise InputError(f"text must not contain a null character (text={text!r})")
    return encoded_text


def create_string_array(strings: Iterable[PathLike]) -> "ctypes.Array[c_char_p]":
    encoded_strings = [encode_text(string) for string in strings]
    return (c_char_p * (len(encoded_strings) + 1))(*encoded_strings)


def get_version() -> str:
    return str(library.tinct_version().decode())


def get_include_directory() -> str:
    """The directory of Tinct's C headers, for compiling plugins."""
    return str(Path(__file__).parent / "include")
