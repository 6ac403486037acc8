"""mclust, scikit-learn and igraph on the inputs of the `cluster` example."""

import json
import random
import statistics
import subprocess
import sys
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import igraph
import numpy as np
from scipy import sparse
from sklearn.cluster import KMeans, spectral_clustering
from sklearn.mixture import GaussianMixture
from timing import best_seconds

CLUSTERS = 7
SEEDS = 5


def mclust(folder: Path, clusters: int) -> tuple[float, float]:
    """The seconds and the mean log-likelihood of the default EEE fit."""
    points = np.load(folder / "points.npy")
    points.astype(float).T.tofile(folder / "points.bin")
    script = Path(__file__).with_suffix(".R")
    command = ["Rscript", script, folder / "points.bin", points.shape[1], clusters]
    seconds, likelihood = subprocess.check_output(list(map(str, command))).split()
    return float(seconds), float(likelihood)


def community_methods(folder: Path, iterations: int) -> dict[str, Callable[[], Any]]:
    edges = np.load(folder / "edges.npy")
    graph = igraph.Graph(
        edges=edges[:, :2].astype(int), edge_attrs={"weight": edges[:, 2].tolist()}
    )
    return {
        "Leiden": partial(graph.community_leiden, "modularity", "weight", n_iterations=iterations),
        "Louvain": partial(graph.community_multilevel, "weight"),
    }


def modularity(found: Any) -> float:
    return found.graph.modularity(found.membership, "weight")


def normalised_cut(affinity: Any, labels: Any) -> float:
    members = np.eye(CLUSTERS)[labels]
    between = members.T @ (affinity @ members)
    return (1 - between.diagonal() / between.sum(1)).sum()


def speed(folder: Path) -> dict[str, float]:
    figures: dict[str, float] = {}

    def race(name: str, work: Callable[[], Any], reached: Callable[[Any], float]) -> None:
        """Keeps the fastest of the entries under one name."""
        results = []
        seconds = best_seconds(lambda: results.append(work()))
        if seconds < figures.get(name, np.inf):
            figures.update({name: seconds, f"{name} reached": float(reached(results[-1]))})

    points, edges = np.load(folder / "points.npy"), np.load(folder / "edges.npy")
    figures["mclust EEE"], figures["mclust EEE reached"] = mclust(folder, CLUSTERS)
    for family in ["tied", "diag", "full"]:
        mixture = GaussianMixture(CLUSTERS, covariance_type=family, random_state=0)
        race(f"scikit-learn {family}", partial(mixture.fit, points), lambda fit: fit.score(points))
    means = partial(KMeans(CLUSTERS, n_init=10, random_state=0).fit, points)
    race("scikit-learn k-means", means, lambda fit: fit.inertia_ / len(points))
    # Two iterations are what scanpy advises.
    for name, method in community_methods(folder, iterations=2).items():
        race(f"igraph {name}", method, modularity)
    ends = edges[:, :2].T.astype(np.int32)
    upper = sparse.csr_matrix((edges[:, 2], ends), shape=(len(points),) * 2)
    affinity = upper + upper.T
    # ARPACK, the default, factorises the Laplacian, which fills in beyond reach on large graphs.
    for solver in ["lobpcg", "amg"] + (["arpack"] if len(points) <= 10_000 else []):
        options = {"n_clusters": CLUSTERS, "eigen_solver": solver, "random_state": 0}
        work = partial(spectral_clustering, affinity, **options)
        race("scikit-learn spectral", work, partial(normalised_cut, affinity))
    return figures


def quality(parent: Path) -> dict[str, float]:
    figures = {}
    for folder in parent.iterdir():
        figures[f"{folder.name} mclust"] = mclust(folder, int((folder / "clusters").read_text()))[1]
        for name, method in community_methods(folder, iterations=10).items():
            runs = [modularity(method()) for _ in range(SEEDS)]
            figures[f"{folder.name} {name}"] = statistics.median(runs)
    return figures


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    random.seed(0)
    print(json.dumps({"speed": speed, "quality": quality}[sys.argv[1]](Path(sys.argv[2]))))
