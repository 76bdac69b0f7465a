import json

import pikepdf
import pypdfium2
import pytest

from paperbook.bundles import corrections
from paperbook.cli.report import report
from support import pdfs


@pytest.fixture
def write(world, tmp_path, capsys):
    async def write(exits=0):
        assert (
            await report(
                world.services.snapshots, world.services.store, world.id, True, out=tmp_path / "out", stuck=None
            )
            == exits
        )
        return json.loads(capsys.readouterr().out)

    return write


def names(folder):
    return sorted(path.name for path in folder.iterdir() if path.name != ".paperbook.json")


@pytest.mark.parametrize("title", ["../../escape", "/etc/passwd", "..\\..\\x", "a\nb\x1b[2J", "क" * 400, "..", 'c:*?"'])
async def test_a_title_cannot_steer_a_path(world, write, tmp_path, title):
    await world.carved(1)
    await corrections.rename(world.services.settler, world.id, 0, title)
    file = tmp_path / (await write())["members"][0]["file"]
    assert file.parent == tmp_path / "out"
    assert file.is_file()
    assert file.name.startswith("00")
    assert not set(file.name) & set('\\:*?"\n\x1b')


async def test_a_file_that_it_did_not_write_is_left_alone(world, write, tmp_path):
    out, outside = tmp_path / "out", tmp_path / "outside"
    out.mkdir()
    (out / "Index.pdf").write_text("counsel's own")
    (out / "00 Petition.pdf").symlink_to(outside)
    await world.carved(1)
    await world.read(0, title="Petition")
    for _ in range(2):
        assert (await write())["index"] == str(out / "Index (2).pdf")
    assert names(out) == ["00 Petition (2).pdf", "00 Petition.pdf", "Index (2).pdf", "Index.pdf"]
    assert (out / "Index.pdf").read_text() == "counsel's own"
    assert not outside.exists()


async def test_its_own_files_are_brought_up_to_date_unless_someone_has_changed_them(world, write, tmp_path):
    await world.carved(2)
    marked_up = tmp_path / (await write())["members"][1]["file"]
    marked_up.write_text("with counsel's notes")
    await world.work()
    await write()
    assert names(tmp_path / "out") == sorted(
        ["00 Writ Petition of Asha Rao.pdf", "01 Annexure P-1 Notice Number 1.pdf", marked_up.name, "Index.pdf"]
    )
    assert marked_up.read_text() == "with counsel's notes"
    assert (tmp_path / "out/Index.pdf").read_bytes() == (tmp_path / "files" / (await world.filed()).key).read_bytes()


async def test_a_second_bundle_gets_a_folder_of_its_own(world, write, tmp_path):
    await world.carved(1)
    await write()
    first = (tmp_path / "out/Index.pdf").read_bytes()
    await world.carved(1, name="Bina Shah")
    assert (await write())["index"] == str(tmp_path / "out/Bina Shah/Index.pdf")
    assert (tmp_path / "out/Index.pdf").read_bytes() == first


async def test_a_stored_file_that_has_rotted_is_not_handed_out(world, write, tmp_path):
    await world.carved(1)
    (tmp_path / "files" / (await world.filed()).key).write_bytes(b"rot")
    assert (await write(exits=1))["index"] is None
    assert not (tmp_path / "out/Index.pdf").exists()


def title_of(file):
    with pikepdf.open(file, attempt_recovery=False) as pdf, pypdfium2.PdfDocument(file) as document:
        assert (pdf.check_pdf_syntax(), pdf.Root.get("/Metadata")) == ([], None)
        assert document.get_metadata_value("Title") == str(pdf.docinfo.get("/Title", ""))
        return document.get_metadata_value("Title")


async def test_a_members_file_bears_the_title_that_the_index_shows(world, write, tmp_path):
    await world.carved(2)
    await world.work()
    file = tmp_path / (await write())["members"][1]["file"]
    assert title_of(file) == "Notice Number 1"
    first = file.stat().st_ino
    await write()
    assert file.stat().st_ino == first

    for title in ("किराया (1) \\ 𠮷?", "किराया (1) \\ 𠮷*"):  # Both give the same file name.
        await corrections.rename(world.services.settler, world.id, 1, title)
        assert title_of(tmp_path / (await write())["members"][1]["file"]) == title
    assert len(names(tmp_path / "out")) == 3


async def test_an_upload_that_was_not_cut_is_written_byte_for_byte(world, write, tmp_path):
    with pikepdf.new() as pdf, pikepdf.open(pdfs.filing(tmp_path / "typed.pdf", 1)) as typed:
        pdf.add_pages_from(typed)
        pdf.save(upload := tmp_path / "upload.pdf")
    await world.take(upload)
    await world.work()
    assert (tmp_path / (await write())["members"][0]["file"]).read_bytes() == upload.read_bytes()
