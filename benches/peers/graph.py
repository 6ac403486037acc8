"""Times the peers of the `graph` example on the arrays that it wrote."""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
from pynndescent import NNDescent
from scanpy.neighbors._connectivity import umap
from scipy.sparse import coo_array
from scipy.spatial import KDTree
from sklearn.neighbors import NearestNeighbors, kneighbors_graph, radius_neighbors_graph
from timing import best_seconds

SHAPES = ("Spatial", "3-D", "Clumped")


def symmetric(directed: Any) -> Any:
    return directed.maximum(directed.T)


def joined(rows: Any, columns: Any, spots: int) -> Any:
    return symmetric(coo_array((np.ones(len(rows)), (rows, columns)), (spots, spots)).tocsr())


def scipy_nearest(positions: Any) -> Any:
    nearest = KDTree(positions).query(positions, 7, workers=-1)[1][:, 1:]
    return joined(np.arange(len(positions)).repeat(6), nearest.ravel(), len(positions))


def scipy_radius(positions: Any, radius: float) -> Any:
    pairs = KDTree(positions).query_pairs(radius, output_type="ndarray")
    return joined(pairs[:, 0], pairs[:, 1], len(positions))


def in_space(folder: Path, shape: str) -> dict[str, float]:
    positions = np.load(folder / f"{shape}.npy")
    radius = float(np.load(folder / f"{shape} radius.npy")[0])
    tasks = {
        "6 nearest|SciPy": lambda: scipy_nearest(positions),
        "6 nearest|scikit-learn": lambda: symmetric(kneighbors_graph(positions, 6, n_jobs=-1)),
        "radius|SciPy": lambda: scipy_radius(positions, radius),
        "radius|scikit-learn": lambda: radius_neighbors_graph(positions, radius),
    }
    return {f"{shape} graph, {task}": best_seconds(work) for task, work in tasks.items()}


def in_embedding(embedding: Any) -> dict[str, float]:
    spots = len(embedding)
    found = {}

    def exact() -> None:
        found["exact"] = NearestNeighbors(n_neighbors=15).fit(embedding).kneighbors(embedding)

    def approximate() -> None:
        found["rough"] = NNDescent(embedding, n_neighbors=15, random_state=0).neighbor_graph[0]

    def connectivities() -> None:
        umap(found["exact"][1], found["exact"][0], n_obs=spots, n_neighbors=15)

    tasks = {
        "Exact neighbours|scikit-learn": exact,
        "Approximate neighbours|pynndescent": approximate,
        "Connectivities|scanpy": connectivities,
    }
    # numba compiles on the first call, which is not timed.
    distances, indices = NearestNeighbors(n_neighbors=15).fit(embedding[:500]).kneighbors()
    umap(indices, distances, n_obs=500, n_neighbors=15)
    NNDescent(embedding[:500], n_neighbors=15, random_state=0)
    seconds = {task: best_seconds(work) for task, work in tasks.items()}
    hits = (found["rough"][:, 1:, None] == found["exact"][1][:, None, :]).any(axis=2)
    print(f"{spots} spots: pynndescent has recall {hits.mean():.4f}", file=sys.stderr)
    return seconds


def measure(folder: Path) -> dict[str, float]:
    embedding = np.load(folder / "embedding.npy")
    seconds = {k: v for shape in SHAPES for k, v in in_space(folder, shape).items()}
    if len(embedding) <= 100_000:
        seconds |= in_embedding(embedding)
    return {f"{len(embedding)}|{task}": time for task, time in seconds.items()}


if __name__ == "__main__":
    print(json.dumps({k: v for folder in sys.argv[1:] for k, v in measure(Path(folder)).items()}))
