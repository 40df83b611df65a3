"""Rendered arrays, and their encoding to files."""

import ctypes
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._arrays import convert_integer
from ._errors import InputError
from ._library import PathLike, TinctRenderOutput, TinctWriterOptions, call_checked, encode_text, library


class OutputLayout(NamedTuple):
    kind: int  # a TinctOutputKind
    dtype: type
    channel_shape: tuple[int, ...]


OUTPUT_LAYOUTS = {
    "color": OutputLayout(0, np.uint8, (4,)),
    "depth": OutputLayout(1, np.float32, ()),
    "id": OutputLayout(2, np.uint32, ()),
    "normal": OutputLayout(3, np.float32, (3,)),
    "linear_color": OutputLayout(4, np.float32, (4,)),
}


def allocate_outputs(names: Iterable[str], shape: tuple[int, ...]) -> tuple[dict[str, NDArray[Any]], Any]:
    """Returns an array of `shape` pixels for each of `names`, and the TinctRenderOutput array that points into them."""
    arrays: dict[str, NDArray[Any]] = {}
    outputs = (TinctRenderOutput * len(OUTPUT_LAYOUTS))()
    for index, name in enumerate(dict.fromkeys(names)):
        if name not in OUTPUT_LAYOUTS:
            raise InputError(f"outputs contains the unknown name {name!r}; choose from {', '.join(OUTPUT_LAYOUTS)}")
        kind, dtype, channel_shape = OUTPUT_LAYOUTS[name]
        array = arrays[name] = np.empty(shape + channel_shape, dtype)
        outputs[index] = TinctRenderOutput(kind, array.ctypes.data)
    return arrays, outputs


def _copy_to_output(output: TinctRenderOutput, image: NDArray[Any]) -> None:
    rows = np.frombuffer(image.tobytes(), np.uint8).reshape(len(image), -1)
    stride = output.stride or rows.shape[1]
    buffer = (ctypes.c_uint8 * (stride * len(rows))).from_address(output.data)
    np.frombuffer(buffer, np.uint8).reshape(-1, stride)[:, : rows.shape[1]] = rows


def _write_images(path: bytes, options: TinctWriterOptions, arrays: dict[str, NDArray[Any]]) -> None:
    """Writes `arrays`, each of which has a leading view axis, to `path` with the writer `options`."""
    output_kinds = (ctypes.c_int * len(arrays))(*(OUTPUT_LAYOUTS[name].kind for name in arrays))
    writer = call_checked(library.tinct_writer_create_for_outputs, options, output_kinds, len(output_kinds))
    try:
        views = list(zip(*arrays.values(), strict=True))
        call_checked(library.tinct_writer_open, writer, path, len(views))
        for images in views:
            for index, image in enumerate(images):
                _copy_to_output(library.tinct_writer_get_output(writer, index), image)
            call_checked(library.tinct_writer_submit, writer)
        call_checked(library.tinct_writer_flush, writer)
    finally:
        library.tinct_writer_destroy(writer)


class Frame:
    """The outputs of one render, top row first. The frame owns the arrays, which outlive the scene.

    For a list of cameras, each array has a leading axis, and `frame[i]` is the frame of camera i.
    """

    def __init__(self, arrays: dict[str, NDArray[Any]], shape: tuple[int, ...]) -> None:
        self._arrays = arrays
        self._shape = shape

    def _get_array(self, name: str) -> NDArray[Any]:
        if name not in self._arrays:
            raise AttributeError(f"{name!r} was not rendered; add it to outputs={tuple(self._arrays)}")
        return self._arrays[name]

    @property
    def color(self) -> NDArray[np.uint8]:
        """sRGB and straight alpha, of shape (height, width, 4)."""
        return self._get_array("color")

    @property
    def linear_color(self) -> NDArray[np.float32]:
        """Linear light without tone mapping, premultiplied by alpha, of shape (height, width, 4)."""
        return self._get_array("linear_color")

    @property
    def depth(self) -> NDArray[np.float32]:
        """The distance along the view axis at each pixel center; infinite on the background."""
        return self._get_array("depth")

    @property
    def normal(self) -> NDArray[np.float32]:
        """The world-space shading normal, turned toward the viewer; zero on the background."""
        return self._get_array("normal")

    @property
    def id(self) -> NDArray[np.uint32]:
        """The `Node.id` at each pixel center; 0 on the background."""
        return self._get_array("id")

    def __bool__(self) -> bool:
        return True

    def __len__(self) -> int:
        if len(self._shape) == 2:
            raise TypeError("the frame of a single camera has no view axis")
        return self._shape[0]

    def __getitem__(self, index: int) -> "Frame":
        view_index = range(len(self))[index]
        return Frame({name: array[int(view_index)] for name, array in self._arrays.items()}, self._shape[1:])

    def __iter__(self) -> Iterator["Frame"]:
        return (self[index] for index in range(len(self)))

    def __repr__(self) -> str:
        return f"<tinct.Frame: shape={self._shape}, outputs={tuple(self._arrays)}>"

    def _select_default_outputs(self, path: PathLike) -> list[str]:
        names = [name for name in OUTPUT_LAYOUTS if name in self._arrays]
        if Path(path).suffix.lower() != ".exr":
            return names[:1]
        return [name for name in names if name != "color" or "linear_color" not in names]

    def _get_array_with_view_axis(self, name: str) -> NDArray[Any]:
        """The output `name` with a view axis, in its rendered layout even if the caller has reshaped it in place."""
        if name not in self._arrays:
            raise InputError(f"{name!r} was not rendered (outputs={tuple(self._arrays)})")
        _, dtype, channel_shape = OUTPUT_LAYOUTS[name]
        return np.asarray(self._arrays[name], dtype).reshape(-1, *self._shape[-2:], *channel_shape)

    def save(self, path: PathLike, output: str | None = None, *, fps: float = 30, quality: int = 90) -> None:
        """Writes `output` to `path`, in the format of the extension. Several views become an animation at `fps`.

        If `output` is None, the color is written if it was rendered, and an .exr file contains every output.
        `quality`, from 1 to 100, applies to lossy formats.
        """
        names = self._select_default_outputs(path) if output is None else [output]
        arrays = {name: self._get_array_with_view_axis(name) for name in names}
        opaque_alphas = {"color": 255, "linear_color": 1}
        is_transparent = any(
            arrays[name][..., 3].min() < opaque_alphas[name] for name in names if name in opaque_alphas
        )
        height, width = self._shape[-2:]
        image_format = call_checked(library.tinct_format_find, encode_text(path))
        quality = convert_integer(quality, "quality", 1, 100)
        options = TinctWriterOptions(image_format, width, height, float(fps), is_transparent, quality)
        _write_images(encode_text(path), options, arrays)

    def _repr_png_(self) -> bytes | None:
        """IPython's display protocol."""
        names = [name for name in ("color", "depth", "normal", "id") if name in self._arrays]
        if not names:
            return None
        with tempfile.TemporaryDirectory() as directory:
            path = Path(directory, "frame.png")
            self.save(path, names[0], fps=8)
            return path.read_bytes()
