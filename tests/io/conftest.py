import pytest

from unshuffle.io import Request
from unshuffle.io._registry import read_file


@pytest.fixture
def table(tmp_path):
    """Read a file with this content."""

    def read(content, kind=None, **request):
        path = tmp_path / "input"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_file(path, Request(kind=kind, **request))

    return read
