"""Renders a dataset of randomly posed objects on a local Dask cluster: one .npz file of eight views per sample."""

import argparse
import copy
from pathlib import Path

import numpy as np
from distributed import Client

import tinct


def render_sample(index: int, shared_scene: tinct.Scene, output_directory: Path) -> None:
    # The tasks of a worker share its scene, so each edits a copy.
    with copy.deepcopy(shared_scene) as scene:
        random = np.random.default_rng(index)
        node = scene.find_node("object")
        node.rotation = random.uniform(0, 360, 3)
        scene.materials["paint"].color = random.uniform(0, 1, 3)
        cameras = [tinct.Camera.fit(128, 128, azimuth=45 * step) for step in range(8)]
        frames = scene.render(cameras, outputs=("color", "depth", "id"), samples=1)
        mask = frames.id == node.id
    np.savez_compressed(output_directory / f"{index:05}.npz", color=frames.color, depth=frames.depth, mask=mask)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output_directory", type=Path)
    parser.add_argument("--samples", type=int, default=100)
    parser.add_argument("--workers", type=int, default=2)
    arguments = parser.parse_args()
    arguments.output_directory.mkdir(parents=True, exist_ok=True)

    scene = tinct.Scene(threads=1)  # the cluster provides the parallelism
    scene.add("knot", "object", material=scene.add_material("paint", roughness=0.4))
    with Client(n_workers=arguments.workers, threads_per_worker=1, dashboard_address=None) as client:
        futures = client.map(
            render_sample,
            range(arguments.samples),
            shared_scene=client.scatter(scene, broadcast=True),
            output_directory=arguments.output_directory.resolve(),
        )
        client.gather(futures)


if __name__ == "__main__":
    main()
