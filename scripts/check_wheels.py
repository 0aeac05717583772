"""Check that an install needs no compiler on the common platforms. It takes some minutes.

Usage: pip install uv, then python scripts/check_wheels.py [EXTRA ...], where "core" is no extra.

Like pip, this takes the newest release of each dependency that the bounds allow, whether or not it
has a wheel. It then names those that have none. pip's own --platform cannot do this: it skips such
releases, and evaluates markers for the machine that it runs on.
"""

import subprocess
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).parents[1]
EXTRAS = ("core", "app", "all")
PYTHONS = ("3.11", "3.12", "3.13", "3.14", "3.15")
# uv's name of each platform, and the Pythons for which Numba and statsmodels have wheels there.
PLATFORMS = {
    "x86_64-pc-windows-msvc": PYTHONS,
    "aarch64-pc-windows-msvc": ("3.13", "3.14"),
    "x86_64-apple-darwin": ("3.11", "3.12", "3.13"),
    "aarch64-apple-darwin": PYTHONS,
    "x86_64-manylinux_2_28": PYTHONS,
    "aarch64-manylinux_2_28": PYTHONS,
}


def uv(*arguments: str | Path, given: str = "") -> str:
    command = [sys.executable, "-m", "uv", "--quiet", "--no-python-downloads", *arguments]
    run = subprocess.run(command, input=given, stdout=subprocess.PIPE, encoding="utf-8", check=True)
    return run.stdout


def without_wheels(requirement: str, platform: str, python: str) -> list[str]:
    """The releases that an install of `requirement` would build from source."""
    target = ("--python-platform", platform, "--python-version", python)
    lock = tomllib.loads(
        uv("pip", "compile", "-", "--format=pylock.toml", *target, given=requirement)
    )
    from_source = [each for each in lock["packages"] if "sdist" in each and "wheels" not in each]
    return [f"{each['name']} {each['version']}" for each in from_source]


def main(extras: list[str]) -> int:
    platforms = [platform for platform, pythons in PLATFORMS.items() for _ in pythons]
    pythons = [python for pythons in PLATFORMS.values() for python in pythons]
    failed = False
    with TemporaryDirectory() as folder, ThreadPoolExecutor(2) as threads:
        uv("build", "--wheel", "--out-dir", folder, ROOT)
        wheel = next(Path(folder).glob("*.whl")).as_uri()
        for extra in extras:
            name = "unshuffle" if extra == "core" else f"unshuffle[{extra}]"
            answers = threads.map(partial(without_wheels, f"{name} @ {wheel}"), platforms, pythons)
            for platform, python, lacking in zip(platforms, pythons, answers, strict=True):
                print(f"{extra:5} {platform:24} {python:5}", ", ".join(lacking) or "ok", flush=True)
                failed |= bool(lacking)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:] or list(EXTRAS)))
