"""Draws scanpy's plots of each result given, and checks its PAGA against scanpy's own."""

import sys

import matplotlib
import numpy as np
import scanpy as sc


def check(path: str) -> None:
    data = sc.read_h5ad(path)
    colours, domains = list(data.uns["domain_colors"]), list(data.obs["domain"].cat.categories)
    sc.pl.rank_genes_groups(data, show=False)
    assert list(sc.get.rank_genes_groups_df(data, None)["group"].unique()) == domains
    sc.pl.paga(data, show=False)
    denoised = [name for name in data.obs if name.endswith("_denoised")]
    axes = sc.pl.umap(data, color=["domain", "dpt_pseudotime", *denoised], show=False)
    assert len(axes) == 3
    sc.pl.embedding(data, "spatial", color=["domain", "domain_purity"], show=False)
    sc.pl.spatial(data, color="domain", spot_size=100, show=False)
    assert list(data.uns["domain_colors"]) == colours

    ours = data.uns["paga"]["connectivities"].toarray()
    kept = data[data.obs["domain"].notna()].copy()
    sc.tl.paga(kept, "domain")
    np.testing.assert_allclose(ours, kept.uns["paga"]["connectivities"].toarray(), atol=1e-6)


if __name__ == "__main__":
    matplotlib.use("agg")
    for result in sys.argv[1:]:
        check(result)
