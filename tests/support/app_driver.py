"""The real command `unshuffle app`, and what a user does on its pages."""

import io
import json
import re
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import httpx
import psutil

PATIENCE = 120  # seconds; a first job compiles its kernels


class App:
    def __init__(self, home):
        self.home = home
        self.start()

    def start(self):
        command = [sys.executable, "-m", "unshuffle", "app", "--no-browser", "--folder", self.home]
        self.process = subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, encoding="utf-8"
        )
        self.link = self.process.stdout.readline().strip()
        assert re.fullmatch(r"http://127\.0\.0\.1:\d+/\w{32,}/", self.link)
        self.origin = self.link.rsplit("/", 2)[0]
        self.client = httpx.Client(base_url=self.origin, timeout=PATIENCE, trust_env=False)

    def stop(self, *, killed=False):
        """Return what it wrote to standard error."""
        self.client.close()
        self.process.kill() if killed else self.process.terminate()
        return self.process.communicate(timeout=PATIENCE)[1]

    def jobs(self):
        children = psutil.Process(self.process.pid).children()
        return [child for child in children if "--multiprocessing-fork" in child.cmdline()]

    def post(self, url, **form):
        lists = {name: v if isinstance(v, list) else [str(v)] for name, v in form.items()}
        return self.client.post(url, content=json.dumps(lists))

    def create(self):
        return self.post(f"{self.link}analyses", count=1, size=0).json()["go"]

    def upload(self, page, files, role="data"):
        """`files` has the content of each, by name. Return the first refusal or the last answer."""
        size = sum(map(len, files.values()))
        answer = self.post(f"{page}/uploads", role=role, count=len(files), size=size)
        url = answer.json()["upload"]
        for name, content in files.items():
            if (answer := self.client.put(url, params={"name": name}, content=content)).is_error:
                return answer
        return self.post(f"{url}/finish")

    def analyse(self, path, **form):
        page = self.create()
        self.upload(page, {Path(path).name: Path(path).read_bytes()}).raise_for_status()
        self.post(f"{page}/run", **form).raise_for_status()
        return page

    def settled(self, page):
        """The page, once nothing runs."""
        eventually(lambda: "data-waiting" not in self.client.get(page).text)
        return self.client.get(page).text

    def folder(self, page):
        return self.home / "analyses" / page.rpartition("/")[2]

    def downloaded(self, page):
        """The files of the result, by name."""
        return unzipped(self.client.get(f"{page}/archive").raise_for_status().content)


def unzipped(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name.partition("/")[2]: archive.read(name) for name in archive.namelist()}


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not (answer := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return answer
