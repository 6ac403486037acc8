"""Times the peers of the `metrics` example on the arrays that it wrote."""

import json
import sys
from pathlib import Path

import numpy as np
import scanpy as sc
from s_dbw import S_Dbw
from scipy.sparse import csr_matrix
from sklearn import metrics
from sklearn.manifold import trustworthiness
from sklearn.neighbors import kneighbors_graph
from timing import best_seconds


def measure(folder: Path) -> dict[str, float]:
    arrays = {path.stem: np.load(path) for path in folder.glob("*.npy")}
    points, truth, found = arrays["embedding"], arrays["truth"], arrays["found"]
    genes = csr_matrix((arrays["values"], arrays["columns"], arrays["offsets"])).T.tocsr()
    directed = kneighbors_graph(arrays["positions"], 6)
    graph, few = directed.maximum(directed.T), int(arrays["silhouette_spots"][0])
    tasks = {
        "ARI|scikit-learn": lambda: metrics.adjusted_rand_score(truth, found),
        "NMI|scikit-learn": lambda: metrics.normalized_mutual_info_score(truth, found),
        "AMI|scikit-learn": lambda: metrics.adjusted_mutual_info_score(truth, found),
        "Davies-Bouldin|scikit-learn": lambda: metrics.davies_bouldin_score(points, found),
        "Calinski-Harabasz|scikit-learn": lambda: metrics.calinski_harabasz_score(points, found),
        "S_Dbw|s-dbw": lambda: S_Dbw(points, found),
        f"Silhouette of {few}|scikit-learn": lambda: metrics.silhouette_score(
            points[:few], found[:few]
        ),
        "Moran's I|scanpy": lambda: sc.metrics.morans_i(graph, genes),
    }
    if len(points) <= 10_000:
        # It ranks all pairs in one direction, in quadratic memory; MRRE does both.
        tasks["MRRE|scikit-learn's trustworthiness"] = lambda: trustworthiness(
            points, points[:, :2], n_neighbors=10
        )
    # numba compiles on the first call, which is not timed.
    sc.metrics.morans_i(graph, genes[:2])
    return {f"{len(points)}|{task}": best_seconds(work) for task, work in tasks.items()}


if __name__ == "__main__":
    print(json.dumps({k: v for folder in sys.argv[1:] for k, v in measure(Path(folder)).items()}))
