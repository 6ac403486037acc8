"""Times scanpy and scikit-learn on what `examples/analysis.rs` wrote, and compares results."""

import json
import sys
import warnings
from functools import partial
from pathlib import Path
from typing import Any

import anndata
import numpy as np
import pandas as pd
import scanpy as sc
from scipy import sparse
from sklearn.linear_model import Lasso
from sklearn.manifold import trustworthiness
from timing import best_seconds

FOLDER = Path(sys.argv[1])
SAMPLE = 4000


def load(name: str) -> Any:
    return np.load(FOLDER / f"{name}.npy")


def load_sparse(name: str, shape: tuple[int, int]) -> Any:
    parts = tuple(load(f"{name}_{part}") for part in ["values", "columns", "offsets"])
    return sparse.csr_matrix(parts, shape=shape)


def load_data() -> Any:
    spots, genes = len(load("domains")), load("Welch").shape[1]
    data = anndata.AnnData(load_sparse("logged", (spots, genes)))
    data.obs["domain"] = pd.Categorical(load("domains").astype(str))
    data.obsm["X_pca"] = load("embedding")
    data.uns["neighbors"] = {"params": {"n_neighbors": 15, "method": "umap", "use_rep": "X_pca"}}
    data.uns["iroot"] = 0
    for name in ["distances", "connectivities"]:
        data.obsp[name] = load_sparse(name, (spots, spots))
        data.uns["neighbors"][f"{name}_key"] = name
    return data


def rank(data: Any, method: str) -> None:
    sc.tl.rank_genes_groups(data, "domain", method=method, tie_correct=True, key_added=method)


def scores(data: Any, method: str) -> Any:
    found = data.uns[method]
    order = {
        group: np.argsort(found["names"][group].astype(int)) for group in found["names"].dtype.names
    }
    return np.stack([found["scores"][group][genes] for group, genes in order.items()])


def pseudotime(data: Any) -> None:
    sc.tl.diffmap(data, n_comps=10)
    sc.tl.dpt(data)


def lasso(data: Any, spots: slice = slice(None), **settings: float) -> Any:
    points, domains = data.obsm["X_pca"].astype(np.float64), data.obs["domain"].cat.codes
    means = pd.DataFrame(points).groupby(domains.to_numpy()).mean().to_numpy()
    return Lasso(0.1, **settings).fit(means.T, points[spots].T).coef_


def trust(data: Any, layout: Any) -> float:
    """On a sample, since the measure is quadratic."""
    spots = np.random.default_rng(0).permutation(data.n_obs)[:SAMPLE]
    return trustworthiness(data.obsm["X_pca"][spots], layout[spots], n_neighbors=15)


def main() -> None:
    data = load_data()
    # Compiles numba's kernels, which is not timed.
    small = data[:500, :50].copy()
    rank(small, "wilcoxon")
    sc.tl.umap(small, init_pos="random")

    tasks = {
        "Wilcoxon": partial(rank, data, "wilcoxon"),
        "Welch": partial(rank, data, "t-test"),
        "PAGA": partial(sc.tl.paga, data, "domain"),
        "Pseudotime": partial(pseudotime, data),
        "Lasso": partial(lasso, data),
        "UMAP": partial(sc.tl.umap, data),
    }
    figures = {name: best_seconds(task) for name, task in tasks.items()}
    results = {
        "Wilcoxon": scores(data, "wilcoxon"),
        "Welch": scores(data, "t-test"),
        "PAGA": data.uns["paga"]["connectivities"].toarray(),
        "Pseudotime": data.obs["dpt_pseudotime"].to_numpy(),
        "Lasso": lasso(data, slice(SAMPLE), tol=1e-12, max_iter=10**6),
    }
    for name, theirs in results.items():
        errors = np.abs(load(name)[: len(theirs)] - theirs) / np.maximum(np.abs(theirs), 1)
        figures[f"{name}: largest difference"] = float(np.nanmax(errors))
    figures["UMAP: our trustworthiness"] = trust(data, load("UMAP"))
    figures["UMAP: their trustworthiness"] = trust(data, data.obsm["X_umap"])
    print(json.dumps(figures))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main()
