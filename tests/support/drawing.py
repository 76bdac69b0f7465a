"""Small PDFs that are drawn operator by operator, for pages that the typist cannot make."""

import pikepdf
from pikepdf import Dictionary, Name


def text(words, x=72, y=700, style="", size=11):
    """`style` is operators that apply to these words alone, such as "1 g" for white."""
    return f"q {style} BT /F {size} Tf {x} {y} Td {pikepdf.String(words).unparse().decode()} Tj ET Q\n"


def lines(rows, x=72, top=760, pitch=20):
    return "".join(text(row, x, top - pitch * index) for index, row in enumerate(rows) if row)


def box(x, y, width, height, colour="0 g"):
    return f"q {colour} {x} {y} {width} {height} re f Q\n"


def drawn(file, *contents, change=None):
    """One A4 page for each content stream, in Courier: a character is 6.6 points wide. `change` gets the first."""
    with pikepdf.new() as pdf:
        font = pdf.make_indirect(Dictionary(Type=Name.Font, Subtype=Name.Type1, BaseFont=Name.Courier))
        for content in contents:
            page = pdf.add_blank_page(page_size=(595, 842))
            page.Resources = Dictionary(Font=Dictionary(F=font))
            page.Contents = pdf.make_stream(content.encode())
        if change:
            change(pdf, pdf.pages[0])
        pdf.save(file)
    return file
