"""Times scanpy, scikit-learn and harmonypy on the arrays that the `preprocess` example wrote."""

import json
import logging
import sys
from functools import partial
from pathlib import Path
from typing import Any

import harmonypy
import numpy as np
import scanpy as sc
from anndata import AnnData
from scipy import sparse
from sklearn.decomposition import PCA
from timing import best_seconds


def load(folder: Path, name: str) -> Any:
    values, columns, offsets = (
        np.load(folder / f"{name}_{part}.npy") for part in ["values", "columns", "offsets"]
    )
    return sparse.csr_matrix((values, columns.astype(np.int32), offsets.astype(np.int32)))


def recipe(counts: Any) -> Any:
    data = AnnData(counts.copy())
    sc.pp.highly_variable_genes(data, flavor="seurat_v3", n_top_genes=3000)
    sc.pp.normalize_total(data, target_sum=1e4)
    sc.pp.log1p(data)
    return data.X[:, data.var["highly_variable"].to_numpy()]


def fastest_pca(values: Any) -> float:
    """The best of the solvers that suit the shape, each given the layout that it prefers."""
    dense = values.toarray()
    routes = [("randomized", dense), ("covariance_eigh", dense), ("arpack", values)]
    suitable = routes[1:2] if values.shape[1] <= 500 else routes
    return min(
        best_seconds(partial(PCA(30, svd_solver=solver).fit_transform, matrix))
        for solver, matrix in suitable
    )


def main(folder: Path) -> None:
    logging.disable(logging.INFO)
    counts = load(folder, "counts")
    recipe(counts[:500])
    embedding = np.load(folder / "embedding.npy")
    table = AnnData(obs={"section": np.load(folder / "sections.npy").astype(str)}).obs
    timings = {
        "recipe": best_seconds(lambda: recipe(counts)),
        "harmony": best_seconds(lambda: harmonypy.run_harmony(embedding, table, "section")),
    }
    print(
        json.dumps(timings | {name: fastest_pca(load(folder, name)) for name in ["spots", "cells"]})
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
