"""A headless software rasterizer: renders meshes into numpy arrays without a GPU, a display or OpenGL."""

from ._assets import Mesh, Texture
from ._batch import describe_files, render_files
from ._camera import Camera
from ._errors import ClosedError, Error, FileError, InputError, NotFoundError, PluginError, TinctWarning
from ._frame import Frame
from ._library import get_include_directory, get_version
from ._scene import Scene
from ._sections import Node, Section

__version__ = get_version()

__all__ = [
    "Camera",
    "ClosedError",
    "Error",
    "FileError",
    "Frame",
    "InputError",
    "Mesh",
    "Node",
    "NotFoundError",
    "PluginError",
    "Scene",
    "Section",
    "Texture",
    "TinctWarning",
    "describe_files",
    "get_include_directory",
    "render_files",
]
