import pytest
from app_driver import PATIENCE, App
from playwright.sync_api import expect


@pytest.fixture
def app(tmp_path, monkeypatch):
    """From an empty start. The test works in a folder beside the app's."""
    monkeypatch.chdir(tmp_path)
    started = App(tmp_path / "home")
    yield started
    assert "Traceback" not in started.stop()


@pytest.fixture
def page(app, browser):
    """The first page. A script that fails, an alert or a request to elsewhere is a fault."""
    context, faults = browser.new_context(viewport={"width": 1280, "height": 800}), []
    context.set_default_timeout(1000 * PATIENCE)
    expect.set_options(timeout=1000 * PATIENCE)
    own = ("http://127.0.0.1:", "data:", "blob:")
    context.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
    context.on("weberror", lambda fault: faults.append(fault.error))
    context.on("dialog", faults.append)
    tab = context.new_page()
    tab.goto(app.link)
    yield tab
    context.close()
    assert not faults
