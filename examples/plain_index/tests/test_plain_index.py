import pypdfium2


def test_it_takes_the_place_of_the_bundled_index(paperbook, sample_bundle):
    (bundle,) = paperbook.json("ingest", sample_bundle, "--out", "out")
    with pypdfium2.PdfDocument(paperbook.folder / bundle["index"]) as index:
        lines = index[0].get_textpage().get_text_range().splitlines()
    assert (lines[0], lines[2]) == ("Contents (final)", "PDF 2: Annexure P-1, Lease Deed (read)")
