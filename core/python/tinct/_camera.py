"""Cameras: immutable descriptions of a view and its image size."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from ._arrays import convert_integer, copy_floats
from ._errors import InputError
from ._library import TinctCamera, TinctFitOptions, TinctViewCamera, Vector, library
from ._session import Session

MAX_IMAGE_DIMENSION = 16384
# Accepts a rotation matrix whose elements were rounded to three decimals.
ROTATION_TOLERANCE = 5e-3


def _convert_image_size(width: int, height: int) -> tuple[int, int]:
    return (
        convert_integer(width, "width", 1, MAX_IMAGE_DIMENSION),
        convert_integer(height, "height", 1, MAX_IMAGE_DIMENSION),
    )


def _convert_vector(values: ArrayLike, name: str) -> object:
    return Vector(*copy_floats(values, name, (3,), np.float64))


def _convert_intrinsics(matrix: ArrayLike) -> tuple[float, float, float, float]:
    (fx, skew, cx), (lower_left, fy, cy), last_row = copy_floats(matrix, "K", (3, 3), np.float64).tolist()
    if skew != 0 or lower_left != 0 or last_row != [0, 0, 1] or fx <= 0 or fy <= 0:
        raise InputError(
            "K must be [[fx, 0, cx], [0, fy, cy], [0, 0, 1]] with positive fx and fy "
            f"(K={[[fx, skew, cx], [lower_left, fy, cy], last_row]})"
        )
    return fx, fy, cx, cy


def _convert_pose(pose: ArrayLike) -> TinctCamera:
    matrix = copy_floats(pose, "pose", (4, 4), np.float64)
    rotation, position = matrix[:3, :3], matrix[:3, 3]
    is_orthonormal = np.abs(rotation.T @ rotation - np.eye(3)).max() <= ROTATION_TOLERANCE
    if not is_orthonormal or np.linalg.det(rotation) < 0 or np.abs(matrix[3] - (0, 0, 0, 1)).max() > 1e-6:
        raise InputError(
            f"pose must be a rotation and a translation, with a last row of 0 0 0 1 (pose={matrix.tolist()})"
        )
    target = position + rotation[:, 2] * max(1, np.abs(position).max())
    return TinctCamera(Vector(*position), Vector(*target), Vector(*-rotation[:, 1]))


@dataclass(frozen=True)
class Camera:
    """Create a camera with `from_intrinsics`, `look_at` or `fit`. A `near` or `far` of 0 disables that clip plane."""

    width: int
    height: int
    _view_camera: bytes = field(default=b"", repr=False)  # a TinctViewCamera
    _fit_options: bytes = field(default=b"", repr=False)  # or else a TinctFitOptions

    def __post_init__(self) -> None:
        _convert_image_size(self.width, self.height)
        if len(self._view_camera) != len(bytes(TinctViewCamera())) and (self._view_camera or not self._fit_options):
            raise TypeError("create a Camera with Camera.from_intrinsics, Camera.look_at or Camera.fit")

    @classmethod
    def from_intrinsics(
        cls,
        K: ArrayLike,
        width: int,
        height: int,
        pose: ArrayLike | None = None,
        *,
        near: float = 0,
        far: float = 0,
    ) -> Self:
        """A pinhole camera in OpenCV's convention: x right, y down, z forward, pixel centers at integers.

        `K` is the 3x3 intrinsic matrix for an image of `width` x `height` pixels. `pose` is the 4x4 matrix
        world_from_camera, and defaults to the identity.
        """
        camera = _convert_pose(np.eye(4) if pose is None else pose)
        image_size = _convert_image_size(width, height)
        return cls(*image_size, bytes(TinctViewCamera(camera, _convert_intrinsics(K), near, far)))

    @classmethod
    def look_at(
        cls,
        position: ArrayLike,
        target: ArrayLike = (0, 0, 0),
        up: ArrayLike = (0, 1, 0),
        *,
        width: int = 640,
        height: int = 480,
        fov: float = 30,
        orthographic_height: float | None = None,
        near: float = 0,
        far: float = 0,
    ) -> Self:
        """A camera at `position` that looks at `target`, with the up vector `up`.

        `fov` is vertical, in degrees. With `orthographic_height`, in scene units, the projection is orthographic.
        """
        camera = TinctCamera(
            _convert_vector(position, "position"),
            _convert_vector(target, "target"),
            _convert_vector(up, "up"),
            orthographic_height is not None,
            fov,
            orthographic_height or 0,
        )
        return cls(*_convert_image_size(width, height), bytes(TinctViewCamera(camera, near=near, far=far)))

    @classmethod
    def fit(
        cls,
        width: int = 640,
        height: int = 480,
        *,
        azimuth: float = 35,
        elevation: float = 20,
        up: ArrayLike = (0, 1, 0),
        fov: float = 30,
        margin: float = 0.05,
        orthographic: bool = False,
    ) -> Self:
        """A camera that is fitted to the scene in each render, for an image of `width` x `height` pixels.

        `azimuth`, `elevation`, `up`, `fov` and `margin` are as in `[camera]`; `orthographic` selects the projection.
        """
        image_size = _convert_image_size(width, height)
        options = TinctFitOptions(*image_size, _convert_vector(up, "up"), azimuth, elevation, fov, margin, orthographic)
        return cls(*image_size, _fit_options=bytes(options))

    def _fit_to_scene(self, session: Session, time: float) -> bytes:
        """Returns the bytes of a TinctViewCamera that is fitted to the scene of `session` at `time` seconds."""
        options = TinctFitOptions.from_buffer_copy(self._fit_options)
        options.width, options.height = self.width, self.height
        view_camera = TinctViewCamera()
        session.call_function(library.tinct_camera_fit, time, options, view_camera.camera)
        return bytes(view_camera)
