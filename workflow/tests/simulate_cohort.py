"""Writes small simulated Visium folders and their sample sheet, to try the workflow on.

python3 workflow/tests/simulate_cohort.py FOLDER
"""

import csv
import random
import sys
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

GENES = 60
MARKERS = 10
COLUMNS = 24
DEPTH = 300
# The rows of spots in each of three layers. The last section lacks a layer.
THICKNESSES = [(8, 8, 8), (12, 6, 8), (6, 12, 7), (7, 7, 12), (10, 9, 6), (13, 11, 0)]
# The spots of each section that have no counts.
EMPTY = 3


def write_section(folder: Path, thicknesses: tuple[int, ...], seed: int) -> None:
    """Writes the files of Space Ranger, and the layer of each spot in `truth.csv`."""
    rng = random.Random(seed)
    efficiencies = [rng.lognormvariate(0, 0.2) for _ in range(GENES)]
    layers = [layer for layer, rows in enumerate(thicknesses) for _ in range(rows * COLUMNS)]
    barcodes = [f"SPOT{spot}-1" for spot in range(len(layers))]

    positions, entries = [], []
    for spot, layer in enumerate(layers):
        row = spot // COLUMNS
        column = 2 * (spot % COLUMNS) + row % 2
        positions.append((barcodes[spot], 1, row, column, 87 * row, 50 * column))
        rates = [
            it * (3 if gene // MARKERS == layer else 1) for gene, it in enumerate(efficiencies)
        ]
        counts = Counter(rng.choices(range(GENES), rates, k=DEPTH if spot >= EMPTY else 0))
        entries += [(gene + 1, spot + 1, count) for gene, count in sorted(counts.items())]

    matrix = folder / "filtered_feature_bc_matrix"
    banner = ("%%MatrixMarket", "matrix", "coordinate", "integer", "general")
    write_rows(matrix / "matrix.mtx", [banner, (GENES, len(layers), len(entries)), *entries], " ")
    write_rows(matrix / "barcodes.tsv", zip(barcodes))
    features = [(f"ID{gene}", f"gene_{gene}", "Gene Expression") for gene in range(GENES)]
    write_rows(matrix / "features.tsv", features, "\t")
    write_rows(folder / "spatial" / "tissue_positions_list.csv", positions)
    truth = [(barcode, f"L{layer + 1}") for barcode, layer in zip(barcodes, layers, strict=True)]
    write_rows(folder / "truth.csv", [("barcode", "layer"), *truth])


def write_rows(path: Path, rows: Iterable[Iterable[object]], delimiter: str = ",") -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=delimiter, lineterminator="\n").writerows(rows)


def main(folder: Path) -> None:
    names = [f"section_{index + 1}" for index in range(len(THICKNESSES))]
    for seed, name in enumerate(names):
        write_section(folder / name, THICKNESSES[seed], seed)
    write_rows(folder / "sheet.csv", [("section", "path"), *((name, name) for name in names)])


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
