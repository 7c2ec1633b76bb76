"""The cell magics, the HTML of cudawrap's objects, and the example notebook."""

import os
import sys

import numpy as np
import pytest
from support import ROOT
from support.compiling import SAXPY, case

import cudawrap as cw
from cudawrap import _html


@pytest.fixture
def shell(tmp_path, monkeypatch):
    interactive = pytest.importorskip("IPython.core.interactiveshell")
    config = pytest.importorskip("traitlets.config").Config(HistoryManager={"enabled": False})
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])  # the shell replaces it
    shell = interactive.InteractiveShell(config=config)
    shell.run_line_magic("load_ext", "cudawrap")
    return shell


def test_cells_bind_their_kernels_and_take_options(shell):
    shell.run_cell(f"%%nvvm arch=80 ftz module=m\n{SAXPY}").raise_error()
    assert shell.user_ns["saxpy"] is shell.user_ns["m"]["saxpy"]
    assert ".target sm_80" in shell.user_ns["m"].ptx
    assert ".ftz" in shell.user_ns["m"].ptx
    shell.run_cell(
        '%%cuda flags="-DITEM=short -DNAME=fill"\n__global__ void NAME(ITEM *p) {}'
    ).raise_error()
    assert repr(shell.user_ns["fill"]).startswith("<Kernel fill(short* ")


def test_a_checked_cell_names_its_own_line(shell):
    shell.run_cell(f"%%nvvm check module=m\n{SAXPY}").raise_error()
    assert shell.user_ns["m"].checked
    shell.run_cell(f"%%cuda check\n{(ROOT / 'tests/check/twinned.cu').read_text()}").raise_error()
    with pytest.raises(cw.KernelIndexError, match=r"cell:4:   data\[i\] = value;"):
        shell.user_ns["checked_put"][1, 1](cw.zeros(2, "int32"), 2, 0)


@pytest.mark.parametrize(
    ("cell", "shown"),
    [
        ("%%nvvm\n" + case("syntax_error").read_text(), "CompileError: cell:25:9: error"),
        ("%%cuda\n__global__ void k() {\n  oops;\n}", "CompileError: cell(3): error"),
        ("%%cuda fast=True\n__global__ void k() {}", "TypeError: unknown option 'fast'"),
        ("%%cuda module=a.b\n__global__ void k() {}", "ValueError: module="),
    ],
    ids=["nvvm", "cuda", "option", "module"],
)
def test_an_error_shows_the_cells_line_and_no_traceback(shell, capsys, cell, shown):
    assert not shell.run_cell(cell).success
    printed = capsys.readouterr().out
    assert printed.startswith(shown)
    assert "Traceback" not in printed


def test_html_of_kernels_escapes_names_and_logs():
    module = cw.compile(
        "template <class T> __global__ void b(T *p) { __shared__ T b[64]; int u; *p = b[*p]; }"
    )
    kernel = module["b<int>"]
    for html in (kernel._repr_html_(), module._repr_html_()):
        assert "b&lt;int&gt;(int* p)" in html
        assert "<int>" not in html
        assert f">{kernel.attributes.num_regs}</td>" in html
    assert "&lt;source&gt;" in module._repr_html_()


def test_showing_a_module_does_not_rule_out_more_instances():
    module = cw.compile("__device__ int n; template <int N> __global__ void put() { n = N; }")
    assert "needs a GPU" not in module["put<1>"]._repr_html_() + module._repr_html_()
    assert module["put<2>"].name == "put<2>"


def test_html_of_devices_and_arrays():
    device = cw.current_device()
    assert device.name in _html.device_html(device)
    html = _html.array_html(cw.empty((256, 2), np.dtype([("<script>", "f4")])))
    assert "(256, 2)" in html
    assert "2 KiB" in html
    assert "<script>" not in html


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::ResourceWarning")
def test_the_example_notebook_runs(monkeypatch, tmp_path):
    nbclient, nbformat = map(pytest.importorskip, ("nbclient", "nbformat"))
    monkeypatch.setenv("PYTHONPATH", str(ROOT), prepend=os.pathsep)
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    notebook = nbformat.read(ROOT / "examples/tour.ipynb", as_version=4)
    nbclient.execute(notebook, timeout=100)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    [error] = [output for output in outputs if output.output_type == "error"]
    assert error.traceback[0].startswith("CompileError: cell:3:")
    assert any("saxpy(float a" in output.get("data", {}).get("text/html", "") for output in outputs)
    assert any("equals NumPy's: True" in output.get("text", "") for output in outputs)
    assert any("CUDA carries on" in output.get("text", "") for output in outputs)
