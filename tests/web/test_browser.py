"""In Chromium, as counsel would."""

import re
import threading

import pikepdf
from playwright.async_api import expect

from paperbook.demo import NAME, write_demo
from support import pdfs
from support.browser import sign_in, visit
from support.command import free_port
from support.plugins import Panelled
from support.web import PASSWORD
from support.world import RULES_CARVE

HOSTILE = "<script>document.title = 'run'</script><b>Lease</b>"


async def first_run(page, printed):
    await page.goto(re.search(r"http\S+/welcome/\S+", printed)[0])
    await page.get_by_label("Email").fill("meera@firm.example")
    await page.get_by_label("Password").fill(PASSWORD)
    await page.get_by_label("Type it again").fill(PASSWORD)
    await page.get_by_role("button", name="Create and sign in").click()


async def test_from_signing_in_to_the_index_of_a_corrected_cut(paperbook, page, model, tmp_path):
    released = threading.Event()

    def script(asked):
        if min(asked.pages) > 1:  # The annexures' answers wait until their rows have been seen pending.
            released.wait(60)

    paperbook.configure(RULES_CARVE + model(script).leg(more="context_tokens = 200000"))
    _, url, printed = paperbook.serve()
    write_demo(tmp_path / NAME)
    await first_run(page, printed)
    await page.get_by_role("button", name="Sign out").click()
    await page.wait_for_url("**/sign-in")
    await sign_in(page, url)

    await page.get_by_role("link", name="Upload a bundle").click()
    await page.get_by_label("Drop a bundle here").set_input_files(tmp_path / NAME)
    await page.wait_for_url("**/bundles/*")
    await page.evaluate("window.sameLoad = true")
    await expect(page.locator(".standing")).to_have_text("Indexing: 1 of 16")
    released.set()
    await expect(page.locator("tr.read")).to_have_count(16)
    await expect(page.locator(".standing")).to_contain_text("Indexed")
    assert await page.evaluate("window.sameLoad")
    (before,) = paperbook.json("status")
    start = before["members"][1]["first_page"]

    await page.locator("tr[data-ordinal='1'] a.title").click()
    await page.locator("#facts a.fact").first.click()
    await expect(page.locator(f"#page-{start + 1} rect").first).to_be_in_viewport()
    await expect(page.locator(f"#page-{start + 1} canvas")).to_be_visible()
    await page.keyboard.type("148\n")
    await expect(page.locator("#where")).to_contain_text("p. 148 (PDF")

    await page.get_by_role("link", name=NAME).click()
    await page.get_by_role("link", name="Change the split").click()
    await page.get_by_role("button", name=re.compile(r"Annexure P-1 ")).click()
    await page.keyboard.press("Shift+ArrowRight")
    await page.get_by_role("button", name="Apply the new split").click()
    await expect(page.locator("#index[data-generation='2'][data-state='final']")).to_be_visible()
    async with page.expect_download() as download:
        await page.get_by_role("link", name="Download the index").click()
    index = " ".join(pdfs.texts(await (await download.value).path()))
    assert re.search("version 2 of the split", index)
    assert f"{start + 1}–{before['members'][1]['last_page']}" in index
    assert paperbook.json("status")[0]["members"][1]["label"] == "Annexure P-1"


async def test_a_page_says_when_it_is_cut_off_and_shows_the_true_state_on_return(paperbook, page, tmp_path):
    port = free_port()
    (bundle,) = paperbook.json("ingest", pdfs.filing(tmp_path / "a.pdf"))
    server, url, printed = paperbook.serve(port)
    await first_run(page, printed)
    await page.goto(f"{url}/bundles/{bundle['id']}")
    server.terminate()
    await expect(page.get_by_text("The connection is lost")).to_be_visible()
    assert server.wait(30) == 0
    paperbook("rename", bundle["id"], 1, "Renamed meanwhile")
    paperbook.serve(port)
    await expect(page.locator("a.title.approved")).to_contain_text("Renamed meanwhile")
    await expect(page.get_by_text("The connection is lost")).to_be_hidden()


async def test_rows_are_renamed_approved_and_retried_while_they_change(serve, page):
    web = await serve(panelled=Panelled())
    await web.world.fanned_out(4)
    await web.world.read(3, title="Notice")
    await web.person(password=True)
    await sign_in(page, f"{web.url}/bundles/{web.world.id}")
    await page.get_by_label("Tick Annexure P-3").check()
    await page.get_by_role("button", name="Edit Annexure P-1").click()
    await page.get_by_role("textbox", name="Title", exact=True).fill(HOSTILE)
    await web.world.read(2, refusal="the model was down")
    await expect(page.get_by_text("Could not be indexed: the model was down.")).to_be_visible()
    await page.keyboard.press("Enter")
    await expect(page.locator("a.title.approved")).to_contain_text(HOSTILE)
    await expect(page.get_by_role("button", name="Edit Annexure P-1")).to_be_focused()

    await page.get_by_role("button", name="Approve the ticked").click()
    await expect(page.locator("a.title.approved")).to_have_count(2)
    styles = await page.locator("a.title").evaluate_all("titles => titles.map(t => getComputedStyle(t).fontStyle)")
    assert styles == ["italic", "normal", "italic", "normal"]
    assert await page.locator("a.title").first.evaluate("t => (t.firstChild.data = 'نقل FIR', t.matches(':dir(rtl)'))")
    await page.get_by_role("button", name="Retry Annexure P-2").click()
    await expect(page.locator("tr.unread")).to_have_count(0)

    await page.get_by_label("Which").fill("5")
    await page.get_by_role("button", name="Show").click()
    await expect(page.locator("#panel-panelled")).to_contain_text("NOTICE NUMBER 2")


async def test_a_long_cut_is_changed_by_mouse_and_keyboard_and_loads_only_what_is_seen(web, page, tmp_path):
    def lengthen(pdf):
        pdf.pages.extend(pikepdf.Page(pdf.make_indirect(pdf.pages[1].obj.copy())) for _ in range(2992))

    await web.world.take(pdfs.edited(pdfs.filing(tmp_path / "a.pdf", 4), lengthen))
    await web.world.work("carve", "settle")
    await web.world.sql("UPDATE members SET review_reason = CASE ordinal WHEN 3 THEN 'its label is smudged' END")
    await web.person(password=True)
    pictures = []
    page.on("request", lambda request: "/picture" in request.url and pictures.append(request.url))
    await sign_in(page, f"{web.url}/bundles/{web.world.id}/cut")
    await expect(page.locator("#doubts button").first).to_contain_text("its label is smudged")
    await page.keyboard.press("c")
    await page.locator("#tile-3").drag_to(page.locator("#tile-2"))
    await page.locator("#tile-5").click()
    await page.get_by_role("button", name="Merge with the one before").click()
    for key in ("End", "s", "u", "ArrowLeft", "s", "l"):
        await page.keyboard.press(key)
    await page.keyboard.type("Vakalatnama\n")
    await expect(page.locator("#tile-3000 img")).to_have_js_property("complete", True)
    await page.get_by_role("button", name="Apply the new split").click()
    await expect(page.locator("#index[data-generation='2']")).to_be_visible()
    assert [(row.first_page, row.label, row.needs_review) for row in await web.world.rows()] == [
        (1, None, False),
        (2, "Annexure P-1", False),
        (7, "Annexure P-3", False),
        (2999, "Vakalatnama", False),
    ]
    assert 0 < len(pictures) < 150


async def test_a_runner_up_is_picked_in_one_click(web, page):
    await web.world.finish(f"# WRIT PETITION\n\n{pdfs.PROSE}", pdfs.DOUBTFUL)
    before = (await web.world.rows())[1]
    await web.person(password=True)
    await sign_in(page, f"{web.url}/bundles/{web.world.id}")
    await expect(page.locator(".doubted")).to_have_count(2)
    await page.get_by_role("button", name="the date of Annexure P-1").first.click()
    await expect(page.locator(".doubted")).to_have_count(1)
    await page.get_by_role("button", name="the title of Annexure P-1").first.click()
    await expect(page.locator(".doubted, .others")).to_have_count(0)
    row = (await web.world.rows())[1]
    assert (row.title, row.date, row.approved) == (before.other_titles[0], before.other_dates[0], True)


async def test_a_likely_missed_start_is_accepted_in_one_click(web, page):
    await web.world.finish(f"# PETITION\n{pdfs.PROSE}", *[pdfs.PROSE] * 3)
    await web.world.sql("UPDATE members SET review_reason = 'x', possible_starts = %s", pdfs.POSSIBLE_STARTS)
    await web.person(password=True)
    await sign_in(page, f"{web.url}/bundles/{web.world.id}/cut")
    await expect(page.locator("#tiles .possible")).to_have_count(2)
    await page.get_by_role("button", name="Split at page 2").click()
    await expect(page.locator("#possible li")).to_have_count(1)
    await page.get_by_role("button", name="Apply the new split").click()
    await expect(page.locator("#index[data-generation='2']")).to_be_visible()
    rows = await web.world.rows()
    assert [(row.first_page, row.review_reason) for row in rows] == [
        (1, None),
        (2, "another document may start on PDF 4"),
    ]


async def test_a_reader_that_is_opened_before_the_split_learns_the_shapes_and_printed_numbers(web, page, tmp_path):
    pdfs.typed(file := tmp_path / "wide.pdf", *(f"Page {n} of the petition." for n in range(11, 17)))

    def change(pdf):
        pdf.pages[0].MediaBox = [0, 422, 840, 842]
        font = pikepdf.Dictionary(Type=pikepdf.Name.Font, Subtype=pikepdf.Name.Type1, BaseFont=pikepdf.Name.Helvetica)
        for number, sheet in enumerate(pdf.pages[1:], 12):
            name = sheet.add_resource(font, pikepdf.Name.Font)
            sheet.contents_add(f"BT {name} 11 Tf 290 30 Td ({number}) Tj ET".encode())

    pdfs.edited(file, change)
    await web.world.take(file)
    await visit(web, page, f"/bundles/{web.world.id}/pages/1")
    is_wide = "() => (leaf => leaf?.offsetWidth > 1.9 * leaf?.offsetHeight)(document.querySelector('#page-1 .leaf'))"
    await page.wait_for_function(is_wide)
    await page.keyboard.press("j")
    await expect(page.locator("#where")).to_have_text("PDF 2")
    await web.world.work()
    await expect(page.locator("#where")).to_have_text("p. 12 (PDF 2)")
    await expect(page.locator("#page-2 figcaption")).to_have_text("p. 12 (PDF 2)")
