"""With line information, a profiler finds each source in a file."""

import io
import pickle
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from elftools.elf.elffile import ELFFile
from support.compiling import SAXPY, case

import cudawrap as cw
from cudawrap._compiler.base import disk

CXX = "__global__ void put(int *p) {\n    p[threadIdx.x] = 12345;\n}\n"


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("CUDAWRAP_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


def file_of(module):
    """The first file that the cubin's line table names."""
    table = ELFFile(io.BytesIO(module.cubin)).get_section_by_name(".debug_line").data()
    folder, name = re.search(rb"(/[ -~]+)\0\0([ -~]+)\0", table).groups()
    return Path(folder.decode(), name.decode())


@pytest.mark.parametrize(
    ("source", "text", "name", "lto"),
    [
        (CXX, CXX, "source.cu", False),
        (SAXPY, SAXPY, "source.ll", False),
        (("../é b", CXX), CXX, "b.cu", True),
    ],
    ids=["cuda", "ir", "named, with lto"],
)
def test_text_is_copied_to_the_cache(cache, source, text, name, lto):
    file = file_of(cw.compile(source, lineinfo=True, lto=lto))
    assert (file.parents[2], file.name, file.read_text()) == (cache, name, text)


def test_a_file_is_named_itself_unless_it_holds_other_text(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in ("k.cu", CXX), ("k.ll", SAXPY):
        Path(name).write_text("\ufeff" + text, newline="\r\n")
        assert file_of(cw.compile(Path(name), lineinfo=True)) == tmp_path / name
        edited = cw.compile((name, "\n" + text), lineinfo=True)
        assert file_of(edited).read_text() == "\n" + text


def test_a_lost_copy_returns_with_a_cached_or_pickled_build(cache):
    module = cw.compile(CXX, lineinfo=True)
    for again in lambda: cw.compile(CXX, lineinfo=True), lambda: pickle.loads(pickle.dumps(module)):
        shutil.rmtree(cache / "sources")
        assert file_of(again()).read_text() == CXX


def test_copies_are_bounded_and_made_only_for_line_information(cache, monkeypatch):
    monkeypatch.setattr(disk, "MAX_BYTES", 16 * disk._MIN_CHARGE)
    cw.compile(SAXPY)
    assert not (cache / "sources").exists()
    for blank_lines in range(4):
        newest = cw.compile(SAXPY + "\n" * blank_lines, lineinfo=True)
    assert len(list(cache.glob("sources/*"))) == 2
    assert file_of(newest).exists()


def test_a_cache_that_cannot_be_written_costs_only_the_copy(cache):
    cache.write_text("a file")
    assert "12345;" in cw.compile(CXX, lineinfo=True)["put"].ptx


@pytest.mark.whole_device
@pytest.mark.skipif(not shutil.which("ncu"), reason="needs Nsight Compute")
def test_nsight_compute_shows_the_source(gpu, tmp_path):
    script = f"""import cudawrap as cw
cw.compile({CXX!r}, lineinfo=True)["put"][1, 32](cw.empty(32, "i4"))
x = cw.empty(32, "f4")
cw.compile({case("saxpy_bare").read_text()!r}, lineinfo=True)["saxpy"][1, 32](1.0, x, x, 32)
cw.synchronize()"""
    command = "ncu --clock-control none --section SourceCounters --import-source yes"
    command += " --page source --print-source cuda,sass"
    run = subprocess.run(
        [*command.split(), sys.executable, "-c", script], capture_output=True, text=True, timeout=90
    )
    if "==ERROR==" in run.stdout and re.search("NVGPUCTRPERM|Failed to init", run.stdout):
        pytest.skip("Nsight Compute may not read this GPU's counters")
    assert "12345;" in run.stdout, run.stdout
    assert "%r = fadd" in run.stdout, run.stdout
