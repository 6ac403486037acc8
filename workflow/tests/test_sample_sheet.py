"""Sample sheets, good and bad."""

import sys
import tempfile
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from sample_sheet import Section, SheetError, draw, read

REFUSALS = {
    b"": "expected a header",
    b"section,path\n": "a row for each section",
    b"sample,path\na,x": "no column 'section'",
    b"section,path,path\na,x,y": "a name of its own",
    b"section,path,domain\na,x,y": "column 'domain' too",
    b"section,path\na,x,y": "line 2 has 3 fields, expected 2",
    b"section,path\n\n,x": "line 3 has no section",
    b"section,path\na,": "line 2 has no path",
    b"section,path\na,x\nA,y": "line 3 repeats the section 'A' of line 2",
    b"section,path\na,x\nb,./x/": "line 3 repeats the path './x/' of line 2",
    b"section,path\na,{x}": "line 2 has braces in the path",
    b"section,path,fit\na,x,maybe": "line 2 has 'maybe' in the column 'fit'",
    b"section,path,fit\na,x,no": "none can be fitted",
    b'section,path\n"a,x': "line 2 is not CSV",
    b"section,path\n\xe9,x": "not UTF-8",
}


class SampleSheet(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def read(self, content: bytes) -> list[Section]:
        (self.folder / "sheet.csv").write_bytes(content)
        return read(str(self.folder / "sheet.csv"))

    def test_a_spreadsheets_export_is_read_as_text(self) -> None:
        for delimiter in ",;\t":
            text = "\ufeffsection,path,age\r\n001, a b/outs ,07\r\n,,\r\nNA,/b.h5ad,\r\n"
            expected = [
                Section("001", str(self.folder / "a b/outs"), "", {"age": "07"}),
                Section("NA", "/b.h5ad", "", {"age": ""}),
            ]
            self.assertEqual(self.read(text.replace(",", delimiter).encode()), expected)

    def test_faults_are_named(self) -> None:
        for content, words in REFUSALS.items():
            with self.subTest(content), self.assertRaises(SheetError) as refusal:
                draw(self.read(content), 1, 0)
            self.assertIn(words, str(refusal.exception))

    def test_each_name_gets_a_plain_folder_of_its_own(self) -> None:
        names = ["a b", "a_b", "a/b", "..", "-a", "é" * 300]
        folders = {Section(name, "", "", {}).folder for name in names}
        self.assertEqual(len(folders), len(names))
        for folder in folders:
            self.assertRegex(folder, r"^\w[\w.-]{,70}$")

    def test_the_sample_follows_the_seed_and_the_marks_but_not_the_order(self) -> None:
        sections = [Section(str(index), "", "", {}) for index in range(40)]
        sample = draw(sections, 5, 0)
        self.assertEqual(len(sample), 5)
        self.assertEqual(sample, draw(sections[::-1], 5, 0))
        self.assertNotEqual(sample, draw(sections, 5, 1))
        always, never = Section("always", "", "yes", {}), Section("never", "", "no", {})
        self.assertEqual(draw([never, *sections, always], 5, 0), [always, *sample[:4]])
        self.assertNotIn(never, draw([never, *sections], 100, 0))
