"""Building a paper book, serving a bundle again and opening a pack for court, in the browser."""

import zipfile
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pypdf
from playwright.async_api import expect

from support import pdfs
from support.browser import drop, visit
from support.hearing import PETITION, both_bundles


async def downloaded(page, target, to):
    async with page.expect_download() as download:
        await target.click()
    await (await download.value).save_as(to)
    return to


async def test_a_paper_book_that_is_built_in_the_browser_ingests_as_the_same_members(web, page, tmp_path):
    await both_bundles(web)
    await visit(web, page, f"/matters/{await web.matter()}?tab=court_bundle")
    await page.get_by_label("The name of a new one").fill("Appeal")
    await page.get_by_role("button", name="Begin it").click()
    await page.get_by_text("Petition.pdf").click()
    await page.get_by_role("button", name="Tick them all").click()
    await page.get_by_text("Reply.pdf").click()
    await page.get_by_label("Main document: Counter").check()
    await page.get_by_role("button", name="Add the ticked").click()
    rows = page.locator("[data-document]")
    await expect(rows).to_have_count(4)
    async with web.world.running():
        await drop(
            page,
            {"Letter on the rent.pdf": pdfs.typed(tmp_path / "letter.pdf", pdfs.letter("4 May 2024")).read_bytes()},
        )
        await expect(page.get_by_role("button", name="Build it")).to_be_visible()
        await expect(rows).to_have_count(5)
        await rows.last.locator(".handle").drag_to(rows.nth(3))
        await expect(page.get_by_label("Title of document 4")).to_have_value("Letter on the rent")
        await page.get_by_label("The first label").fill("Annexure 1")
        await page.get_by_role("button", name="Label them in this order").click()
        await expect(page.get_by_text("Annexure 1 was Annexure P-1. The main document still cites it")).to_be_visible()
        await page.get_by_label("The first label").fill("Annexure P-1")
        await page.get_by_role("button", name="Label them in this order").click()
        await expect(page.get_by_label("Label of document 5")).to_have_value("Annexure P-4")
        await page.get_by_label("Title of document 5").fill("Their <i>counter</i> affidavit")
        await page.get_by_label("Words to find").fill("Tarun Bhasin")
        await page.get_by_role("button", name="Redact every hit").click()
        await expect(page.get_by_text("“Tarun Bhasin”: on page 6")).to_be_visible()
        await rows.nth(1).get_by_text("Black out").click()
        await page.get_by_label("Its page").select_option(label="2")
        picture = page.get_by_alt_text("The page")
        await picture.evaluate("picture => picture.decode()")
        box = await picture.bounding_box()
        await page.mouse.move(box["x"] + 5, box["y"] + 5)
        await page.mouse.down()
        await page.mouse.move(box["x"] + box["width"] - 5, box["y"] + box["height"] / 3)
        await page.mouse.up()
        await page.get_by_role("button", name="Black it out").click()
        await expect(page.get_by_text("An area of Annexure P-1, on its page 2")).to_be_visible()

        await page.reload()
        await expect(rows.locator("[data-label=Pages]")).to_have_text(["2", "3–4", "5", "6", "7"])
        await page.get_by_label("I have read th").check()
        await page.get_by_role("button", name="Build it").click()
        book = await downloaded(page, page.get_by_role("link", name="Download Appeal.pdf"), tmp_path / "Appeal.pdf")
        await page.get_by_label("Heading of the index").fill("Rao v State")
        await page.keyboard.press("Enter")
        await expect(page.get_by_text("built before the latest change")).to_be_visible()
        await web.world.take(book)
        await web.world.finished()
    text = " ".join(one.extract_text() for one in pypdf.PdfReader(book).pages)
    assert "Their <i>counter</i> affidavit" in text
    assert "Bhasin" not in text
    assert "The keys" not in text
    assert [(row.label, row.first_page) for row in await web.world.rows()] == [
        (None, 1),
        *((f"Annexure P-{number}", first) for number, first in enumerate((3, 5, 6, 7), 1)),
    ]


async def test_a_new_version_is_uploaded_and_its_pack_works_from_a_folder(web, page, tmp_path):
    await web.world.finish(*PETITION, name="As served")
    meera = await visit(web, page, f"/matters/{await web.matter()}")
    for number, quote in ((2, "keep the roof"), (4, "the roof fell")):
        await meera.post(f"{web.api}/notes", json={"page": number, "quote": quote, "text": "<b>Privileged</b>"})
    await page.get_by_label("It is a new version of").select_option(label="As served.pdf")
    again = pdfs.typed(tmp_path / "again.pdf", *PETITION[:3], PETITION[3].replace("roof fell", "rent is due"))
    async with web.world.running():
        await drop(page, {"Served again #2 & 50%.pdf": again.read_bytes()})
        await page.get_by_role("link", name="See what changed").click()
        await expect(page.locator("#panel-notes").get_by_text("were not found in the new one")).to_be_visible()
        await page.get_by_role("button", name="Compare", exact=True).click()
        await expect(page.locator("#panel-versions mark")).to_have_text(["roof fell", "rent is due"])
    button = page.get_by_role("button", name="Download the pack for court")
    with zipfile.ZipFile(await downloaded(page, button, tmp_path / "plain.zip")) as plain:
        assert not any(b"Privileged" in plain.read(name) for name in plain.namelist())
    await page.get_by_label("With my notes").check()
    with zipfile.ZipFile(await downloaded(page, button, tmp_path / "pack.zip")) as pack:
        pack.extractall(tmp_path / "pack")
    await page.goto((tmp_path / "pack/Index.html").as_uri())
    for section, link, words in [
        ("List of dates", "Annexure P-2, PDF 4", "9 May 2024"),
        ("Notes", "Annexure P-1, PDF 2", "keep the roof"),
        ("Index", "Lease deed", "LEASE DEED"),
    ]:
        await page.get_by_role("link", name=section, exact=True).click()
        await expect(page.get_by_role("heading", level=1)).to_contain_text(section)
        target = urlsplit(await page.get_by_role("link", name=link).first.evaluate("link => link.href"))
        assert words in pdfs.texts(Path(unquote(target.path)))[int(target.fragment.removeprefix("page=")) - 1]
        await expect(page.get_by_text("<b>Privileged</b>")).to_have_count(2 * (section == "Notes"))
