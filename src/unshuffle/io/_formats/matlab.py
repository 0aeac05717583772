"""MATLAB's files up to version 7.2. Their matrices have no ids."""

import subprocess
import sys
import warnings
from io import BytesIO
from typing import Any

from unshuffle._core.errors import InputError
from unshuffle._core.wording import printable
from unshuffle.data.dataset import Dataset
from unshuffle.io._formats.arrays import chosen_array
from unshuffle.io._formats.layers import notes_on_choice
from unshuffle.io._formats.sparse import check_sparse, verified
from unshuffle.io._reader import File, Request, oriented
from unshuffle.io._stream import check_cells, reporting_damage

_NUMERIC = ("double", "single", "int", "uint", "logical", "sparse")
_COPY_VARIABLE = """
import io, sys
from scipy.io import loadmat, savemat
name = sys.argv[1]
matrix = loadmat(io.BytesIO(sys.stdin.buffer.read()), variable_names=[name])[name]
copy = io.BytesIO()
savemat(copy, {"matrix": matrix})
sys.stdout.buffer.write(copy.getbuffer())
"""


def read_matlab(file: File, request: Request) -> Dataset:
    from scipy.io import whosmat  # slow to import

    stream = file.binary()
    # SciPy raises nearly every kind, and warns of names that come twice.
    with reporting_damage("the MATLAB file", Exception), warnings.catch_warnings(action="ignore"):
        numeric = [
            (name, shape, kind)
            for name, shape, kind in whosmat(stream)
            if kind.startswith(_NUMERIC) and len(shape) == 2 and not name.startswith("__")
        ]
        shapes = {name: shape for name, shape, _ in numeric}
        if not shapes:
            raise InputError(
                "this MATLAB file holds no plain matrix of numbers. Save a struct with "
                "save('data.mat', '-struct', 's'), or a table with writetable."
            )
        name = chosen_array(shapes, request.layer)
        if (name, shapes[name], "sparse") in numeric:
            check_sparse(shapes[name], 0)
        else:
            check_cells(*shapes[name])
        stream.seek(0)
        matrix = verified(_variable(stream.read(), name))
    side = request.side("rows", "as usual for a matrix without ids")
    return oriented(matrix, None, None, side, notes_on_choice(name, list(shapes), "array"))


def _variable(content: bytes, name: str) -> Any:
    """SciPy's reader can crash on a damaged file, so another process makes a sound copy first."""
    from scipy.io import loadmat

    command = [sys.executable, "-P", "-c", _COPY_VARIABLE, name]
    copying = subprocess.run(command, input=content, capture_output=True)
    if copying.returncode:
        raise ValueError(f"'{printable(name)}' cannot be loaded")
    return loadmat(BytesIO(copying.stdout))["matrix"]
