"""Writes a simulated section in each format and times Python's reader of it, and anndata's writer.

Usage: io_readers.py FOLDER CELLS FORMAT...
"""

import json
import sys
import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import anndata as ad
import h5py
import numpy as np
import pandas as pd
import pyarrow as pa
import scanpy as sc
from pyarrow import csv
from scipy import io, sparse
from timing import best_seconds

GENES, DRAWS = 300, 40


def simulate(cells: int) -> Any:
    random = np.random.default_rng(0)
    genes = (GENES * random.random(cells * DRAWS, dtype="f4") ** 2).astype("i4") % GENES
    offsets = np.arange(0, genes.size + 1, DRAWS, dtype="i4")
    counts = sparse.csr_matrix((np.ones(genes.size, "f4"), genes, offsets), (cells, GENES))
    counts.sum_duplicates()
    data = ad.AnnData(counts, obsm={"spatial": random.random((cells, 2)) * 1e4})
    data.obs_names = [f"cell{cell:08}-1" for cell in range(cells)]
    data.var_names = [f"gene{gene}" for gene in range(GENES)]
    return data


def write_table(columns: dict[str, Any], path: Path, separator: str = ",") -> None:
    with path.open("wb") as file:
        file.write((separator.join(columns) + "\n").encode())
        options = csv.WriteOptions(include_header=False, delimiter=separator, quoting_style="none")
        csv.write_csv(pa.table(columns), file, options)


def cell_table(data: Any, x: str, y: str) -> dict[str, Any]:
    positions = data.obsm["spatial"]
    return {"cell_id": list(data.obs_names), x: positions[:, 0], y: positions[:, 1]}


def with_positions(data: Any, cells: Any) -> Any:
    data.obsm["spatial"] = cells.set_index("cell_id").loc[data.obs_names].to_numpy()
    return data


def h5ad(data: Any, folder: Path, compression: str | None = None) -> Callable[[], Any]:
    data.write_h5ad(folder / "a.h5ad", compression=compression)
    return lambda: ad.read_h5ad(folder / "a.h5ad")


def zarr(data: Any, folder: Path) -> Callable[[], Any]:
    data.write_zarr(folder)
    return lambda: ad.read_zarr(folder)


def tenx_hdf5(data: Any, folder: Path) -> Callable[[], Any]:
    names = np.array(data.var_names, dtype="S")
    parts = {
        "barcodes": np.array(data.obs_names, dtype="S"),
        "data": data.X.data.astype("i4"),
        "indices": data.X.indices.astype("i8"),
        "indptr": data.X.indptr.astype("i8"),
        "shape": np.array(data.shape[::-1], dtype="i4"),
        "features/id": names,
        "features/name": names,
        "features/genome": names,
        "features/feature_type": np.array([b"Gene Expression"] * GENES),
    }
    path = folder / "cell_feature_matrix.h5"
    with h5py.File(path, "w") as file:
        for name, part in parts.items():
            options = {"chunks": (min(80_000, len(part)),), "compression": 4, "shuffle": True}
            file.create_dataset(f"matrix/{name}", data=part, **options)
    pd.DataFrame(cell_table(data, "x_centroid", "y_centroid")).to_parquet(folder / "cells.parquet")
    return lambda: with_positions(sc.read_10x_h5(path), pd.read_parquet(folder / "cells.parquet"))


def matrix_market(data: Any, folder: Path) -> Callable[[], Any]:
    io.mmwrite(folder / "matrix.mtx", data.X.T.astype("i4"))
    (folder / "barcodes.tsv").write_text("\n".join(data.obs_names))
    (folder / "genes.tsv").write_text("\n".join(f"{name}\t{name}" for name in data.var_names))
    write_table(cell_table(data, "x", "y"), folder / "positions.csv")
    return lambda: with_positions(sc.read_10x_mtx(folder), pd.read_csv(folder / "positions.csv"))


def wide_csv(data: Any, folder: Path) -> Callable[[], Any]:
    genes = dict(zip(data.var_names, data.X.astype("u1").T.toarray(), strict=True))
    write_table({"cell": list(data.obs_names), **genes}, folder / "cell_by_gene.csv")
    write_table(cell_table(data, "center_x", "center_y"), folder / "cell_metadata.csv")

    def read() -> Any:
        table = pd.read_csv(folder / "cell_by_gene.csv", index_col=0)
        found = ad.AnnData(sparse.csr_matrix(table.to_numpy()), obs=table[[]])
        return with_positions(found, pd.read_csv(folder / "cell_metadata.csv"))

    return read


def gem(data: Any, folder: Path) -> Callable[[], Any]:
    entries = data.X.tocsc().tocoo()
    genes = pa.array(list(data.var_names)).take(entries.col)
    places = {"x": entries.row % 1000 * 50 + 7, "y": entries.row // 1000 * 50 + 7}
    columns = {"geneID": genes, **places, "MIDCount": entries.data.astype("i4")}
    write_table(columns, folder / "a.gem", "\t")

    def read() -> Any:
        rows = pd.read_csv(folder / "a.gem", sep="\t", dtype={"geneID": "category"})
        bins, _ = pd.factorize(rows["x"] // 50 * 2**32 + rows["y"] // 50)
        return sparse.csr_matrix((rows["MIDCount"], (bins, rows["geneID"].cat.codes)))

    return read


def writing(data: Any) -> float:
    """The time to write the section with domains and an embedding, to a new file in each run."""
    result = data.copy()
    result.obs["domain"] = pd.Categorical((np.arange(data.n_obs) % 7).astype(str))
    result.obsm["X_histotope"] = np.ones((data.n_obs, 30), "f4")

    def write() -> tempfile.TemporaryDirectory[str]:
        folder = tempfile.TemporaryDirectory()
        result.write_h5ad(Path(folder.name, "result.h5ad"))
        return folder

    write()
    return best_seconds(write)


FORMATS: dict[str, Callable[[Any, Path], Callable[[], Any]]] = {
    "h5ad": h5ad,
    "h5ad-gzip": lambda data, folder: h5ad(data, folder, "gzip"),
    "zarr": zarr,
    "10x-hdf5": tenx_hdf5,
    "10x-mtx": matrix_market,
    "csv": wide_csv,
    "gem": gem,
}

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    simulated, seconds = simulate(int(sys.argv[2])), {}
    for name in sys.argv[3:]:
        own = Path(sys.argv[1], name)
        own.mkdir()
        seconds[name] = best_seconds(FORMATS[name](simulated, own))
    if "h5ad" in seconds:
        seconds["write"] = writing(simulated)
    print(json.dumps(seconds))
