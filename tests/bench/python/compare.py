"""Times color and depth from Python against pyrender and PyBullet, and compares the depth with pyrender's."""

import argparse
import contextlib
import statistics
import sys
import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from peers import Array, PyBulletRenderer, PyrenderRenderer, Renderer, TinctRenderer, Workload

ROUND_COUNT = 5
# The capacity of PyBullet's createVisualShape.
PYBULLET_MAX_INDEX_COUNT = 524288


class BenchmarkCase(NamedTuple):
    name: str
    width: int
    height: int
    view_count: int
    updates_vertices: bool = False


BENCHMARK_CASES = (
    BenchmarkCase("one 128x128 view", 128, 128, 1),
    BenchmarkCase("64 views of 128x128", 128, 128, 64),
    BenchmarkCase("one 640x480 view", 640, 480, 1),
    BenchmarkCase("128x128, new vertices", 128, 128, 1, updates_vertices=True),
)


def create_torus(triangle_count: int) -> tuple[Array, Array, Array]:
    """Returns the vertices, normals and faces of a torus of radius 1 with about `triangle_count` triangles."""
    row_count = round((triangle_count / 4) ** 0.5)
    column_count = round(triangle_count / 2 / row_count)
    rows, columns = np.mgrid[:row_count, :column_count].reshape(2, -1)
    minor_angle, major_angle = 2 * np.pi * rows / row_count, 2 * np.pi * columns / column_count
    radial_directions = np.stack([np.cos(major_angle), np.sin(major_angle), np.zeros_like(major_angle)], axis=1)
    normals = radial_directions * np.cos(minor_angle)[:, None] + np.sin(minor_angle)[:, None] * (0, 0, 1)
    offsets = ((0, 0), (0, 1), (1, 1), (0, 0), (1, 1), (1, 0))
    corners = [(rows + row) % row_count * column_count + (columns + column) % column_count for row, column in offsets]
    return (
        (0.7 * radial_directions + 0.3 * normals).astype(np.float32),
        normals,
        np.stack(corners, axis=1).reshape(-1, 3),
    )


def create_orbit_pose(angle: float) -> Array:
    pose = np.eye(4)
    pose[:3, :3] = [[np.cos(angle), 0, np.sin(angle)], [0, 1, 0], [-np.sin(angle), 0, np.cos(angle)]]
    pose[:3, 3] = -3 * pose[:3, 2]
    return pose


def create_workload(case: BenchmarkCase, triangle_count: int) -> Workload:
    focal_length = 1.2 * case.height
    intrinsics = np.array(
        [[focal_length, 0, (case.width - 1) / 2], [0, focal_length, (case.height - 1) / 2], [0, 0, 1]]
    )
    poses = [create_orbit_pose(0.6 + 2 * np.pi * index / case.view_count) for index in range(case.view_count)]
    return Workload(*create_torus(triangle_count), case.width, case.height, intrinsics, poses)


def time_frames(renderer: Renderer, case: BenchmarkCase, workload: Workload, duration_seconds: float) -> list[float]:
    """Calls `renderer` for `duration_seconds` after one untimed call, and returns each call's milliseconds per view."""
    durations_ms: list[float] = []
    deadline = time.perf_counter() + duration_seconds
    while len(durations_ms) < 2 or time.perf_counter() < deadline:
        vertices = workload.vertices * (1 + len(durations_ms) % 5 / 100)
        start_seconds = time.perf_counter()
        if case.updates_vertices:
            renderer.update_vertices(vertices)
        renderer.render_views()
        durations_ms.append((time.perf_counter() - start_seconds) * 1000 / case.view_count)
    return durations_ms[1:]


def measure_case(case: BenchmarkCase, triangle_count: int, duration_seconds: float) -> list[float]:
    """The median time of each renderer for `case`. The renderers alternate, so that a change of load affects each."""
    workload = create_workload(case, triangle_count)
    factories: list[Callable[[Workload], Renderer]] = [TinctRenderer, PyrenderRenderer]
    if workload.faces.size <= PYBULLET_MAX_INDEX_COUNT:
        factories.append(PyBulletRenderer)
    with contextlib.ExitStack() as stack:
        renderers = [stack.enter_context(contextlib.closing(factory(workload))) for factory in factories]
        durations_ms: list[list[float]] = [[] for _ in renderers]
        for _ in range(ROUND_COUNT):
            for renderer, renderer_durations_ms in zip(renderers, durations_ms, strict=True):
                renderer_durations_ms += time_frames(renderer, case, workload, duration_seconds / ROUND_COUNT)
    return list(map(statistics.median, durations_ms))


def check_depth_agreement() -> bool:
    """pyrender's depth is that of its first sample, at (0.375, 0.875) of the pixel, so Tinct's camera is shifted."""
    workload = create_workload(BENCHMARK_CASES[2], 7000)
    workload.intrinsics = np.array([[610, 0, 281.3], [0, 540, 262.8], [0, 0, 1]])
    with contextlib.closing(PyrenderRenderer(workload)) as peer:
        expected_depth = peer.render_views()[0]
    workload.intrinsics[:2, 2] += (0.125, -0.375)
    actual_depth = TinctRenderer(workload).render_views()[0]
    intersection_mask = np.isfinite(actual_depth) & (expected_depth > 0)
    silhouette_iou = intersection_mask.sum() / (np.isfinite(actual_depth) | (expected_depth > 0)).sum()
    depth_error = np.percentile(np.abs(actual_depth - expected_depth)[intersection_mask], 99.9)
    print(
        f"Against pyrender: silhouette IoU {silhouette_iou:.5f}, 99.9th percentile of the depth error {depth_error:.1e}"
    )
    return bool(silhouette_iou > 0.999 and depth_error < 1e-3)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--triangles", type=int, nargs="+", default=[7000, 100_000])
    parser.add_argument("--seconds", type=float, default=1.5, help="per renderer and case")
    arguments = parser.parse_args()
    print("| Triangles | Case | Tinct, ms per view | pyrender | PyBullet | Faster peer / Tinct |\n" + "|---" * 6 + "|")
    for triangle_count in arguments.triangles:
        for case in BENCHMARK_CASES:
            median_times_ms = measure_case(case, triangle_count, arguments.seconds)
            cells = " | ".join([f"{view_ms:.3g}" for view_ms in median_times_ms] + ["-"] * (3 - len(median_times_ms)))
            speedup = min(median_times_ms[1:]) / median_times_ms[0]
            print(f"| {triangle_count:,} | {case.name} | {cells} | {speedup:.1f} |", flush=True)
    return 0 if check_depth_agreement() else 1


if __name__ == "__main__":
    sys.exit(main())
