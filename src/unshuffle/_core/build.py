"""What tells one build of unshuffle from another."""

import hashlib
import os
import sys
from functools import cache
from importlib import import_module
from pathlib import Path

from unshuffle._core.paths import is_system_file


@cache
def source_hash() -> str:
    """Of every module in the package, since two commits can share a version."""
    source = hashlib.sha256()
    for folder, inner, names in os.walk(Path(__file__).parent.parent):
        inner[:] = sorted(name for name in inner if name != "__pycache__" and name.isidentifier())
        for name in sorted(names):
            if name.endswith(".py") and not is_system_file(name):
                source.update(Path(folder, name).read_bytes().replace(b"\r\n", b"\n"))
    return source.hexdigest()[:12]


def build() -> str:
    """What two processes must share to exchange functions. Bytecode differs between Pythons."""
    version = import_module("unshuffle").__version__
    python = f"Python {sys.version_info.major}.{sys.version_info.minor}"
    return f"unshuffle {version} ({source_hash()}) on {python}"
