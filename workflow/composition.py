"""The script of the rule `gather`: counts the spots of every section in every domain."""

import csv
import re
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

UNLABELLED = "unlabelled"


def count_domains(spots: str) -> dict[str, int]:
    with open(spots, "rb") as file:
        domains = pq.read_table(file, columns=["domain"])["domain"].cast(pa.string())
    counts = domains.fill_null(UNLABELLED).value_counts().to_pylist()
    return {count["values"]: count["counts"] for count in counts}


def composition(sections: list[dict[str, Any]], spot_files: list[str], fit: str) -> pa.Table:
    counts = [count_domains(file) for file in spot_files]
    # The fit's own labels name the domains that no section was given.
    domains = sorted(set(count_domains(fit)).union(*counts) - {UNLABELLED}, key=int)
    rows = []
    for section, spots in zip(sections, counts, strict=True):
        total = sum(spots.values())
        labelled = total - spots.get(UNLABELLED, 0)
        for domain in [*domains, UNLABELLED]:
            count = spots.get(domain, 0)
            of_labelled = count / labelled if labelled and domain != UNLABELLED else None
            shares = {"share": count / total, "share_of_labelled": of_labelled}
            rows.append({**section, "domain": domain, "spots": count, **shares})
    return pa.Table.from_pylist(rows)


def inert(value: object) -> object:
    """Keeps a spreadsheet from running a text as a formula, as histotope's own CSV files do."""
    is_formula = isinstance(value, str) and re.match(r"[=@]|[+-](?!\d*\.?\d+$)", value)
    return f"'{value}" if is_formula else value


def write_csv(table: pa.Table, path: str) -> None:
    rows = [table.column_names, *(row.values() for row in table.to_pylist())]
    with open(path, "w", newline="", encoding="utf-8") as file:
        csv.writer(file, quoting=csv.QUOTE_NONNUMERIC).writerows(map(inert, row) for row in rows)


def main(job: Any) -> None:
    table = composition(job.params.sections, job.input.sections, job.input.fit)
    with open(job.output.parquet, "wb") as file:
        pq.write_table(table, file)
    write_csv(table, job.output.csv)
    Path(job.log[0]).write_text(f"{len(job.params.sections)} sections in {len(table)} rows\n")


if __name__ == "__main__":
    main(globals()["snakemake"])
