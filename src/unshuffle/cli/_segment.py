"""`unshuffle segment`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from unshuffle._core.errors import InputError
from unshuffle._core.limits import MAX_SEGMENTS
from unshuffle._core.wording import counted, listed
from unshuffle.cli import _options as shared
from unshuffle.cli._outcome import WRITING, announce, run_record
from unshuffle.cli._terminal import say
from unshuffle.cli._work import working


def segment(
    file: Annotated[
        Path, Argument(metavar="IMAGE", help="A PNG, JPEG, TIFF, BMP, GIF, WebP or PPM file.")
    ],
    out: shared.Out = shared.DEFAULT_OUT,
    k: shared.K = None,
) -> None:
    """Divide an image into regions."""
    if k is not None and not 1 <= k <= MAX_SEGMENTS:
        raise InputError(f"k = {k} cannot be used: k is a whole number up to {MAX_SEGMENTS}.")
    from unshuffle import io
    from unshuffle.spectral import segment_image
    from unshuffle.store.segments import save_segments

    with working(out, [file]) as work:
        image, notes = io.read_image(file)
        height, width = image.shape[:2]
        steps = [f"The image has {width:,} × {height:,} pixels.", *notes]
        steps += ["No k was given, so the graph's eigenvalues suggested one."] * (k is None)
        for step in steps:
            say(step)
        work.begin("Segmenting")
        labels = segment_image(image, k)
        settings = {"method": "segment", "k": k}
        record = run_record(file, steps, settings, width=width, height=height)
        work.begin(WRITING)
        table, failures = save_segments(image, labels, record, work.destination)
    shares = listed([f"{share:.1%}" for share in table["share"]], 12)
    answer = f"{counted(len(table), 'segment')}, of {shares} of the image."
    announce(failures, [answer, f"Overlay: {out / 'overlay.png'}"], out)
