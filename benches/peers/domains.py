"""Time a whole run and print its seconds, peak memory and ARI as JSON.

    domains.py stagate|banksy FILE.h5ad
    domains.py command PROGRAM ARGUMENT...

A peer follows its tutorial and is told the number of domains in obs["truth"]. Its seconds leave out
imports, reading, writing and a first run on a few spots that compiles its numba code.
"""

import contextlib
import json
import re
import resource
import subprocess
import sys
import tempfile
import time
from typing import Any

STAGATE_EPOCHS = 1000
MCLUST = """suppressMessages(library(mclust)); given <- commandArgs(TRUE); set.seed(0)
cat(Mclust(read.table(given[1]), as.integer(given[2]), "EEE", verbose = FALSE)$classification)"""


def nearest(data: Any, count: int) -> Any:
    from sklearn.neighbors import NearestNeighbors

    return NearestNeighbors(n_neighbors=count).fit(data.obsm["spatial"]).kneighbors()


def is_lattice(data: Any) -> bool:
    gaps = nearest(data, 1)[0]
    return bool(gaps.std() < 0.2 * gaps.mean())


def mark_variable_genes(data: Any, count: int) -> None:
    import scanpy

    if data.n_vars > count:
        scanpy.pp.highly_variable_genes(data, flavor="seurat_v3", n_top_genes=count)
    else:
        data.var["highly_variable"] = True


def stagate(data: Any, domains: int) -> dict[str, float]:
    """Every epoch costs the same, so two short trainings give the time of the full one."""
    import numpy
    import scanpy
    import STAGATE_pyG

    def seconds_of(epochs: int) -> float:
        start = time.perf_counter()
        STAGATE_pyG.train_STAGATE(data, n_epochs=epochs, verbose=False)
        return time.perf_counter() - start

    start = time.perf_counter()
    mark_variable_genes(data, 3000)
    scanpy.pp.normalize_total(data, target_sum=1e4)
    scanpy.pp.log1p(data)
    count, slack = (1, 1.25) if is_lattice(data) else (12, 1.0)
    radius = slack * numpy.median(nearest(data, count)[0][:, -1])
    STAGATE_pyG.Cal_Spatial_Net(data, rad_cutoff=radius, verbose=False)
    before = time.perf_counter() - start

    _, short, long = seconds_of(1), seconds_of(2), seconds_of(22)
    training = short + (long - short) / 20 * (STAGATE_EPOCHS - 2)

    start = time.perf_counter()
    with tempfile.NamedTemporaryFile() as table:
        numpy.savetxt(table.name, data.obsm["STAGATE"])
        subprocess.check_output(["Rscript", "-e", MCLUST, table.name, str(domains)])
    return {"seconds": before + training + time.perf_counter() - start}


def leiden(embedding: Any, domains: int) -> Any:
    """Bisects the resolution, and returns the labels that come closest to the number of domains."""
    import anndata
    import scanpy

    points = anndata.AnnData(embedding.astype("float32"))
    scanpy.pp.neighbors(points, n_neighbors=50, use_rep="X")
    low, high = 0.005, 4.0
    tried: dict[int, Any] = {}
    for _ in range(14):
        resolution = (low * high) ** 0.5
        scanpy.tl.leiden(points, resolution=resolution, flavor="igraph", n_iterations=2)
        labels = points.obs["leiden"].cat.codes.to_numpy()
        found = int(labels.max()) + 1
        tried[abs(found - domains)] = labels
        if found == domains:
            break
        low, high = (resolution, high) if found < domains else (low, resolution)
    return tried[min(tried)]


def banksy_labels(data: Any, domains: int) -> Any:
    import numpy
    import scanpy
    from banksy.embed_banksy import generate_banksy_matrix
    from banksy.initialize_banksy import initialize_banksy
    from sklearn.decomposition import PCA

    mark_variable_genes(data, 2000)
    scanpy.pp.normalize_total(data)
    data = data[:, data.var["highly_variable"] & (data.X.getnnz(0) > 0)].copy()
    data.obs["x"], data.obs["y"] = data.obsm["spatial"].T[:2]
    mixing, count = (0.2, 18) if is_lattice(data) else (0.8, 15)
    no_plots = dict.fromkeys(["plt_edge_hist", "plt_nbr_weights", "plt_theta"], False)
    graphs = initialize_banksy(data, ("x", "y", "spatial"), num_neighbours=count, **no_plots)
    _, features = generate_banksy_matrix(data, graphs, [mixing], max_m=1, verbose=False)
    labels = leiden(PCA(20, random_state=0).fit_transform(numpy.nan_to_num(features.X)), domains)
    return [numpy.bincount(votes).argmax() for votes in labels[nearest(data, 6)[1]]]


def banksy(data: Any, domains: int) -> dict[str, float]:
    from sklearn.metrics import adjusted_rand_score

    banksy_labels(data[:500, :200].copy(), domains)
    truth = data.obs.pop("truth").cat.codes.to_numpy()
    start = time.perf_counter()
    labels = banksy_labels(data, domains)
    seconds = time.perf_counter() - start
    known = [pair for pair in zip(truth, labels, strict=True) if pair[0] >= 0]
    return {"seconds": seconds, "ari": adjusted_rand_score(*zip(*known, strict=True))}


def peer(name: str, path: str) -> dict[str, float]:
    import anndata

    data = anndata.read_h5ad(path)
    data.X, data.obsm["spatial"] = data.X.astype("float32"), data.obsm["spatial"].astype(float)
    with contextlib.redirect_stdout(sys.stderr):
        figures = {"stagate": stagate, "banksy": banksy}[name](data, data.obs["truth"].nunique())
    return figures | {"mebibytes": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024}


def command(arguments: list[str]) -> dict[str, float]:
    start = time.perf_counter()
    said = subprocess.check_output(arguments, text=True)
    score = re.search(r"ARI (\S+), NMI", said)
    return {
        "seconds": time.perf_counter() - start,
        "mebibytes": resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024,
        **({"ari": float(score[1])} if score else {}),
    }


if __name__ == "__main__":
    name, *rest = sys.argv[1:]
    print(json.dumps(command(rest) if name == "command" else peer(name, *rest)))
