"""No source crashes or hangs the interpreter, and the compile server leaves nothing behind."""

import concurrent.futures
import os
import re
import resource
import signal
import threading
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.arrays import host_peak
from support.compiling import CRASHES, HANGS, IR, SAXPY, bitcode, build, case, compile_unverified
from support.gates import eventually

import cudawrap as cw
from cudawrap._compiler.child import libraries, process

PRELUDE = "import os, cudawrap as cw\nfrom support.compiling import *\n"


def servers():
    return [server._pid for server in process._servers]


def is_running(pid):
    try:
        status = Path(f"/proc/{pid}/status").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return False
    # Its first thread is a zombie before the others have ended, and closed its files.
    return "\nState:\tZ" not in status or "\nThreads:\t1\n" not in status


def ends_soon(pid):
    return eventually(lambda: not is_running(pid), seconds=20)


def test_a_crash_is_a_compile_error():
    with pytest.raises(cw.CompileError, match="libnvvm crashed"):
        compile_unverified(CRASHES)
    assert "saxpy" in build(SAXPY)


def test_a_hang_times_out_and_is_killed():
    build(SAXPY)
    pid = process._idle[-1]._pid
    with pytest.raises(cw.CompileError, match=r"within 0\.3 s"):
        compile_unverified(HANGS, timeout=0.3)
    assert not is_running(pid)
    assert "saxpy" in build(SAXPY)


def test_ctrl_c_ends_a_compile():
    build(SAXPY)
    pid = process._idle[-1]._pid
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    interrupt = threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT))
    try:
        with pytest.raises(KeyboardInterrupt):
            interrupt.start()
            compile_unverified(HANGS)
    finally:
        interrupt.cancel()
        signal.signal(signal.SIGINT, previous)
    assert not is_running(pid)
    assert "saxpy" in build(SAXPY)


def test_a_server_that_died_while_idle_is_replaced():
    build(SAXPY)
    for pid in servers():
        os.kill(pid, signal.SIGKILL)
        assert ends_soon(pid)
    assert "saxpy" in build(SAXPY)


@pytest.fixture
def end_server_at(monkeypatch):
    """Sends a signal to each server that is given a job with these words in it."""
    real = process._Server.exchange

    def arrange(words, number, times=99):
        remaining = iter(range(times))

        def exchange(server, request, deadline):
            if words in request and next(remaining, None) is not None:
                os.kill(server._pid, number)
            return real(server, request, deadline)

        monkeypatch.setattr(process._Server, "exchange", exchange)

    return arrange


@pytest.mark.parametrize(
    ("source", "words"),
    [
        (case("opaque_pointers"), b"compute_100"),
        (SAXPY, b"compute_90"),
        (SAXPY, b"sm_90"),
        ('extern "C" __global__ void k(int *p) {}', b"decltype"),
        ("__global__ void k() {}", b"demangle"),
    ],
    ids=["modern reader", "old reader", "linker", "types of C kernels", "names"],
)
def test_a_killed_server_is_not_taken_for_a_verdict(end_server_at, source, words):
    end_server_at(words, signal.SIGKILL)
    with pytest.raises(cw.CompileError, match=r"^the compiler's process was killed by signal 9"):
        build(source)


def test_a_crash_of_the_modern_reader_is_not_blamed_on_a_correct_line(end_server_at):
    end_server_at(b"compute_100", signal.SIGABRT)
    with pytest.raises(cw.CompileError, match="libnvvm crashed"):
        build(case("opaque_pointers"))


@pytest.mark.parametrize("part", ["nvrtc", "cudart"])
def test_a_server_killed_during_the_search_is_not_a_missing_part(end_server_at, monkeypatch, part):
    source = "#include <cuda_fp16.h>\n__global__ void k(half h) {}"
    build(source)
    monkeypatch.delitem(libraries._located, part)
    end_server_at(b"locate", signal.SIGKILL, times=2)
    with pytest.raises(cw.CompileError, match="was killed"):
        build(source)
    end_server_at(b"locate", signal.SIGKILL, times=1)
    assert "k" in build(source)


def test_the_server_is_reused_and_holds_neither_numpy_nor_the_driver():
    build(SAXPY)
    before = servers()
    build(SAXPY)
    assert servers() == before
    mapped = Path(f"/proc/{process._idle[-1]._pid}/maps").read_text()
    assert "libnvvm" in mapped
    assert "_multiarray_umath" not in mapped
    assert not re.search(r"lib(fake)?cuda\.so", mapped)


def test_a_small_file_takes_little_memory_and_an_endless_one_is_refused():
    assert host_peak(lambda: build(case("saxpy"))) < 16 << 20
    with pytest.raises(ValueError, match="larger than the 256 MiB"):
        build(Path("/dev/zero"))


def test_a_job_gets_half_of_the_memory_that_is_left(run_script):
    build(SAXPY)
    assert resource.prlimit(process._idle[-1]._pid, resource.RLIMIT_DATA)[0] > 0
    run_script("""
        import mmap, sys, pytest
        from cudawrap import _core
        from cudawrap._compiler.child import server
        sys.argv[1:] = [_core.__file__]
        assert server.binding().available_memory() > 0
        server.binding().available_memory = lambda: 1000 << 20
        server.limit_memory(0)
        mmap.mmap(-1, 450 << 20, mmap.MAP_PRIVATE).close()
        with pytest.raises(OSError):
            mmap.mmap(-1, 550 << 20, mmap.MAP_PRIVATE)
    """)


def test_the_memory_that_is_left_is_read_again_for_a_later_compile(run_script):
    run_script("""
        import resource, sys, time
        from cudawrap import _core
        from cudawrap._compiler.child import server
        sys.argv[1:] = [_core.__file__]
        limits = []
        for left in 8 << 30, 2 << 30:
            server.binding().available_memory = lambda: left
            time.sleep(server.READING_LASTS_NS / 1e9)
            server.limit_memory(0)
            limits.append(resource.getrlimit(resource.RLIMIT_DATA)[0])
        assert round((limits[0] - limits[1]) / 2**30) == 3
    """)


def test_a_plain_compile_imports_nothing_that_only_errors_and_options_need(run_script):
    run_script(f"""
        import sys
        import cudawrap as cw

        def loaded(*names):
            ours = [name for name in sys.modules if name.startswith("cudawrap.")]
            return [name for name in ours if name.endswith(names)]

        compile = cw.compile
        assert not loaded(".parameters", ".build")  # they would delay the server's start
        compile({SAXPY!r}, arch=90, cache=False)
        assert loaded(".parameters") and not loaded(".refusal", ".line_info", ".retarget")
    """)


def test_threads_get_their_own_results():
    names = [f"kernel{i}" for i in range(8)]
    with concurrent.futures.ThreadPoolExecutor(3) as pool:
        modules = pool.map(lambda name: build(SAXPY.replace("saxpy", name)), names)
        assert [next(iter(module)) for module in modules] == names


def test_a_hung_server_dies_with_its_parent_though_a_fork_lives_on(run_script):
    result = run_script(
        PRELUDE
        + """
import threading, time, warnings
from cudawrap._compiler.child import process
from support.gates import eventually
warnings.simplefilter("ignore", DeprecationWarning)
build(SAXPY)
server = process._idle[-1]._pid
def ticks():
    with open(f"/proc/{server}/stat") as numbers:
        return int(numbers.read().rpartition(")")[2].split()[11])
idle = ticks()
threading.Thread(target=compile_unverified, args=[HANGS]).start()
assert eventually(lambda: ticks() > idle + 20, seconds=30)
if not (fork := os.fork()):
    os.closerange(1, 3)
    time.sleep(60)
    os._exit(0)
print(server, fork, flush=True)
os.kill(os.getpid(), 9)
""",
        check=False,
    )
    server, fork = map(int, result.stdout.split())
    try:
        assert ends_soon(server)
    finally:
        os.kill(fork, signal.SIGKILL)


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_multiprocessing_workers(run_script, method):
    script = f"""
import multiprocessing
def first_kernel(name):
    return next(iter(build(SAXPY.replace("saxpy", name))))
if __name__ == "__main__":
    first_kernel("before")
    with multiprocessing.get_context("{method}").Pool(2) as pool:
        print(*pool.map(first_kernel, "abcd"), first_kernel("after"))
"""
    assert run_script(PRELUDE + script).stdout == "a b c d after\n"


def test_a_script_with_no_guard_no_stdin_and_no_reaping(run_script):
    script = """
import signal
os.close(0)
signal.signal(signal.SIGCHLD, signal.SIG_IGN)
try:
    compile_unverified(CRASHES)
except cw.CompileError:
    print(*build(SAXPY))
"""
    result = run_script(PRELUDE + script)
    assert (result.stdout, result.stderr) == ("saxpy\n", "")


@pytest.mark.parametrize(
    ("source", "title"), [("SAXPY", "libnvvm"), ("'__global__ void k() {}'", "NVRTC")]
)
def test_a_missing_compiler_is_named_with_the_fix(run_script, tmp_path, source, title):
    (tmp_path / "cuda").mkdir()
    (tmp_path / "cuda/__init__.py").write_text("")
    (tmp_path / "cuda/pathfinder.py").write_text(
        "def __getattr__(name): raise RuntimeError('nothing is installed')"
    )
    script = f"""
from cudawrap._compiler.child import libraries
search_path = os.environ["PYTHONPATH"]
os.environ["PYTHONPATH"] = {str(tmp_path)!r}
try:
    build({source})
except cw.Error as error:
    print(error)
print(sum("cu13" in text for _, text in libraries.report()))
os.environ["PYTHONPATH"] = search_path
print(len(build({source}).kernels))
"""
    message, missing, kernels = run_script(PRELUDE + script).stdout.splitlines()
    assert message.startswith(f"{title}, which")
    assert "cu13" in message
    assert (missing, kernels) == ("7", "1")


def test_the_report_gives_versions_and_paths():
    report = dict(libraries.report())
    version, path = report["libnvvm"].split(" at ")
    assert version == "{}.{}".format(*cw.nvvm.version())
    assert Path(path).is_file()


@st.composite
def mutated(draw, originals, pieces):
    data = draw(st.sampled_from(originals))
    for _ in range(draw(st.integers(1, 3))):
        # Positions come from a seed, or Hypothesis would favour the first few bytes.
        start = draw(st.randoms(use_true_random=True)).randrange(len(data))
        piece = draw(pieces)
        data = data[:start] + piece + data[start + draw(st.sampled_from([len(piece), 0, 9])) :]
    return data


def compiles_or_raises(data):
    try:
        assert build(data, timeout=5).cubin.startswith(b"\x7fELF")
    except cw.CompileError as error:
        assert str(error)


TEXTS = [SAXPY.encode(), *(p.read_bytes() for p in (case("llvm_exp"), IR / "clang/clang23.ll"))]
WORDS = 'ptr i1 i0 %i %r @saxpy ( ) { } < [ , * " ! 0.1 f0x1 -1 undef phi call frem define \n \xff'
BINARIES = [bitcode("saxpy"), bitcode("libdevice_sin")]


@given(mutated(TEXTS, st.sampled_from([b"", *WORDS.encode("latin-1").split(b" ")])))
def test_mutated_text(data):
    compiles_or_raises(data)


@given(mutated(BINARIES, st.binary(min_size=1, max_size=2)))
def test_mutated_bitcode(data):
    compiles_or_raises(data)


@given(
    mutated(
        [path.read_bytes() for path in sorted(IR.glob("binary/*.fatbin"))], st.binary(max_size=4)
    )
)
def test_mutated_fatbins(data):
    compiles_or_raises(data)


def test_the_server_holds_none_of_the_programs_pipes(run_script):
    run_script("""
        import os, cudawrap as cw
        reading, writing = os.pipe()
        os.set_inheritable(writing, True)
        cw.compile("__global__ void k() {}", arch=90, cache=False)
        os.close(writing)
        os.set_blocking(reading, False)
        assert os.read(reading, 1) == b""
    """)


@pytest.mark.parametrize("source", [SAXPY, "__global__ void saxpy() {}"], ids=["IR", "C++"])
def test_the_working_folder_may_be_gone(run_script, tmp_path, source):
    run_script(f"""
        import os, sys
        import cudawrap as cw

        sys.path.insert(0, "")  # as in a notebook
        os.chdir({str(tmp_path)!r})
        os.rmdir({str(tmp_path)!r})
        assert cw.compile({source!r}, arch=90, cache=False)["saxpy"].sass
    """)
