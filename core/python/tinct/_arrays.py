"""Validates array-likes of any dtype, stride and memory order, and copies them into the library's layouts."""

import operator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._errors import InputError

MAX_MAGNITUDE = 1e18
INT32_MAX = 2**31 - 1


def convert_integer(value: int, name: str, minimum: int, maximum: int = INT32_MAX) -> int:
    integer = operator.index(value)
    if not minimum <= integer <= maximum:
        raise InputError(f"{name} must be from {minimum} to {maximum} ({name}={integer})")
    return integer


def convert_to_array(values: ArrayLike, name: str) -> NDArray[Any]:
    try:
        array = np.asarray(values)
        if array.dtype.kind == "O":
            array = array.astype(np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} is not a numeric array: {error}") from None
    if array.dtype.kind not in "biuf":
        raise InputError(f"{name} must contain real numbers (dtype={array.dtype})")
    return array


def check_range(array: NDArray[Any], name: str, minimum: float, maximum: float) -> None:
    if array.size == 0:
        raise InputError(f"{name} is empty (shape={array.shape})")
    for value in (float(array.min()), float(array.max())):
        if not minimum <= value <= maximum:
            raise InputError(
                f"{name} must contain finite values from {minimum:.10g} to {maximum:.10g} (value={value:g})"
            )


def check_shape(array: NDArray[Any], name: str, shape: tuple[int | None, ...]) -> None:
    """Raises InputError unless `array` has `shape`, in which None matches any length."""
    has_expected_shape = array.ndim == len(shape) and all(
        expected_length in (None, actual_length)
        for expected_length, actual_length in zip(shape, array.shape, strict=True)
    )
    if not has_expected_shape:
        raise InputError(f"{name} must have shape {str(shape).replace('None', 'N')} (shape={array.shape})")


def copy_floats(values: ArrayLike, name: str, shape: tuple[int | None, ...], dtype: type = np.float32) -> NDArray[Any]:
    array = convert_to_array(values, name)
    check_shape(array, name, shape)
    check_range(array, name, -MAX_MAGNITUDE, MAX_MAGNITUDE)
    return np.array(array, dtype, order="C")


def copy_indices(values: ArrayLike, name: str, vertex_count: int) -> NDArray[np.uint32]:
    array = convert_to_array(values, name)
    if array.ndim != 2 or array.shape[1] not in (1, 2, 3):
        raise InputError(f"{name} must have shape (N, 3), (N, 2) for lines or (N, 1) for points (shape={array.shape})")
    convert_integer(array.size, f"{name}.size", 0)
    check_range(array, name, 0, vertex_count - 1)
    indices = np.array(array, np.uint32, order="C")
    if array.dtype.kind == "f" and not np.array_equal(indices, array):
        raise InputError(f"{name} must contain integers (value={array[indices != array][0]:g})")
    return indices


def copy_rgba(array: NDArray[Any], name: str, dtype: type, opaque_alpha: float) -> NDArray[Any]:
    """Expands the last axis of `array` from gray, RGB or RGBA to RGBA. A missing alpha becomes `opaque_alpha`."""
    if array.shape[-1] not in (1, 3, 4):
        raise InputError(f"{name} must have 1, 3 or 4 channels (shape={array.shape})")
    rgba: NDArray[Any] = np.full((*array.shape[:-1], 4), opaque_alpha, dtype)
    rgba[..., : max(array.shape[-1], 3)] = array
    return rgba


def get_color_scale(array: NDArray[Any], name: str) -> int:
    """The value of white: 255 if `array` is uint8, or has a value above 1 and so must be integral; otherwise 1."""
    check_range(array, name, 0, 255)
    if array.dtype != np.uint8 and array.max() <= 1:
        return 1
    if array.dtype.kind == "f" and not np.array_equal(np.rint(array), array):
        raise InputError(f"{name} must contain fractions from 0 to 1 or integers from 0 to 255 (max={array.max():g})")
    return 255


def copy_linear_colors(values: ArrayLike, name: str, vertex_count: int) -> NDArray[np.float32]:
    """Converts `values`, one sRGB color for each of `vertex_count` vertices, to linear RGBA."""
    array = convert_to_array(values, name)
    check_shape(array, name, (vertex_count, None))
    scale = get_color_scale(array, name)
    rgba = copy_rgba(array, name, np.float32, scale)
    rgba /= scale
    srgb = rgba[:, :3]
    rgba[:, :3] = np.where(srgb <= 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)
    return rgba


def create_read_only_view(array: NDArray[Any]) -> NDArray[Any]:
    view = array.view()
    view.flags.writeable = False
    return view
