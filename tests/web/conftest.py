import pytest
from playwright.async_api import async_playwright, expect

from support.needs import program

# Chromium must not look for its maker's servers.
OFFLINE = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server", "--disable-quic"]
NO_GPU = ["--disable-gpu", "--disable-software-rasterizer"]  # Emulating one costs more than drawing the pages does.


@pytest.fixture(scope="session")
async def browser():
    chromium = program("chromium-headless-shell")  # Each test's new window would cost the full browser a second more.
    expect.set_options(timeout=30_000)
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=chromium, args=[*OFFLINE, *NO_GPU])
        yield browser
        await browser.close()


@pytest.fixture
async def page(browser):
    """A script's error, or anything that the content security policy stops, fails the test."""
    context = await browser.new_context(viewport={"width": 1366, "height": 860})
    page, faults = await context.new_page(), []
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
    yield page
    await context.close()
    assert faults == []
