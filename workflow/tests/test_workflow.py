"""The workflow under the real Snakemake, with the `histotope` that is on the PATH."""

import csv
import os
import signal
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

import pyarrow.parquet as pq
from simulate_cohort import COLUMNS, EMPTY, THICKNESSES, write_rows, write_section

SNAKEFILE = Path(__file__).resolve().parents[1] / "Snakefile"
NAMES = ["001", "NA", "=x", "left lobe, 2", "../{é}'s $HOME", "1e3"]
OUT = "the results"
SETTINGS = "domains = 3\npreprocessing.spot_filter.min_genes = 1"

# Notes each call. While the file `victim` exists, the kernel kills the job for section 001 in the
# middle of a write, by a limit on the size of files. With `linger` too, the job then hangs.
WATCHED_PROGRAM = """#!/usr/bin/env bash
echo "$1 ${5##*/}" >>calls
if [ -e victim ] && [ "${5##*/}" = 001 ]; then
    (ulimit -c 0 -f 8; exec histotope "$@")
    status=$?
    if [ -e linger ]; then touch lingering; sleep 300; fi
    exit $status
fi
exec histotope "$@"
"""


class Workflow(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.out = self.folder / OUT
        self.rows = [["section", "path", "patient"]]
        for index, name in enumerate(NAMES):
            path = f"Ann's slide {index}/outs"
            write_section(self.folder / "data" / path, THICKNESSES[index], index)
            self.rows.append([name, path, f"00{index // 2}"])
        write_rows(self.folder / "data/sheet.csv", self.rows)
        (self.folder / "my settings.toml").write_text(SETTINGS)
        (self.folder / "watched program").write_text(WATCHED_PROGRAM)
        (self.folder / "watched program").chmod(0o755)

    def start(self, *options: str) -> subprocess.Popen[str]:
        (self.folder / "calls").write_text("")
        config = ["sheet=data/sheet.csv", f"out={OUT}", "fit_count=3", "settings=my settings.toml"]
        command = [sys.executable, "-m", "snakemake", "--snakefile", str(SNAKEFILE), "--cores=1"]
        return subprocess.Popen(
            [*command, "--config", *config, "program=./watched program", *options],
            cwd=self.folder,
            text=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )

    def snakemake(self, *options: str, status: int = 0) -> str:
        process = self.start(*options)
        said = process.communicate()[0]
        self.assertEqual(process.returncode, status, said)
        return said

    def calls(self) -> list[str]:
        return (self.folder / "calls").read_text().splitlines()

    def unfinished(self) -> list[Path]:
        return list(self.out.rglob(".histotope-unfinished-*/"))

    def test_a_rerun_redoes_only_the_job_that_was_killed(self) -> None:
        (self.folder / "victim").touch()
        self.snakemake(status=1)
        self.assertEqual(len(self.calls()), 1 + len(NAMES))
        self.assertEqual({file.parent.name for file in self.unfinished()}, {"001"})
        self.assertFalse((self.out / "composition.parquet").exists())

        (self.folder / "victim").unlink()
        self.snakemake()
        self.assertEqual(self.calls(), ["apply 001"])
        self.assertEqual(self.unfinished(), [])
        self.assert_composition()
        self.assertIn("Nothing to be done", self.snakemake())

    def test_a_rerun_goes_on_after_snakemake_itself_was_killed(self) -> None:
        (self.folder / "victim").touch()
        (self.folder / "linger").touch()
        with self.start() as process:
            while process.poll() is None and not (self.folder / "lingering").exists():
                time.sleep(0.1)
            os.killpg(process.pid, signal.SIGKILL)
        *finished, killed = self.calls()

        (self.folder / "victim").unlink()
        self.snakemake("--unlock")
        self.snakemake()
        self.assertIn(killed, self.calls())
        self.assertEqual(len(finished) + len(self.calls()), 1 + len(NAMES))
        self.assert_composition()

    def test_a_new_section_that_is_not_fitted_costs_one_job(self) -> None:
        write_rows(self.folder / "data/sheet.csv", self.rows[:-1])
        self.snakemake()
        header, *known, new = self.rows
        rows = [[*header, "fit"], *([*row, ""] for row in known), [*new, "no"]]
        write_rows(self.folder / "data/sheet.csv", rows)
        self.snakemake()
        self.assertEqual(self.calls(), ["apply 1e3"])
        self.assert_composition()

    def test_mistakes_are_named_before_any_work(self) -> None:
        self.assertIn("'fit_cuont' was unexpected", self.snakemake("fit_cuont=2", status=1))
        write_rows(self.folder / "data/sheet.csv", [*self.rows, ["more", "absent.h5ad", "9"]])
        self.assertIn("data/absent.h5ad", self.snakemake(status=1))
        self.assertEqual(self.calls(), [])
        write_rows(self.folder / "data/sheet.csv", [*self.rows, ["NA", "other.h5ad", "9"]])
        self.assertIn("data/sheet.csv: line 8 repeats the section 'NA'", self.snakemake(status=1))

    def assert_composition(self) -> None:
        table = pq.read_table(self.out / "composition.parquet").to_pylist()
        domains = ["0", "1", "2", "unlabelled"]
        self.assertEqual(
            [(row["section"], row["patient"], row["domain"]) for row in table],
            [(name, patient, domain) for name, _, patient in self.rows[1:] for domain in domains],
        )
        self.assertEqual(len({row["section"] for row in table if row["fitted"]}), 3)
        for name, thicknesses in zip(NAMES, THICKNESSES, strict=True):
            *found, unlabelled = rows = [row for row in table if row["section"] == name]
            self.assertTrue((self.out / "sections" / rows[0]["folder"] / "report.html").exists())
            self.assertEqual(unlabelled["spots"], EMPTY)
            self.assertEqual(sum(row["spots"] for row in rows), COLUMNS * sum(thicknesses))
            self.assertAlmostEqual(sum(row["share"] for row in rows), 1)
            self.assertAlmostEqual(sum(row["share_of_labelled"] for row in found), 1)
            sizes = sorted(row["spots"] for row in found)
            for size, thickness in zip(sizes, sorted(thicknesses), strict=True):
                self.assertAlmostEqual(size, COLUMNS * thickness, delta=COLUMNS, msg=name)

        with (self.out / "composition.csv").open(newline="", encoding="utf-8") as file:
            names = [row["section"] for row in csv.DictReader(file)]
        self.assertEqual(names[:: len(domains)], ["001", "NA", "'=x", *NAMES[3:]])
