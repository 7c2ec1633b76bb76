"""`tune`."""

import io
import re
import sys
import threading
import types

import numpy as np
import pytest
from support import ROOT

import cudawrap as cw
from cudawrap._measure import stored_trials, trials
from cudawrap._measure.compare import Tolerance, difference
from cudawrap._measure.sampler import Sampler
from cudawrap._measure.saved_values import SavedValues

N = 1024


@pytest.fixture(autouse=True)
def _brief_and_uncached(monkeypatch, request):
    monkeypatch.setattr(trials, "WARM_UP_SECONDS", 0.001)
    monkeypatch.setattr(trials, "_MOST_RUNS", 10)
    monkeypatch.setattr(stored_trials, "_FORMAT", request.node.nodeid)


@pytest.fixture
def saxpy(kernels):
    """Right for blocks that divide N, since the grid is rounded down."""
    return lambda block: kernels["saxpy"][max(N // block, 1), block]


@pytest.fixture
def args():
    return 2.0, cw.ones(N, "f4"), cw.to_device(np.arange(N, dtype="f4")), N


@pytest.fixture
def batches(monkeypatch):
    """The sizes of the batches of timed runs so far."""
    counts, run_batch = [], Sampler._run_batch
    monkeypatch.setattr(Sampler, "_run_batch", lambda s, n: (counts.append(n), run_batch(s, n)))
    return counts


def test_failures_and_wrong_outputs_are_recorded_and_cannot_win(saxpy, args):
    def make_launch(block):
        return saxpy(block) if block else cw.compile("__global__ void k() { oops; }")["k"][1, 1]

    result = cw.tune(make_launch, {"block": [0, 2048, 32, 1000, 256]}, args)
    errors = [trial.error for trial in result.trials]
    assert re.match("CompileError: .*oops", errors[0])
    assert "2048" in errors[1]
    assert errors[3].endswith(": y[1000] is 1000.0, not 1002.0")
    assert [trial.timing is None for trial in result.trials] == [True, True, False, True, False]
    assert (errors[2], errors[4]) == (None, None)
    best = min(result.trials[2::2], key=lambda trial: trial.timing.median_ms)
    assert result.params == best.params
    assert result.launch.block[0] == result.params["block"]
    np.testing.assert_array_equal(args[2].get(), np.arange(N))


def test_tolerances_numpy_arrays_and_keywords(saxpy):
    args = {"n": N, "a": 2.0, "x": np.ones(N, "f4"), "y": np.full(N, 98, "f4")}
    for tolerance, passes in ({}, False), ({"atol": 2}, True), ({"rtol": 0.03}, True):
        result = cw.tune(saxpy, {"block": [32, 1000]}, args, **tolerance)
        assert (result.trials[1].error is None) == passes
    assert (args["y"] == 98).all()


def test_a_variant_that_skips_work_is_caught_though_the_output_held_the_answer(kernels):
    source, target = (cw.to_device(np.arange(N, dtype="i4")) for _ in range(2))
    space = {"name": ["copy", "copy", "skip"]}
    skip = cw.compile("__global__ void skip(const int *in, int *out, long long n) {}")["skip"]
    result = cw.tune(
        lambda name: (skip if name == "skip" else kernels[name])[4, 32], space, (source, target, N)
    )
    assert [trial.error is None for trial in result.trials] == [True, True, False]
    np.testing.assert_array_equal(target.get(), np.arange(N))


def test_outputs_in_structs_lists_and_spans_are_checked(gpu):
    source = """#include <cuda/std/span>
    struct Job { float *out; };
    __global__ void k(Job job, int **list, cuda::std::span<short> span) {
        job.out[1] = WRONG == 1; list[1][0] = WRONG == 2; span[2] = 5 + (WRONG == 3);
    }"""
    args = {"out": cw.zeros(2, "f4")}, [np.zeros(1, "i4"), np.zeros(1, "i4")], np.zeros(3, "i2")
    result = cw.tune(
        lambda wrong: cw.compile(source, flags=[f"-DWRONG={wrong}"])["k"][1, 1],
        {"wrong": [0, 1, 2, 3, 4]},
        args,
    )
    assert [trial.error and trial.error.partition(": ")[2] for trial in result.trials] == [
        None,
        "job.out[1] is 1.0, not 0.0",
        "list[1][0] is 1, not 0",
        "span[2] is 6, not 5",
        None,
    ]
    assert not args[2].any()


def test_a_variant_that_writes_an_input_is_caught(kernels):
    reader = cw.compile("__global__ void k(const int *data, int value, long long n) {}")["k"]
    space = {"kernel": [reader, kernels["add"]]}
    result = cw.tune(lambda kernel: kernel[1, 32], space, (cw.zeros(N, "i4"), 1, N))
    assert result.trials[1].error.endswith(": data[0] is 1, not 0")


@pytest.mark.parametrize(
    ("got", "wanted", "found"),
    [
        ([np.nan, np.inf, 1 + 1e-6, -0.0], [np.nan, np.inf, 1, 0.0], None),
        ([[1, np.nan]], [[1, 2.0]], "[0, 1] is nan, not 2.0"),
        ([1j], [1.1j], "[0] is 1j, not 1.1j"),
        ([2**62], [2**62 + 1], f"[0] is {2**62}, not {2**62 + 1}"),
        (np.int8([-128]), np.int8([127]), "[0] is -128, not 127"),
        (True, False, "[()] is True, not False"),
        (np.array([(1, 2.0)], "i1,f8"), np.array([(1, 2.5)], "i1,f8"), "['f1'][0] is 2.0, not 2.5"),
        (np.arange(70_001), np.arange(70_001) % 70_000, "[70000] is 70000, not 0"),
    ],
)
def test_differences(got, wanted, found):
    assert difference(np.asarray(got), np.asarray(wanted), Tolerance(1e-5, 0)) == found


def test_bfloat16_is_compared_as_a_float():
    bfloat16 = pytest.importorskip("ml_dtypes").bfloat16
    pair = np.array([100, np.nan], bfloat16), np.array([101, np.nan], bfloat16)
    assert difference(*pair, Tolerance(0.02, 0)) is None
    assert difference(*pair, Tolerance(0.001, 0)) == "[0] is 100, not 101"


def test_clear_losers_are_given_up_early(saxpy, args, monkeypatch):
    medians = {32: 1.0, 64: 15.0, 128: 2.0, 256: 1.2, 512: 0.9, 1024: 1.0}
    pending = iter(medians.values())

    def run_batch(sampler, count):
        sampler.ms = getattr(sampler, "ms", None) or next(pending)
        sampler._intervals += [sampler.ms] * count
        sampler._event_ms, sampler._seconds_per_run = 0, 1e-4

    monkeypatch.setattr(Sampler, "_run_batch", run_batch)
    result = cw.tune(saxpy, {"block": list(medians)}, args)
    assert [len(trial.timing.samples_ms) for trial in result.trials] == [10, 1, 3, 7, 10, 10]
    assert result.params == {"block": 512}


def test_the_same_tuning_again_times_nothing(saxpy, args, batches):
    first = cw.tune(saxpy, {"block": [32, 1000, 64]}, args)
    batches.clear()
    again = cw.tune(saxpy, {"block": [32, 1000, 64]}, (3.0, np.ones(N, "f4"), *args[2:]))
    assert not batches
    assert (again.trials, again.params) == (first.trials, first.params)
    assert "from the cache" in str(again)


def test_any_other_tuning_is_timed(batches, on_fake):
    def times(comment="", space=(32,), grid=1, shape=4, dtype="i4", n=1, compiling=(), **options):
        kernel = cw.compile(
            f"__global__ void k(void *p, int n) {{}} //{comment}", **dict(compiling)
        )
        batches.clear()
        args = cw.zeros(shape, dtype), n
        cw.tune(lambda block: kernel["k"][grid, block], {"block": space}, args, **options)
        return bool(batches)

    assert [times(cache=False), times(), times(), times(cache=False)] == [True, True, False, True]
    changes = {"comment": "x", "space": (32, 64), "grid": 2, "shape": (2, 2), "dtype": "f4", "n": 2}
    for name, value in {**changes, "compiling": {"ftz": True}, "atol": 1}.items():
        assert times(**{name: value}), name
    if on_fake:
        with cw.Device(1):
            assert times()


@pytest.mark.threads
def test_variants_are_made_in_parallel_inside_the_callers_blocks(saxpy, args):
    both, streams = threading.Barrier(2, timeout=20), []

    def make_launch(block):
        both.wait()
        streams.append(cw.current_stream())
        return saxpy(block)

    with cw.Stream() as stream:
        cw.tune(make_launch, {"block": [32, 64]}, args)
    assert streams == [stream, stream]


def test_a_templates_instances_are_compiled_apart_unless_they_share_variables():
    source = "template <int N> __global__ void put(int *p) { *p = 1; }"
    for variable, kept in ("", []), ("__device__ int v;", ["put<1>", "put<2>"]):
        module = cw.compile(variable + source)
        space, args = {"n": [1, 2]}, [cw.zeros(1, "i4")]
        result = cw.tune(lambda n, module=module: module[f"put<{n}>"][1, 1], space, args)
        assert result.launch.kernel.name == f"put<{result.params['n']}>"
        assert sorted(module) == kept


@pytest.mark.parametrize("nth", [1, 2, 5, 25])
def test_ctrl_c_after_a_run_leaves_the_arguments_intact(saxpy, args, monkeypatch, nth):
    calls, restore = iter(range(1, 10**6)), SavedValues.restore

    def interrupted(saved):
        if next(calls) == nth:
            raise KeyboardInterrupt
        restore(saved)

    monkeypatch.setattr(SavedValues, "restore", interrupted)
    with pytest.raises(KeyboardInterrupt):
        cw.tune(saxpy, {"block": [32, 64] * 10}, args)
    np.testing.assert_array_equal(args[2].get(), np.arange(N))


def test_a_real_ctrl_c(run_script):
    run_script("""
        import signal, cudawrap as cw
        from support import compile_kernels
        add, data = compile_kernels()["slow_add"], cw.zeros(64, "i4")
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        tune = cw.tune
        for delay in 0.05, 0.11, 0.17:
            signal.setitimer(signal.ITIMER_REAL, delay)
            try:
                tune(lambda i: add[1, 32], {"i": range(200)}, (data, 1, 64, 1000))
                raise SystemExit("not interrupted")
            except KeyboardInterrupt:
                assert not data.get().any()
    """)


def test_a_checked_variants_bad_index_is_recorded(gpu):
    source = "__global__ void bump(int *data) { data[blockIdx.x * blockDim.x + threadIdx.x]++; }"
    bump, data = cw.compile(source, check=True)["bump"], cw.zeros(1000, "i4")
    result = cw.tune(lambda block: bump.forall(1000, block=block), {"block": [64, 100]}, [data])
    assert result.trials[0].error.startswith("KernelIndexError: ")
    assert result.params == {"block": 100}
    assert not data.get().any()


def test_a_fault_ends_the_tuning_and_names_the_variant(run_script):
    result = run_script("""
        import cudawrap as cw
        from support import compile_kernels
        kernels = compile_kernels()
        try:
            cw.tune(lambda name: kernels[name][1, 1], {"name": ["nothing", "fault", "nothing"]}, ())
        except cw.DriverError as error:
            print(error.__notes__)
    """)
    assert "tune was running name='fault'" in result.stdout


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"space": [32]}, TypeError, "dict of lists"),
        ({"space": {"block": 32}}, TypeError, r"such as \[32\]"),
        ({"space": {"block": []}}, ValueError, "is empty"),
        ({"space": {"block": range(10**12)}}, ValueError, "100,000"),
        ({"space": {"blok": [32]}}, TypeError, "blok"),
        ({"space": {"block": [2048, 4096]}}, Exception, "None of the 2 combinations ran"),
        ({"args": np.ones(3)}, TypeError, "as a tuple"),
        ({"args": (1.0,)}, TypeError, "takes 4 arguments"),
        ({"rtol": -1}, ValueError, "rtol"),
        ({"make_launch": lambda block: None}, TypeError, "must return a Launch"),
    ],
)
def test_bad_input(saxpy, args, change, error, message):
    with pytest.raises(error, match=message):
        cw.tune(**{"make_launch": saxpy, "space": {"block": [32]}, "args": args, **change})


def test_the_table_is_sorted_and_text_stays_text(saxpy, args):
    def make_launch(block, **others):
        if not block:
            raise ValueError("<img src=x>")
        return saxpy(block)

    result = cw.tune(make_launch, {"block": [0, 32, 64], "<b>": ["</text><script>"]}, args)
    shown = result._repr_html_()
    assert not re.search("<script|<img|<b></th", shown)
    assert "&lt;img src=x&gt;" in shown
    blocks = re.findall(r'<tr><td style="[^"]*">(\d+)', shown)
    assert (blocks[0], blocks[2]) == (str(result.params["block"]), "0")
    assert shown.count("<rect") == 2
    assert str(result).splitlines()[2].startswith(blocks[0])


def test_progress_shows_only_in_a_terminal_or_a_notebook(saxpy, args, capsys, monkeypatch):
    def tune():
        cw.tune(saxpy, {"block": [32, 64]}, args, cache=False)
        return capsys.readouterr()

    assert tune() == ("", "")
    terminal = io.StringIO()
    terminal.isatty = lambda: True
    monkeypatch.setattr(sys, "stderr", terminal)
    tune()
    assert re.search("compiling.*0/2.*timing.*0/2", terminal.getvalue())
    shell = types.SimpleNamespace(kernel=object())
    monkeypatch.setitem(sys.modules, "IPython", types.SimpleNamespace(get_ipython=lambda: shell))
    assert "timing" in tune().out


def test_the_example(run_script, on_fake):
    result = run_script(
        f"""
        import runpy, sys
        sys.argv[1:] = ["--size=200"]
        example = runpy.run_path({str(ROOT / "examples/tune_matmul.py")!r})
        example["SPACE"].update(tile=[16, 32], block=[16], depth=[16])
        example["main"]()
        """,
        check=not on_fake,  # it computes nothing, and the example must notice
    )
    assert re.search(r"made it \d+\.\d times as fast", result.stdout)
    assert ("agrees with NumPy" in result.stdout) != on_fake
