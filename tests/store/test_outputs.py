"""No output harms an input, another result or finished work, and none widens who can read it."""

import os
import shutil
import stat
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import contents
from PIL import Image
from scipy import io as scipy_io, sparse

import unshuffle
from unshuffle import InputError
from unshuffle.store.destination import claimed

pytestmark = pytest.mark.slow

UNSHUFFLE = [sys.executable, "-m", "unshuffle"]
CLUSTER = ["cluster", "cohort.csv", "--method", "ward", "--k", "2"]
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="it needs Linux's file systems")


def mode(path):
    return stat.S_IMODE(Path(path).stat().st_mode)


@pytest.fixture(scope="module")
def saved(golub_found, tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved") / "out"
    unshuffle.save(golub_found, folder)
    return folder


@pytest.fixture(autouse=True)
def earlier(run, saved, cohort, golub):
    """A result with three groups in `out`, new samples for it, and a cohort with two groups."""
    shutil.copytree(saved, "out")
    golub[0][:6].T.to_csv("new.csv")
    cohort.T.to_csv("cohort.csv")


def assert_refused(run, *words, because):
    before = contents()
    result = run(*words)
    assert result.exit_code == 2
    assert because in result.stderr
    assert contents() == before


@pytest.mark.parametrize("link", [None, os.symlink, os.link])
def test_predictions_never_replace_their_input(run, link):
    Path("new.csv").write_text("\n" + Path("new.csv").read_text())
    if link:
        link("new.csv", "link.csv")
    out = "link.csv" if link else "out/../new.csv"
    assert_refused(run, "predict", "out", "new.csv", "-o", out, because="replace the input")


def test_nor_any_other_file_that_starts_with_a_blank_line(run):
    Path("mine.csv").write_text("\nmine")
    assert_refused(run, "predict", "out", "new.csv", "-o", "mine.csv", because="not an earlier")


@pytest.mark.parametrize("name", ["fit/samples.csv", "fit/placed.csv", "link/samples.csv"])
def test_nor_do_they_go_into_a_result(run, name):
    run(*CLUSTER, "-o", "fit")
    Path("link").symlink_to("fit")
    assert_refused(run, "predict", "out", "new.csv", "-o", name, because="another result")


@pytest.mark.parametrize(
    "words",
    [
        ["cluster", "out/metagenes.csv"],
        ["bicluster", "link.csv"],
        ["discover", "hard.csv"],
        ["discover", "new.csv", "--annotations", "out/samples.csv"],
        ["compare", "new.csv", "--truth", "out/samples.csv"],
        ["cluster", "new.csv", "--method", "ls-nmf", "--uncertainty", "out/metagenes.csv"],
        ["cluster", "new.csv", "out/metagenes.csv", "--method", "joint-nmf"],
        ["resolve", "out/samples.csv"],
        ["segment", "out/figures/markers.svg"],
        ["cluster", "out"],
        ["cluster", "links"],
    ],
    ids=" ".join,
)
def test_no_command_replaces_a_result_that_holds_its_input(run, words):
    Path("link.csv").symlink_to("out/metagenes.csv")
    Path("hard.csv").hardlink_to("out/metagenes.csv")
    Path("links").mkdir()
    Path("links/a.csv").symlink_to("../out/metagenes.csv")
    assert_refused(run, *words, "-o", "out", because="replace the input")


def test_nor_does_save(golub):
    data = unshuffle.read("out/metagenes.csv", samples_in="rows")[:30]
    sheet = unshuffle.read_annotations("out/samples.csv")
    results = [
        unshuffle.discover(data),
        unshuffle.compare(data, 2, methods=["ward"]),
        unshuffle.discover(golub[0], 2, annotations=sheet),
    ]
    before = contents()
    for found in results:
        with pytest.raises(InputError, match="replace the input"):
            unshuffle.save(found, "out")
    assert contents() == before
    unshuffle.save(results[0], "elsewhere")
    assert not any(os.fsencode(Path.cwd()) in content for content in contents("elsewhere").values())


def test_a_result_never_goes_inside_another(run, golub_found):
    assert_refused(run, *CLUSTER, "-o", "out/deep/more", because="another result")
    with pytest.raises(InputError, match="another result"):
        unshuffle.save(golub_found, "out/more")
    assert not Path("out/deep").exists()


def write_images(folder, names):
    Path(folder).mkdir()
    rng = np.random.default_rng(0)
    for name in names:
        Image.fromarray(rng.integers(0, 255, (16, 16), np.uint8)).save(Path(folder, f"{name}.png"))


def test_a_result_in_a_folder_of_inputs_is_not_read_as_data(run):
    write_images("faces", range(8))
    assert run("segment", "faces/0.png", "--k", 2, "-o", "faces/out").exit_code == 0
    assert run("cluster", "faces", "--method", "ward", "--k", 2, "-o", "faces/out").exit_code == 0
    assert len(unshuffle.load("faces/out").labels) == 8


@on_linux
def test_permissions_are_kept(run):
    Path("out").chmod(0o700)
    Path("out/samples.csv").chmod(0o600)
    Path("out/figures").chmod(0o710)
    Path("placed.csv").touch(0o600)
    assert run("predict", "out", "new.csv", "-o", "placed.csv").exit_code == 0
    assert run(*CLUSTER, "-o", "out").exit_code == 0
    names = ["out", "out/samples.csv", "out/figures", "placed.csv"]
    assert [mode(name) for name in names] == [0o700, 0o600, 0o710, 0o600]


@on_linux
def test_work_beside_a_private_folder_is_private(run, monkeypatch):
    Path("out").chmod(0o700)
    monkeypatch.setattr("unshuffle.store.format1.write_array", fail)
    assert run(*CLUSTER, "-o", "out").exit_code == 1
    assert Path("out.partial/samples.csv").exists()
    assert mode("out.partial") == 0o700


@pytest.mark.skipif(not hasattr(os, "geteuid") or os.geteuid(), reason="it gives files away")
def test_so_is_the_group_that_shares_a_folder(run):
    Path("shared").mkdir()
    os.chown("shared", -1, 1234)
    Path("shared").chmod(0o2770)
    os.chown("out/samples.csv", 4321, 4321)
    for folder in ("shared", "out"):
        assert run(*CLUSTER, "-o", folder).exit_code == 0
    assert {path.stat().st_gid for path in Path("shared").rglob("*")} == {1234}
    assert Path("out/samples.csv").stat().st_gid == Path("out/samples.csv").stat().st_uid == 4321


@on_linux
def test_the_output_may_be_a_mount_point():
    private_mounts = ["unshare", "--mount", "--map-root-user", "sh", "-ec"]
    if subprocess.run([*private_mounts, "true"]).returncode:
        pytest.skip("nothing can be mounted here")
    cluster = " ".join([*UNSHUFFLE, *CLUSTER])
    script = f"""
        mkdir volume bound
        mount -t tmpfs tmpfs volume && mkdir volume/lost+found
        {cluster} -o volume && {cluster} -o volume && cp -r volume copy
        touch host.csv placed.csv && mount --bind host.csv placed.csv
        {" ".join(UNSHUFFLE)} predict out new.csv -o placed.csv
        mount --bind out bound && {cluster} -o bound
    """
    subprocess.run([*private_mounts, script], check=True)
    assert unshuffle.load("copy").k == unshuffle.load("out").k == 2
    assert len(pd.read_csv("host.csv")) == 6
    assert not list(Path().rglob("*.partial"))


def test_the_output_may_be_the_folder_that_one_is_in(run, monkeypatch):
    monkeypatch.chdir("out")
    assert run("cluster", "../cohort.csv", "--k", 2, "-o", ".").exit_code == 0
    assert unshuffle.load(".").k == 2


LATIN_1 = "caf\udce9"  # the bytes of café in Latin-1, as Linux gives them


@on_linux
def test_a_name_that_is_not_utf_8_is_spelt_out(run, cohort):
    shutil.copy("cohort.csv", f"{LATIN_1}.csv")
    pd.Series([*"ab"] * 15, cohort.index, name="kind").to_csv(f"{LATIN_1}.txt")
    options = ["--annotations", f"{LATIN_1}.txt", "-o", LATIN_1]
    result = run("discover", f"{LATIN_1}.csv", *options)
    assert result.exit_code == 0
    assert unshuffle.load(LATIN_1).source["name"] == r"caf\xe9.csv"
    assert r"caf\xe9.csv" in Path(LATIN_1, "report.html").read_text("utf-8")


@on_linux
@pytest.mark.parametrize("kind", ["images", "counts", "text"])
def test_so_are_samples_that_are_named_after_their_files(run, counts, kind):
    names = [f"{LATIN_1}{number}" for number in range(8)]
    if kind == "images":
        write_images("data", names)
    else:
        Path("data").mkdir()
        for name, (_, sample) in zip(names, counts.iterrows(), strict=False):
            sample.to_csv(Path("data", f"{name}.txt"), sep="\t", header=False)
    options = ["--kind", "text"] if kind == "text" else []
    assert run("cluster", "data", "--k", 2, *options, "-o", "out").exit_code == 0
    assert pd.read_csv("out/samples.csv")["sample"][0].startswith(r"caf\xe90")


@on_linux
def test_a_10x_folder_may_have_such_a_name(counts):
    Path("cells").mkdir()
    scipy_io.mmwrite("cells/matrix.mtx", sparse.coo_array(counts.T.to_numpy(int)))
    Path("cells/barcodes.tsv").write_text("\n".join(counts.index))
    Path("cells/genes.tsv").write_text("\n".join(counts.columns))
    assert unshuffle.read(Path("cells").rename(LATIN_1)).shape == counts.shape


@on_linux
def test_accents_survive_a_c_locale():
    shutil.copy("cohort.csv", "Größe.csv")
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    command = [*UNSHUFFLE, "cluster", "Größe.csv", "--k", "2", "-o", "out"]
    subprocess.run(command, env=os.environ | ascii_only, check=True)
    assert "Größe.csv" in Path("out/report.html").read_text("utf-8")


@pytest.mark.parametrize("folder", ["out", "fresh"])
def test_a_second_run_into_one_folder_is_refused_at_once(run, monkeypatch, folder):
    read_table, second_runs = unshuffle.io.read_dataset, []

    def meanwhile(*arguments):
        command = [*UNSHUFFLE, "discover", "cohort.csv", "-o", Path(folder).resolve()]
        second_runs.append(subprocess.run(command, capture_output=True, text=True))
        return read_table(*arguments)

    monkeypatch.setattr("unshuffle.io.read_dataset", meanwhile)
    assert run(*CLUSTER, "-o", folder).exit_code == 0
    assert second_runs[0].returncode == 2
    assert second_runs[0].stderr.startswith("Error: Another run is writing to")
    assert unshuffle.load(folder).settings["method"] == "ward"


@on_linux
def test_also_if_the_two_have_different_work_folders(run, monkeypatch):
    with claimed("out"):
        monkeypatch.setattr("os.path.ismount", lambda _: True)
        assert_refused(run, *CLUSTER, "-o", "out", because="Another run")


def fail(*_, **__):
    raise PermissionError(13, "The process cannot access the file")


def hold_open(monkeypatch, *names):
    """As on Windows, these files cannot be moved or replaced, and nor can a folder around them."""
    held = [Path(name).resolve() for name in names]

    def guarded(move):
        def move_unless_held(source, target, **options):
            for path in (Path(source).resolve(), Path(target).resolve()):
                if any(file.is_relative_to(path) for file in held):
                    fail()
            return move(source, target, **options)

        return move_unless_held

    for module, name in [(os, "rename"), (os, "replace"), (shutil, "copyfile")]:
        monkeypatch.setattr(module, name, guarded(getattr(module, name)))


def kept_in(result):
    return Path(result.stderr.partition("is kept in ")[2].partition(". It could not")[0])


@pytest.mark.parametrize("name", ["summary.json", "samples.csv", "contributions.csv"])
def test_a_file_that_is_open_elsewhere_costs_neither_result(run, monkeypatch, name):
    before = contents("out")
    with monkeypatch.context() as patch:
        hold_open(patch, Path("out", name))
        result = run(*CLUSTER, "-o", "out")
    assert result.exit_code == 1
    assert contents("out") == before
    assert unshuffle.load(kept_in(result)).k == 2
    assert (kept_in(result) / "report.html").exists()

    assert run("cluster", "absent.csv", "-o", "out").exit_code == 2
    assert_refused(run, "cluster", kept_in(result) / "tree.csv", "-o", "out", because="the input")
    assert kept_in(result).exists()
    assert run(*CLUSTER, "-o", "out").exit_code == 0
    assert not Path("out.partial").exists()


def test_nor_does_it_cost_predictions(run, monkeypatch):
    hold_open(monkeypatch, "placed.csv")
    result = run("predict", "out", "new.csv", "-o", "placed.csv")
    assert result.exit_code == 1
    assert len(pd.read_csv(kept_in(result))) == 6


def test_a_file_that_arrives_during_the_work_costs_nothing_either(run, monkeypatch):
    read_table = unshuffle.io.read_dataset

    def meanwhile(*arguments):
        Path("out/notes.txt").write_text("mine")
        return read_table(*arguments)

    monkeypatch.setattr("unshuffle.io.read_dataset", meanwhile)
    result = run(*CLUSTER, "-o", "out")
    assert (unshuffle.load("out").k, unshuffle.load(kept_in(result)).k) == (3, 2)
    assert Path("out/notes.txt").read_text() == "mine"


@pytest.mark.parametrize("name", ["notes.txt", ".notes"])
def test_the_users_files_in_the_work_folder_stay(run, monkeypatch, name):
    with monkeypatch.context() as patch:
        patch.setattr("unshuffle.store.format1.write_array", fail)
        run(*CLUSTER, "-o", "out")
    Path("out.partial", name).write_text("mine")
    assert run(*CLUSTER, "-o", "out").exit_code == 0
    assert Path("out.partial", name).read_text() == "mine"


@pytest.mark.parametrize("name", ["._samples.csv", "desktop.ini", ".DS_Store", "~$samples.csv"])
def test_what_the_desktop_leaves_behind_is_no_obstacle(run, name):
    for folder in ("out", "out/figures", "out.partial", "out.partial/unshuffle-checkpoints"):
        Path(folder).mkdir(exist_ok=True)
        Path(folder, name).write_bytes(b"\0")
    assert run(*CLUSTER, "-o", "out").exit_code == 0
    assert unshuffle.load("out").k == 2
    assert not Path("out.partial").exists()


def test_hidden_files_in_a_result_stay(run):
    Path("out/.ipynb_checkpoints").mkdir()
    Path("out/.ipynb_checkpoints/samples-checkpoint.csv").write_text("mine")
    assert run(*CLUSTER, "-o", "out").exit_code == 0
    assert Path("out/.ipynb_checkpoints/samples-checkpoint.csv").read_text() == "mine"


@pytest.mark.parametrize(("name", "folder"), [("model.npz", "out"), ("summary.json", "fresh")])
def test_the_advice_for_a_damaged_result_works(run, name, folder):
    Path("out", name).write_bytes(Path("out", name).read_bytes()[:500])
    advice = run("predict", "out", "new.csv").stderr
    assert "Run the command again" in advice
    assert ("new folder" in advice) == (folder == "fresh")
    assert run(*CLUSTER, "-o", folder).exit_code == 0


@on_linux
@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["discover", "~$cohort.xlsx"], "open in Excel. Give cohort.xlsx"),
        (["discover", "cohort.csv", "--annotations", "~$cohort.xlsx"], "open in Excel"),
        (["resolve", "~nobody-at-all/a.csv"], "No such file"),
        (["segment", "~nobody-at-all/a.png"], "No such file"),
        (["compare", "cohort.csv", "--truth", "~nobody-at-all"], "no such file"),
        (["predict", "~nobody-at-all", "new.csv"], "does not exist"),
        (["discover", "cohort.csv", "-o", "loop"], "symbolic links"),
        (["discover", "cohort.csv", "-o", "loop/out"], "symbolic links"),
        (["discover", "loop"], "symbolic links"),
        (["predict", "loop", "new.csv"], "does not exist"),
        (["predict", "out", "new.csv", "-o", "loop"], "symbolic links"),
        (["discover", "cohort.csv", "-o", "x" * 250], "too long"),
    ],
)
def test_odd_paths_get_a_message(run, words, cause):
    Path("~$cohort.xlsx").write_bytes(b"\x04Anna" + bytes(160))
    Path("loop").symlink_to("loop")
    assert_refused(run, *words, because=cause)


def in_shell(*words):
    return subprocess.run(
        " ".join([*UNSHUFFLE, *words]), shell=True, capture_output=True, text=True
    )


@on_linux
@pytest.mark.parametrize("redirection", [">&-", ">/dev/full"])
@pytest.mark.parametrize("command", ["predict out new.csv", "inspect new.csv --json", "--version"])
def test_an_answer_that_cannot_be_printed_gets_a_message(command, redirection):
    result = in_shell(command, redirection)
    assert result.returncode == 1
    assert result.stderr.splitlines()[-1].startswith("Error: Standard output")
    assert "Traceback" not in result.stderr


@on_linux
@pytest.mark.parametrize("redirection", [">/dev/full", "2>&-", "2>&1 | true"])
def test_a_result_is_written_though_nobody_reads_the_messages(redirection):
    assert "Traceback" not in in_shell(*CLUSTER, "-o out", redirection).stderr
    assert unshuffle.load("out").k == 2
