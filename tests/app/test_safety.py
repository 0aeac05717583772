"""Who may reach the app, what a request may touch, and what survives a mishap."""

import os
import socket
import stat
import sys
from pathlib import Path

import psutil
import pytest
from app_driver import eventually
from example_files import write_missing

from unshuffle._core.limits import MAX_FOLDER_FILES, MAX_UPLOAD_BYTES

pytestmark = pytest.mark.slow
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="it takes limits of Linux")
SLOW = {"runs": 10_000, "method": "nmf"}


@pytest.fixture
def earlier(app):
    """A finished analysis, which must still be whole after the test."""
    write_missing(["cohort.csv"])
    page = app.analyse("cohort.csv")
    app.settled(page)
    files = app.downloaded(page)
    assert "report.html" in files
    yield page
    assert app.downloaded(f"{app.link}analyses/{app.folder(page).name}") == files


def running_job(app, page):
    eventually(lambda: "Reading the files" not in app.client.get(page).text)
    (job,) = app.jobs()
    return job


def test_only_the_printed_link_opens_it(app):
    (listening,) = [c for c in psutil.Process(app.process.pid).net_connections() if not c.raddr]
    assert listening.laddr.ip == "127.0.0.1"
    port = listening.laddr.port
    assert app.client.get(app.link).status_code == 200
    for path in ("/", "/static/app.js", "/analyses", f"/{'0' * 40}/", app.link[:-2], "/%ff"):
        assert app.client.get(path).status_code == 403
    for headers in (
        {"host": f"localhost:{port}"},
        {"host": f"example.test:{port}"},
        {"origin": "http://example.test"},
        {"origin": f"http://127.0.0.1:{port + 1}"},
        {"origin": "null"},
        {"sec-fetch-site": "cross-site"},
        {"sec-fetch-site": "same-site", "sec-fetch-dest": "iframe"},
    ):
        assert app.client.get(app.link, headers=headers).status_code == 403
        assert app.client.post(f"{app.link}example", headers=headers).status_code == 403
    assert not list((app.home / "analyses").iterdir())
    old = app.link.removeprefix(app.origin)
    app.stop()
    app.start()
    assert app.client.get(old).status_code == 403


def test_no_request_leaves_its_folder(app, earlier, tmp_path):
    page = app.create()
    outside = tmp_path / "cohort.csv"
    for name in ("../x", "../../../../../x", str(tmp_path / "x"), "a/../../x", "", ".", "a//b"):
        assert app.upload(page, {name: b"1"}).status_code == 400
    assert app.post(f"{page}/uploads", role="..", count=1, size=1).status_code == 400
    assert app.post(f"{page}/remove", role="..").status_code == 400
    assert not list(tmp_path.rglob("x"))
    app.post(f"{page}/remove", role="data", name="../../../../cohort.csv")
    assert outside.exists()
    for name in ("..%2Fanalysis.json", "..%2F..%2F..%2F..%2Fcohort.csv", str(outside)):
        assert app.client.get(f"{earlier}/files/{name}").status_code == 404
    assert app.client.get(f"{app.link}static/..%2Fserver.py").status_code == 404
    app.upload(page, {"cohort.csv": outside.read_bytes()})
    assert app.post(f"{page}/run", question="compare", truth=outside).status_code == 400
    if os.name == "posix":
        paths = [app.home, *app.home.rglob("*")]
        assert [path for path in paths if stat.S_IMODE(path.stat().st_mode) & 0o077] == []


def test_too_much_is_refused_before_it_is_sent(app):
    for amounts in (
        {"count": 1, "size": MAX_UPLOAD_BYTES + 1},
        {"count": MAX_FOLDER_FILES + 1, "size": 1},
    ):
        assert "the limit is" in app.post(f"{app.link}analyses", **amounts).json()["problem"]
    page = app.create()
    url = app.post(f"{page}/uploads", role="data", count=1, size=3).json()["upload"]
    assert app.client.put(url, params={"name": "a"}, content=b"1234").status_code == 400
    assert app.post(f"{page}/settings", k="1" * 2**21).status_code == 413
    assert app.client.post(f"{page}/settings", content=b"[1]").status_code == 400


def test_a_file_is_not_held_in_memory(app):
    server = psutil.Process(app.process.pid)
    page = app.create()
    before = server.memory_info().rss
    size, most = 2**28, 0

    def chunks():
        nonlocal most
        for _ in range(size // 2**20):
            most = max(most, server.memory_info().rss)
            yield bytes(2**20)

    url = app.post(f"{page}/uploads", role="data", count=1, size=size).json()["upload"]
    headers = {"content-length": str(size)}
    app.client.put(url, params={"name": "large"}, content=chunks(), headers=headers)
    app.post(f"{url}/finish").raise_for_status()
    assert (app.folder(page) / "data/large").stat().st_size == size
    assert most - before < size / 8
    app.post(f"{page}/delete")


def test_half_of_a_folder_does_not_count(app):
    """As when the tab is closed between two files, or within one."""
    page = app.create()
    url = app.post(f"{page}/uploads", role="data", count=2, size=100).json()["upload"]
    app.client.put(url, params={"name": "counts/a.tsv"}, content=b"g1\t1\n")
    assert "have not arrived" in app.client.get(page).text
    assert app.post(f"{page}/run").json()["problem"] == "Add your data first."
    host = app.origin.removeprefix("http://")
    with socket.create_connection(("127.0.0.1", int(host.partition(":")[2]))) as connection:
        head = f"PUT {url}?name=counts/b.tsv HTTP/1.1\r\nHost: {host}\r\nContent-Length: 95\r\n\r\n"
        connection.sendall(f"{head}g1".encode())
        eventually(lambda: list(app.home.rglob("b.tsv")))
    eventually(lambda: "did not arrive whole" in app.client.get(page).text)
    eventually(lambda: not list(app.home.rglob("*.tsv")))
    assert app.post(f"{url}/finish").status_code == 400


def test_a_job_that_is_cancelled_killed_or_cut_off(app, earlier):
    page = app.analyse("cohort.csv", **SLOW)
    job = running_job(app, page)
    app.post(f"{page}/cancel")
    assert not job.is_running()
    assert "You cancelled this" in app.settled(page)

    app.post(f"{page}/run")
    running_job(app, page).kill()
    assert "ended from outside" in app.settled(page)

    app.post(f"{page}/run")
    job = running_job(app, page)
    app.stop(killed=True)
    eventually(lambda: not job.is_running() or job.status() == psutil.STATUS_ZOMBIE)
    app.start()
    page = f"{app.link}analyses/{app.folder(page).name}"
    assert "The app was closed before" in app.settled(page)
    app.post(f"{page}/run", runs=[], method=[])
    app.settled(page)
    assert (
        app.downloaded(page)["samples.csv"]
        == (app.folder(earlier) / "result/samples.csv").read_bytes()
    )


def test_jobs_at_once_do_not_disturb_each_other(app, earlier):
    slow, *others = (app.analyse("cohort.csv", **form) for form in (SLOW, {}, {}))
    assert app.post(f"{slow}/run").status_code == 409
    app.settled(others[0])
    app.post(f"{slow}/delete").raise_for_status()
    for page in others:
        app.settled(page)
        assert app.downloaded(page)["report.html"] == app.downloaded(earlier)["report.html"]
    assert not app.folder(slow).exists()


@on_linux
def test_a_disk_that_takes_no_more(app, earlier):
    draft = app.folder(earlier) / "analysis.json.partial"
    draft.symlink_to("/dev/full")
    assert "The disk is full" in app.post(f"{earlier}/revise", **{"name:1": "B"}).json()["problem"]
    draft.unlink()

    server = psutil.Process(app.process.pid)
    server.rlimit(psutil.RLIMIT_FSIZE, (20_000, psutil.RLIM_INFINITY))
    app.post(f"{earlier}/revise", **{"name:1": "B"})
    assert "File too large" in app.settled(earlier)
    page = app.create()
    assert app.upload(page, {"cohort.csv": Path("cohort.csv").read_bytes()}).status_code == 507
    assert "File too large" in app.client.get(page).text
    assert not list(app.folder(page).rglob("*.csv"))


def test_a_damaged_analysis_spoils_no_other(app, earlier):
    page = app.create()
    app.stop()
    (app.folder(page) / "analysis.json").write_bytes(b"{")
    app.start()
    assert "cannot be opened" in app.client.get(app.link).text
    page = f"{app.link}analyses/{app.folder(page).name}"
    assert app.post(f"{page}/rename", title="x").status_code == 400
    assert (app.folder(page) / "analysis.json").read_bytes() == b"{"


def test_it_takes_no_folder_that_is_in_use(app, run):
    assert "already running" in run("app", "--no-browser", "--folder", app.home).stderr
    assert "holds other files" in run("app", "--no-browser", "--folder", ".").stderr
    port = app.origin.rpartition(":")[2]
    assert "cannot be used" in run("app", "--port", port, "--folder", "other").stderr
