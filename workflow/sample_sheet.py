"""Reads a cohort's sample sheet, and draws the sections to fit on. Every field stays text."""

import csv
import hashlib
import io
import os
import re
from dataclasses import dataclass
from pathlib import Path

REQUIRED = ("section", "path")
# The columns that the table of composition adds to the sheet's own.
RESERVED = ("folder", "fitted", "domain", "spots", "share", "share_of_labelled")
FIT_CHOICES = ("yes", "no", "")


class SheetError(Exception):
    """A fault in a sample sheet, in words for its author."""


@dataclass(frozen=True)
class Section:
    name: str
    path: str
    fit: str
    annotations: dict[str, str]

    @property
    def folder(self) -> str:
        """The name itself if file systems and schedulers take it, and otherwise a likeness."""
        plain = re.sub(r"^[.-]|[^A-Za-z0-9_.-]", "_", self.name)[:60]
        return plain if plain == self.name else f"{plain}-{_digest(self.name)[:8]}"


def read(sheet: str) -> list[Section]:
    rows = _rows(Path(sheet))
    if len(rows) < 2:
        raise SheetError("expected a header, and a row for each section")
    header = rows[0][1]
    _check_header(header)

    sections = []
    first_lines: dict[tuple[str, str], int] = {}
    for line, row in rows[1:]:
        try:
            section = _section(header, row, Path(sheet).parent)
        except SheetError as error:
            raise SheetError(f"line {line} {error}") from None
        # Some file systems do not tell folders apart by case.
        for key in ("section", section.folder.lower()), ("path", os.path.abspath(section.path)):
            first = first_lines.setdefault(key, line)
            if first != line:
                repeated = row[header.index(key[0])]
                raise SheetError(f"line {line} repeats the {key[0]} {repeated!r} of line {first}")
        sections.append(section)
    return sections


def draw(sections: list[Section], count: int, seed: int) -> list[Section]:
    """Those marked "yes", and then unmarked ones until there are `count`.

    A section's turn depends only on its name and the seed, so the order of the sheet does not
    matter, and a new section displaces at most one other.
    """
    ranked = sorted(sections, key=lambda section: _digest(f"{seed} {section.name}"))
    marked = [section for section in ranked if section.fit == "yes"]
    unmarked = [section for section in ranked if not section.fit]
    if not marked and not unmarked:
        raise SheetError("every section has 'no' in the column 'fit', so none can be fitted")
    return marked + unmarked[: max(count - len(marked), 0)]


def describe(sections: list[Section], sample: list[Section]) -> list[dict[str, str | bool]]:
    """What the table of composition says of each section."""
    return [
        {"section": it.name, **it.annotations, "folder": it.folder, "fitted": it in sample}
        for it in sections
    ]


def _rows(sheet: Path) -> list[tuple[int, list[str]]]:
    """The rows that are not blank, with their line numbers."""
    try:
        text = sheet.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise SheetError(f"cannot be read: {error.strerror}") from None
    except UnicodeDecodeError:
        raise SheetError("is not UTF-8 text; save it as CSV in UTF-8") from None
    delimiter = max(",\t;", key=text.lstrip().partition("\n")[0].count)
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        rows = [(reader.line_num, [field.strip() for field in row]) for row in reader]
    except csv.Error as error:
        raise SheetError(f"line {reader.line_num} is not CSV: {error}") from None
    return [(line, row) for line, row in rows if any(row)]


def _check_header(header: list[str]) -> None:
    for column in REQUIRED:
        if column not in header:
            raise SheetError(f"there is no column {column!r}; the header is {header}")
    for column in header:
        if not column or header.count(column) > 1:
            raise SheetError(f"each column needs a name of its own; the header is {header}")
        if column in RESERVED:
            raise SheetError(f"the results have a column {column!r} too; rename the sheet's")


def _section(header: list[str], row: list[str], sheet_folder: Path) -> Section:
    if len(row) != len(header):
        raise SheetError(f"has {len(row)} fields, expected {len(header)} as in the header")
    fields = dict(zip(header, row, strict=True))
    for column in REQUIRED:
        if not fields[column]:
            raise SheetError(f"has no {column}")
    name, path, fit = fields.pop("section"), fields.pop("path"), fields.pop("fit", "")
    if fit.lower() not in FIT_CHOICES:
        raise SheetError(f"has {fit!r} in the column 'fit', expected 'yes', 'no' or nothing")
    path = str(sheet_folder / os.path.expanduser(path))
    if "{" in path or "}" in path:
        raise SheetError(
            f"has braces in the path {path!r}, which Snakemake cannot take; link to it"
        )
    return Section(name, path, fit.lower(), fields)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
