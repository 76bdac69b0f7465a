"""A table for a person to take away, as DOCX or CSV."""

import csv
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from paperbook.domain.text import one_line

# A spreadsheet runs a cell that opens with one of these. Where it splits on semicolons, one of those opens a cell too.
_FORMULA = re.compile(r"((?:^|;)\s*)(?=[=+\-@＝＋－＠])")


@dataclass(frozen=True)
class Table:
    title: str
    notes: Sequence[str]
    """What whoever relies on it should know. A CSV has no place for them."""
    columns: dict[str, float]
    """Each heading, with its share of the width."""
    rows: Sequence[Sequence[str]]

    def write(self, file: Path) -> None:
        """As its suffix says."""
        rows = [["\n".join(map(one_line, cell.split("\n"))) for cell in row] for row in (self.columns, *self.rows)]
        if file.suffix == ".docx":
            self._write_docx(file, rows)
            return
        with file.open("w", encoding="utf-8-sig", newline="") as stream:  # Without the mark, Excel misreads Hindi.
            inert = ([_FORMULA.sub(r"\1'", cell.replace("\n", "; ")) for cell in row] for row in rows)
            csv.writer(stream, quoting=csv.QUOTE_ALL).writerows(inert)

    def _write_docx(self, file: Path, rows: list[list[str]]) -> None:
        import docx
        from docx.oxml import OxmlElement
        from docx.shared import Mm, Pt

        document = docx.Document()
        document.core_properties.author = document.core_properties.comments = ""
        document.core_properties.created = document.core_properties.modified = datetime.now(UTC)
        (section,) = document.sections
        section.page_width, section.page_height = Mm(210), Mm(297)
        section.left_margin = section.right_margin = Mm(20)
        style = document.styles["Normal"]
        style.font.name, style.font.size, style.paragraph_format.space_after = "Times New Roman", Pt(11), Pt(4)
        heading = document.add_paragraph().add_run(_xml(one_line(self.title)))
        heading.bold, heading.font.size = True, Pt(14)
        for note in self.notes:
            document.add_paragraph().add_run(_xml(one_line(note))).italic = True

        table = document.add_table(0, len(self.columns), "Table Grid")
        table.autofit = False
        for column, share in zip(table.columns, self.columns.values(), strict=True):
            column.width = Mm(170 * share / sum(self.columns.values()))
        for index, texts in enumerate(rows):
            row = table.add_row()
            row._tr.get_or_add_trPr().append(OxmlElement("w:cantSplit" if index else "w:tblHeader"))
            for cell, text in zip(row.cells, texts, strict=True):
                cell.paragraphs[0].add_run(_xml(text)).bold = index == 0 or None
        document.save(str(file))


def _xml(text: str) -> str:
    return text.replace("\ufffe", "")
