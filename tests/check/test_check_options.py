"""Turning checks on, and what they must survive."""

import pickle
from pathlib import Path

import pytest
from support.compiling import IR, SAXPY, bitcode

import cudawrap as cw

HERE = Path(__file__).parent
FILL = 'extern "C" __global__ void fill(int *p, int n) { p[n] = 1; }'
SOURCES = {
    "C++": [FILL],
    "IR": [SAXPY],
    "modern IR": [IR / "opaque_pointers.ll"],
    "bitcode": [bitcode("saxpy")],
    "PTX": [HERE / "by_hand.ptx"],
    "linked": [IR / "link_main.ll", IR / "link_helper.ll", FILL, HERE / "by_hand.ptx"],
}


@pytest.fixture(autouse=True)
def _no_default(monkeypatch):
    monkeypatch.delenv("CUDAWRAP_CHECK", raising=False)


@pytest.mark.parametrize("sources", SOURCES.values(), ids=SOURCES)
def test_every_language_gets_checks_and_keeps_its_signatures(sources):
    plain, checked = (cw.compile(*sources, check=check) for check in (False, True))
    assert (plain.checked, checked.checked) == (False, True)
    assert plain.cubin != checked.cubin
    assert {name: kernel.parameters for name, kernel in checked.kernels.items()} == {
        name: kernel.parameters for name, kernel in plain.kernels.items()
    }


@pytest.mark.parametrize(
    "options", [{"arch": 75}, {"arch": 120}, {"debug": True}, {"lto": True}], ids=str
)
def test_loops_calls_and_barriers_assemble_with_other_options(options):
    source = """
        __device__ __noinline__ float *at(float *p, int i) { assert(i); return p + i; }
        __global__ void k(float **rows, float *x, int n) {
            __shared__ float s[8];
            for (int j = 0; j < n; j++) s[n] += x[j];
            asm volatile("bar.sync 1, 64;");
            *at(n ? rows[n] : s, n) = s[0];
        }"""
    assert cw.compile(source, check=True, **options).checked


def test_the_variable_changes_only_the_default(monkeypatch):
    unchecked = cw.compile(FILL)
    for value, expected in [("1", True), ("0", False), ("", False)]:
        monkeypatch.setenv("CUDAWRAP_CHECK", value)
        assert cw.compile(FILL).checked == expected
        assert cw.compile(FILL, check=False).cubin == unchecked.cubin
        assert pickle.loads(pickle.dumps(cw.compile(FILL))).checked == expected
        assert not pickle.loads(pickle.dumps(unchecked)).checked


def test_a_cubin_cannot_be_checked(monkeypatch):
    cubin = cw.compile(FILL).cubin
    with pytest.raises(cw.CompileError, match=r"fill\.cubin is a compiled cubin"):
        cw.compile(("fill.cubin", cubin), check=True)
    monkeypatch.setenv("CUDAWRAP_CHECK", "1")
    assert not cw.compile(cubin).checked


def test_a_kernel_that_kernels_launch_cannot_be_checked(monkeypatch):
    source = FILL + "\n__device__ void (*child)(int *, int) = fill;"
    with pytest.raises(cw.CompileError, match="that another kernel launches"):
        cw.compile(source, check=True)
    monkeypatch.setenv("CUDAWRAP_CHECK", "1")
    module = cw.compile(source)
    assert not module.checked
    assert "checks could not be added" in module.log


@pytest.mark.parametrize("part", ["ptx", "cubin"])
def test_checked_code_is_refused_as_a_source(part):
    with pytest.raises(cw.CompileError, match="comes from a module with checks"):
        cw.compile(getattr(cw.compile(FILL, check=True), part))


def test_the_variable_does_not_change_the_code_that_a_program_takes(monkeypatch):
    plain = cw.compile(FILL)
    monkeypatch.setenv("CUDAWRAP_CHECK", "1")
    module = cw.compile(FILL)
    assert module.checked
    assert (module.ptx, module.cubin) == (plain.ptx, plain.cubin)


def test_a_fault_in_the_source_reads_as_without_checks():
    text = (HERE / "by_hand.ptx").read_text().replace("cvt.u32.u8", "teleport.u8")
    messages = []
    for check in (False, True):
        with pytest.raises(cw.CompileError) as caught:
            cw.compile(text, check=check)
        messages.append(str(caught.value))
    assert messages[0] == messages[1]


def test_check_is_true_or_false_and_only_for_modules():
    with pytest.raises(TypeError, match="check must be True or False"):
        cw.compile(FILL, check="yes")
    with cw.nvvm.Program() as program, pytest.raises(TypeError, match="unknown option 'check'"):
        program.add_module(SAXPY)
        program.compile(check=True)


def test_checks_survive_the_cache_a_pickle_and_a_rebuild():
    source = HERE / "twinned.cu"
    built_for_another = [cw.compile(source, check=True, arch=75) for _ in range(2)][1]
    module = pickle.loads(pickle.dumps(built_for_another))
    kernel = pickle.loads(pickle.dumps(module["checked_put"].with_signature("int*, long, int")))
    for each in module["checked_put"], kernel:
        with pytest.raises(cw.KernelIndexError) as caught:
            each[1, 1](cw.zeros(2, "int32"), 2, 0)
        assert (caught.value.file, caught.value.line) == (str(source), 3)


def test_a_later_instance_of_a_template_is_checked():
    module = cw.compile("template <class T> __global__ void put(T *p) { *p = 1; }", check=True)
    module["put<int>"][1, 1](cw.zeros(1, "int32"))
    module["put<float>"][1, 1](cw.zeros(1, "float32"))
    assert module.checked
    assert "__cudawrap_check" in module["put<float>"].ptx


def test_an_ordinary_fault_recommends_checks(run_script):
    script = """
        import cudawrap as cw, support
        support.compile_kernels()["fault"][1, 1]()
        cw.synchronize()
    """
    message = run_script(script, check=False).stderr
    assert "CUDA is lost" in message
    assert "check=True" in message


@pytest.mark.parametrize(
    ("qualifier", "flags"),
    [("__forceinline__", []), ("__noinline__", []), ("__noinline__", ["-maxrregcount=200"])],
)
def test_checks_do_not_take_the_registers_of_the_largest_block(qualifier, flags):
    source = f"""
        __device__ {qualifier} void mix(float **rows, int n) {{
            float *p[10];
            for (int j = 0; j < 10; j++) p[j] = rows[j];
            #pragma unroll 1
            for (int i = 0; i < n; i++)
                for (int j = 0; j < 10; j++) p[j][i] += 1;
        }}
        __global__ void k(float **rows, int n) {{ mix(rows, n); }}"""
    plain, checked = (cw.compile(source, check=each, flags=flags) for each in (False, True))
    assert ".maxnreg" in checked.ptx
    largest = [module["k"].attributes.max_threads_per_block for module in (plain, checked)]
    assert largest[0] == largest[1]
