"""The arguments and options that several commands share, each defined once."""

import json
import os
import re
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from typer import Argument, Option

from unshuffle._core.errors import InputError
from unshuffle._core.options import Terms
from unshuffle._core.paths import layer_name
from unshuffle._core.wording import check_choice
from unshuffle.cli._help import ANNOTATIONS, CHOOSING, READING, RUNNING
from unshuffle.data.kinds import Kind
from unshuffle.data.scales import SCALES

DEFAULT_OUT = Path("unshuffle-result")
_DATA = (
    "A table (CSV, TSV, Excel, Parquet), wide or long; a GCT, GEO, h5ad, R, PLINK or VCF file, "
    "among others; or a folder of 10x files, counts or images."
)
_ANY_DATA = f"{_DATA} Also FASTA, texts and lists of edges."
_LAYERS = "Several files are layers of the same samples; NAME=FILE names one."
_FLAGS = {"random_state": "--seed", "n_jobs": "--jobs", "survival": "--time and --event"}
_FLAGS |= {"covariates": "--covariate", "genes": "--gene", "tracks": "--track"}
_K = "The number of groups. By default it is chosen for you."
_METHOD = "A name from 'unshuffle methods'. By default, what suits the data."


def option(metavar: str, text: str, section: str | None = None, *names: str) -> Any:
    return Option(*names, metavar=metavar, help=text, rich_help_panel=section, case_sensitive=False)


def repeatable(metavar: str, text: str, section: str | None = None, *names: str) -> Any:
    return option(metavar, f"{text} May be repeated.", section, *names)


def flag(name: str, text: str, section: str | None = None) -> Any:
    return Option(name, help=text, rich_help_panel=section)


Words = list[str] | None
OptionalMatrices = Annotated[
    list[Path] | None, Argument(metavar="FILE...", help=f"{_DATA} {_LAYERS}")
]
AnyFileOrLayers = Annotated[list[Path], Argument(metavar="FILE...", help=f"{_ANY_DATA} {_LAYERS}")]
Matrix = Annotated[Path, Argument(metavar="FILE", help=_DATA)]
AnyFile = Annotated[Path, Argument(metavar="FILE", help=_ANY_DATA)]
AnyFiles = Annotated[
    list[Path], Argument(metavar="FILE", help=f"{_ANY_DATA} joint-nmf takes several.")
]

Out = Annotated[Path, option("DIR", "The result folder.", None, "--out", "-o")]
K = Annotated[int | None, option("K", _K, None, "--k", "-k")]
KOrRange = Annotated[
    str | None, option("K", f"{_K} A range (2-6) gives the candidates.", None, "--k", "-k")
]
Method = Annotated[str | None, option("NAME", _METHOD)]
Methods = Annotated[list[str] | None, repeatable("NAME", _METHOD, None, "--method")]
Settings = Annotated[
    list[str] | None,
    repeatable("NAME=VALUE", "A setting of the method or of the kind of data.", None, "--set"),
]

Annotations = Annotated[
    list[Path] | None,
    repeatable("FILE", "A sample sheet or CLS file, to test against the groups.", ANNOTATIONS),
]
GeneSets = Annotated[
    list[Path] | None,
    repeatable("FILE", "A GMT file to test in each group. For human genes, GO by default."),
]

Time = Annotated[
    str | None,
    option("COLUMN", "The survival time, if not recognised. Dates: START,END.", ANNOTATIONS),
]
Event = Annotated[
    str | None, option("COLUMN", "Its event. COLUMN=VALUE says which value marks one.", ANNOTATIONS)
]

Where = Annotated[
    list[str] | None,
    repeatable(
        "COLUMN=VALUE", "Only the samples with this annotation; != rules one out.", CHOOSING
    ),
]
Features = Annotated[
    Path | None, option("FILE", "Only the features whose ids this file lists.", CHOOSING)
]
DropFeatures = Annotated[
    Path | None, option("FILE", "All but the features whose ids this file lists.", CHOOSING)
]

KindOfData = Annotated[
    Kind | None,
    option(
        "KIND",
        f"What the file holds, if not as recognised: {', '.join(get_args(Kind))}. "
        "Here counts are a contingency table; sequencing counts are a table.",
        READING,
    ),
]
Prepare = Annotated[
    bool | None,
    flag(
        "--prepare/--no-prepare",
        "Prepare the values as discover does. By default a table of measurements is prepared.",
    ),
]
Ignore = Annotated[
    list[str] | None, repeatable("COLUMN", "Take this for an annotation, not a feature.", READING)
]
SamplesIn = Annotated[
    Literal["rows", "columns"] | None,
    option("rows|columns", "Where the samples are, if not as recognised.", READING),
]
Layer = Annotated[
    str | None, option("NAME", "The matrix to take from a file that holds several.", READING)
]
Sheet = Annotated[str | None, option("NAME", "The sheet of a workbook.", READING)]
Values = Annotated[
    str | None,
    option(
        "PATTERN",
        "The columns that hold the measurements, by a part of their names, as in 'LFQ intensity'.",
        READING,
    ),
]
Encoding = Annotated[
    str | None, option("NAME", "That of text which is not Unicode, as in windows-1251.", READING)
]

Seed = Annotated[int, option("N", "The same seed gives the same answer.", RUNNING, "--seed")]
Jobs = Annotated[int, option("N", "Threads; -1 uses every core.", RUNNING, "--jobs")]
Device = Annotated[
    Literal["cpu", "cuda"],
    option("cpu|cuda", "cuda runs nmf, nmf-frobenius and consensus-nmf on an NVIDIA GPU.", RUNNING),
]
Scheduler = Annotated[
    str | None,
    option("ADDRESS", "Spread the fits over a Dask cluster, as in tcp://host:8786.", RUNNING),
]


class Flags(Terms):
    """Messages name an option as it is typed here."""

    def option(self, name: str, value: object) -> str:
        flag = _FLAGS.get(name, f"--{name.replace('_', '-')}")
        if value is False:
            return f"--no-{flag.removeprefix('--')}"
        if value is None or value is True:
            return flag
        # Double quotation marks work in every shell.
        needs_quotes = isinstance(value, str) and re.search(r"[\s*?\[\]()<>|&;]", value)
        return f'{flag} "{value}"' if needs_quotes else f"{flag} {value}"

    def setting(self, name: str, value: object) -> str:
        return f"--set {name}={'VALUE' if value is None else value}"

    def command(self, name: str) -> str:
        return f"unshuffle {name}"

    def method_call(self, method: str, name: str) -> str:
        return self.option(name, None)


def parsed_inputs(files: list[Path]) -> Any:
    """One path, a list of them, or a dict if any is written as NAME=FILE."""
    named = []
    for file in files:
        name, equals, path = str(file).partition("=")
        is_named = equals and name and Path(name).name == name and not os.path.lexists(file)
        named.append((name, Path(path)) if is_named else ("", file))
    if not any(name for name, _ in named):
        return files if len(files) > 1 else files[0]
    layers = {name or layer_name(path): path for name, path in named}
    if len(layers) < len(files):
        raise InputError("Each layer needs a name of its own.")
    return layers


def parsed_scale(texts: list[str] | None) -> str | dict[str, str] | None:
    """One scale, or those that are written as LAYER=SCALE."""
    if not texts:
        return None
    pairs = (text.rpartition("=") for text in texts)
    scales = {layer: scale.lower() for layer, _, scale in pairs}
    for scale in scales.values():
        check_choice("scale", scale, list(SCALES))
    if "" in scales and len(scales) > 1:
        raise InputError("Give one --scale for all layers, or --scale LAYER=SCALE for each.")
    return scales.get("") or scales


def parsed_survival(time: str | None, event: str | None) -> tuple[str, str] | None:
    if (time is None) != (event is None):
        raise InputError("Survival takes both --time and --event.")
    return (time, event) if time and event else None


def parsed_k(text: str | None) -> int | range | list[int] | None:
    if text is None:
        return None
    if span := re.fullmatch(r"\s*(\d{1,9})\s*(?:-|–|:|\.\.)\s*(\d{1,9})\s*", text):
        if int(span[1]) <= int(span[2]):
            return range(int(span[1]), int(span[2]) + 1)
    elif re.fullmatch(r"\s*\d{1,9}(\s*,\s*\d{1,9})*\s*", text):
        return [int(part) for part in text.split(",")] if "," in text else int(text)
    raise InputError(f"--k {text} cannot be used: give a number (3) or a rising range (2-6).")


def parsed_settings(settings: list[str] | None) -> dict[str, Any]:
    parsed = {}
    for setting in settings or []:
        name, equals, text = (part.strip() for part in setting.partition("="))
        if not equals:
            raise InputError(f"--set {setting} cannot be used: give it as NAME=VALUE.")
        try:
            value = json.loads(text.lower().replace("none", "null"))
        except ValueError:
            value = float(text) if re.fullmatch(r"-?\.\d+(e-?\d+)?", text) else text
        sides = re.fullmatch(r"[(\[]?(\d+(?:\s*[x×,]\s*\d+)+)[)\]]?", text)
        if sides and name.endswith("shape"):
            value = [int(side) for side in re.findall(r"\d+", sides[1])]
        parsed[name.replace("-", "_")] = value
    return parsed
