import pytest

import unshuffle


@pytest.fixture
def opened(browser, tmp_path):
    """Open a result's page alone and offline. What it loads or complains of is a fault."""
    contexts, faults = [], []

    def open_report(found, width=1000, *, scripts=True):
        assert not unshuffle.save(found, tmp_path / "out")
        alone = (tmp_path / "out/report.html").replace(tmp_path / "alone.html").as_uri()
        contexts.append(browser.new_context(offline=True, java_script_enabled=scripts))
        page = contexts[-1].new_page()
        page.set_viewport_size({"width": width, "height": 800})
        own = (alone, "blob:", "data:")
        page.on(
            "request", lambda request: request.url.startswith(own) or faults.append(request.url)
        )
        page.on("console", lambda message: message.type == "info" or faults.append(message.text))
        for event in ("pageerror", "dialog"):
            page.on(event, lambda fault: faults.append(fault))
        page.goto(alone)
        if scripts:
            page.wait_for_selector("body.ready")
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 300)")
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        return page

    yield open_report
    for context in contexts:
        context.close()
    assert not faults
