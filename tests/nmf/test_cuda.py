"""NMF on a GPU. Without one, the kernels run in Numba's simulator and are compiled for an H100."""

import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

import numba
import numpy as np
import pytest
from numba import cuda
from scipy import sparse
from sklearn.base import clone

import unshuffle
from unshuffle import InputError
from unshuffle._runtime.checkpoints import checkpointing
from unshuffle.nmf import NMF, ConsensusNMF, FrobeniusNMF, _cuda
from unshuffle.nmf._cuda import kernels
from unshuffle.search.method_runs import restarted_runs
from unshuffle.search.settings import check_settings

SIMULATED = bool(numba.config.ENABLE_CUDASIM)
HAS_EXTRA = find_spec("numba_cuda") is not None
HAS_GPU = not SIMULATED and HAS_EXTRA and cuda.is_available()
METHODS = {"kl": NMF(), "hals": FrobeniusNMF(), "mu": FrobeniusNMF(solver="mu")}

needs_gpu = pytest.mark.skipif(not HAS_GPU, reason="there is no GPU")
lacks_gpu = pytest.mark.skipif(HAS_GPU or SIMULATED, reason="there is a GPU")


def matrix(n, p, seed=0):
    rng = np.random.default_rng(seed)
    return rng.poisson(rng.gamma(1, 2, (n, 3)) @ rng.gamma(1, 2, (3, p))).astype(float)


def fitted(method, X, device, **settings):
    return clone(METHODS[method]).set_params(device=device, random_state=0, **settings).fit(X)


def assert_as_on_the_cpu(method, X, within=2e-4, **settings):
    cpu, gpu = (fitted(method, X, device, **settings) for device in ("cpu", "cuda"))
    assert gpu.n_iter_ == cpu.n_iter_
    assert gpu.objective_ == pytest.approx(cpu.objective_, rel=within)
    for name in ("weights_", "components_"):
        ours, theirs = getattr(gpu, name), getattr(cpu, name)
        np.testing.assert_allclose(ours, theirs, atol=within * theirs.max())
    assert np.mean(gpu.start_labels_ == cpu.start_labels_) > 0.999


def free_memory(monkeypatch, size):
    context = SimpleNamespace(get_memory_info=lambda: SimpleNamespace(free=size))
    monkeypatch.setattr(cuda, "current_context", lambda: context)


def one_shared_array(memory, shape, dtype):
    """The simulator's own can hand different arrays to two threads that ask at the same moment."""
    return vars(memory).setdefault(sys._getframe(1).f_lineno, np.full(shape, np.nan, str(dtype)))


@pytest.mark.skipif(not (HAS_GPU or SIMULATED), reason="runs in the simulator's own process")
class TestKernels:
    @pytest.fixture(autouse=True)
    def small_tiles(self, monkeypatch):
        """The simulator starts a thread for each of CUDA's. Small shapes now cross every edge."""
        monkeypatch.setattr(_cuda, "_TILING", kernels.Tiling(2, 2, 6, 4))
        if SIMULATED:
            monkeypatch.setattr(
                "numba.cuda.simulator.kernelapi.FakeCUDAShared.array", one_shared_array
            )
        interval = sys.getswitchinterval()
        sys.setswitchinterval(1e-5)  # it spins at each barrier
        yield
        sys.setswitchinterval(interval)

    @pytest.mark.parametrize(
        ("method", "shape"), [("kl", (11, 7)), ("kl", (7, 11)), ("hals", (7, 11)), ("mu", (11, 7))]
    )
    def test_steps_with_momentum(self, method, shape):
        assert_as_on_the_cpu(method, matrix(*shape), n_clusters=2, n_init=3, max_iter=4)

    @pytest.mark.parametrize("k", [1, 9, 25])  # a thread has four rows, two or one
    def test_other_ranks(self, k):
        assert_as_on_the_cpu("kl", matrix(max(k, 5), 3), n_clusters=k, n_init=1, max_iter=1)

    def test_the_published_rule_with_an_empty_row_and_column(self):
        X = np.pad(matrix(4, 6), (0, 1))
        assert_as_on_the_cpu("kl", X, n_init=1, max_iter=11, momentum=False, tol=0)

    @pytest.mark.parametrize("method", ["kl", "hals"])
    def test_sparse_input(self, method):
        X = sparse.csr_array(matrix(6, 11) * (np.arange(66).reshape(6, 11) % 5 == 0))
        assert_as_on_the_cpu(method, X, n_init=1, max_iter=2)

    def test_the_consensus_of_the_starts(self):
        model = ConsensusNMF(2, n_init=3, max_iter=3, random_state=0)
        cpu, gpu = (clone(model).set_params(device=d).fit(matrix(7, 5)) for d in ("cpu", "cuda"))
        np.testing.assert_allclose(gpu.components_, cpu.components_, atol=1e-3)

    def test_each_start_ends_when_it_would_on_the_cpu(self, monkeypatch):
        ends = []
        monkeypatch.setattr(NMF, "_finished", lambda _, fit: ends.append(fit.n_iter) or fit)
        assert_as_on_the_cpu("kl", matrix(4, 4, 3), 2e-3, n_init=3, tol=0.2, n_jobs=1)
        assert ends[:3] == ends[3:]
        assert ends[1] < ends[2]  # so the last start moved up to another slot

    def test_little_memory_changes_no_bit(self, monkeypatch):
        whole = fitted("kl", matrix(5, 4), "cuda", n_init=3, max_iter=2)
        free_memory(monkeypatch, 800)
        assert _cuda._batch_size((5, 4), 2) == 2
        parts = fitted("kl", matrix(5, 4), "cuda", n_init=3, max_iter=2)
        assert np.array_equal(whole.weights_, parts.weights_)
        assert np.array_equal(whole.start_labels_, parts.start_labels_)

    def test_the_real_tiles(self, monkeypatch):
        monkeypatch.setattr(_cuda, "_TILING", kernels.Tiling(threads=8))
        assert_as_on_the_cpu("kl", matrix(37, 3), n_clusters=1, n_init=1, max_iter=1)

    def test_what_does_not_fit_is_refused(self, monkeypatch):
        with pytest.raises(InputError, match="at most 64 components"):
            NMF(65, device="cuda").fit(matrix(70, 70))
        free_memory(monkeypatch, 1000)
        with pytest.raises(InputError, match="GB on the GPU"):
            NMF(device="cuda").fit(matrix(70, 70))

    def test_the_search_uses_the_device_and_resumes(self, monkeypatch, tmp_path):
        X, method = np.kron(np.eye(2), np.ones((2, 2))) + 0.1, NMF(max_iter=2)
        on = {d: check_settings(method=method, runs=5, device=d) for d in ("cpu", "cuda")}
        expected = restarted_runs(X, 2, on["cpu"], 0).labels
        monkeypatch.setattr(NMF, "_starter", None)
        with pytest.raises(KeyboardInterrupt), checkpointing(tmp_path):
            assert np.array_equal(restarted_runs(X, 2, on["cuda"], 0).labels, expected)
            raise KeyboardInterrupt
        monkeypatch.setattr(_cuda, "factorisations", None)
        with checkpointing(tmp_path):
            assert np.array_equal(restarted_runs(X, 2, on["cuda"], 0).labels, expected)
        assert len(expected) and method.device == "cpu"


@pytest.mark.slow
def test_in_the_simulator():
    command = [sys.executable, "-m", "pytest", "-n0", "-q", f"{__file__}::TestKernels"]
    environment = os.environ | {"NUMBA_ENABLE_CUDASIM": "1"}
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert (done.returncode, "skipped" in done.stdout) == (0, False), done.stdout


@pytest.mark.slow
@pytest.mark.skipif(not HAS_EXTRA or SIMULATED, reason="takes the extra 'cuda', but no GPU")
def test_every_launch_compiles_for_an_h100(monkeypatch, tmp_path):
    """With the types that the host code really passes, which the simulator does not look at."""
    launches = set()

    class OnHost(np.ndarray):
        def copy_to_host(self):
            return np.ones(self.shape, self.dtype)

    def launcher(kernel, _):
        def launch(*arguments):
            assert all(isinstance(each, OnHost | int) for each in arguments)
            plain = (np.asarray(each) if np.ndim(each) else each for each in arguments)
            launches.add((kernel, tuple(map(numba.typeof, plain))))

        return launch

    free_memory(monkeypatch, 2**30)
    monkeypatch.setattr(cuda, "is_available", lambda: True)
    monkeypatch.setattr(cuda, "to_device", lambda array: array.view(OnHost))
    monkeypatch.setattr(cuda, "device_array", lambda *layout: np.empty(*layout).view(OnHost))
    monkeypatch.setattr(type(kernels.extrapolation(True)), "__getitem__", launcher)
    for method, k in [("kl", 5), ("hals", 5), ("mu", 5), ("kl", _cuda.MAX_RANK)]:
        fitted(method, matrix(70, 9), "cuda", n_clusters=k, n_init=2, max_iter=2)

    assert len(launches) == 15
    homes = find_spec("nvidia").submodule_search_locations
    ptxas = next(path for home in homes for path in Path(home).glob("*/bin/ptxas"))
    assembler = [ptxas, "-v", "-arch=sm_90", "k.ptx"]
    for kernel, types in launches:
        fastmath = kernel.targetoptions["fastmath"]
        ptx = cuda.compile_ptx(kernel.py_func, types, cc=(9, 0), fastmath=fastmath)[0]
        (tmp_path / "k.ptx").write_text(ptx)
        done = subprocess.run(assembler, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        assert "atom." not in ptx
        assert (".f64" in ptx) == (kernel.py_func.__name__ == "sum_rows")
        if kernel.py_func.__name__ == "sum_cells":  # its factors are in registers
            assert " 0 bytes stack frame, 0 bytes spill stores" in done.stderr


@needs_gpu
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("shape", "k"), [((1300, 531), 5), ((131, 1100), 12), ((700, 90), 30)])
def test_on_hardware(method, shape, k):
    X = matrix(*shape)
    assert_as_on_the_cpu(method, X, 1e-3, n_clusters=k, n_init=7, max_iter=10)
    first, second = (fitted(method, X, "cuda", n_clusters=k, n_init=7) for _ in range(2))
    assert np.array_equal(first.weights_, second.weights_)


@needs_gpu
def test_discover_on_hardware(cohort):
    cpu, gpu = (unshuffle.discover(cohort, method="nmf", device=d) for d in ("cpu", "cuda"))
    assert gpu.labels.equals(cpu.labels)


@lacks_gpu
@pytest.mark.parametrize("method", METHODS)
def test_no_gpu_is_an_error(method):
    with pytest.raises(InputError, match="no NVIDIA GPU" if HAS_EXTRA else "the extra 'cuda'"):
        fitted(method, matrix(5, 4), "cuda")


@lacks_gpu
@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--method", "nmf"], "cuda"),
        (["--method", "nsnmf"], "nsnmf cannot run on device"),
        ([], "k-means cannot run on device"),
    ],
)
def test_the_command_refuses_before_it_reads(run, options, words):
    result = run("discover", "absent.csv", "--device", "cuda", *options)
    assert (result.exit_code, words in result.stderr) == (2, True)


@lacks_gpu
def test_discover_checks_an_estimators_own_device(cohort):
    with pytest.raises(InputError, match="cuda"):
        unshuffle.discover(cohort, method=NMF(device="cuda"))
    with pytest.raises(InputError, match="one of: cpu, cuda"):
        NMF(device="gpu").fit(matrix(5, 4))
