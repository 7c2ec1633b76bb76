"""The disk cache of builds."""

import os

import pytest
from support.compiling import SAXPY

import cudawrap as cw
from cudawrap._compiler import cache
from cudawrap._compiler.base import disk
from cudawrap._compiler.child import libraries


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("CUDAWRAP_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def compiles(folder, monkeypatch):
    """Compiles, and says whether the compilers had to run."""
    builds, real_build = [], cache.build
    monkeypatch.setattr(cache, "build", lambda *job: builds.append(job) or real_build(*job))

    def compile_(*sources, **options):
        builds.clear()
        cw.compile(*sources, **{"arch": 90, **options})
        return bool(builds)

    return compile_


def entries(folder):
    return sorted(folder.glob("*/*"))


def test_a_hit_gives_the_same_module(compiles):
    text = "__device__ int g; __global__ void k(const float *x) { int unused; }"
    first = cw.compile(text, arch=90)
    assert not compiles(text, timeout=5)
    assert cw.compile(text, arch=90)._image.build == first._image.build


@pytest.mark.parametrize(
    "change",
    [
        {"arch": 80},
        {"arch": "90a"},
        {"opt": 0},
        {"fma": False},
        {"flags": ["-ftz=1"]},
        *({name: True} for name in ("ftz", "fast_sqrt", "fast_div", "debug", "lineinfo", "lto")),
    ],
    ids=str,
)
def test_every_option_is_in_the_key(compiles, change):
    assert [compiles(SAXPY), compiles(SAXPY, **change), compiles(SAXPY, **change)] == [1, 1, 0]


def test_sources_and_library_versions_are_in_the_key(compiles, monkeypatch):
    assert compiles(SAXPY)
    assert compiles(SAXPY.replace("fadd", "fsub"))
    linker = libraries.locate("nvJitLink")
    monkeypatch.setitem(libraries._located, "nvJitLink", linker._replace(version=(13, 99)))
    assert compiles(SAXPY)


@pytest.mark.parametrize(
    ("include", "flags"),
    [
        ('#include "headers/outer.h"', []),
        ("#  include <outer.h>", ["-Iheaders"]),
        ("#include <outer.h>", ["--include-path", "headers"]),
        ("", ["--pre-include=headers/outer.h"]),
        ('#define HEADER "headers/outer.h"\n#include HEADER', []),
    ],
)
def test_an_edited_header_is_seen(folder, tmp_path, monkeypatch, include, flags):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "headers").mkdir()
    (tmp_path / "headers/outer.h").write_text('#include "inner.h"')
    for type_ in ("int", "long"):
        (tmp_path / "headers/inner.h").write_text(f"typedef {type_} T;")
        module = cw.compile(f"{include}\n__global__ void k(T) {{}}", arch=90, flags=flags)
        assert module["k"].parameters[0].type == type_
    assert len(entries(folder)) == (0 if "HEADER" in include else 2)


def test_cache_false_neither_reads_nor_writes(compiles, folder):
    assert compiles(SAXPY, cache=False)
    assert not folder.exists()
    assert compiles(SAXPY)
    assert compiles(SAXPY, cache=False)


@pytest.mark.parametrize(
    "damage", [lambda d: b"", lambda d: d[:-1], lambda d: d[:999] + bytes([d[999] ^ 1]) + d[1000:]]
)
def test_a_damaged_entry_costs_one_recompile(compiles, folder, damage):
    compiles(SAXPY)
    [entry] = entries(folder)
    entry.write_bytes(damage(entry.read_bytes()))
    assert [compiles(SAXPY), compiles(SAXPY)] == [True, False]


def test_an_unwritable_folder_costs_a_recompile(compiles, folder):
    folder.write_text("a file is in the way")
    assert [compiles(SAXPY), compiles(SAXPY)] == [True, True]


def test_a_folder_in_nobodys_home_costs_a_recompile(compiles, monkeypatch):
    monkeypatch.setenv("CUDAWRAP_CACHE_DIR", "~nobody-here/x")
    assert [compiles(SAXPY), compiles(SAXPY)] == [True, True]


def test_the_least_recently_used_entries_go_and_other_files_stay(compiles, folder, monkeypatch):
    monkeypatch.setattr(disk, "MAX_BYTES", 16 * 2 * disk._MIN_CHARGE)
    keys = {80: "a" * 64, 86: "a" + "b" * 63, 90: "a" + "c" * 63}
    monkeypatch.setattr(cache, "_key", lambda recipe, arch: keys[arch.number])
    compiles(SAXPY, arch=80)
    compiles(SAXPY, arch=86)
    (folder / "a/notes.txt").write_text("mine")
    for age, entry in enumerate(entries(folder)):
        os.utime(entry, (age, age))
    assert not compiles(SAXPY, arch=80)
    compiles(SAXPY, arch=90)
    assert [entry.stem for entry in entries(folder)] == [keys[80], keys[90], "notes"]


def test_processes_share_the_cache(compiles, folder, run_script):
    run_script("""
        import os, cudawrap as cw
        from support.compiling import SAXPY
        forks = [os.fork(), os.fork()]
        assert "saxpy" in cw.compile(SAXPY, arch=90)
        if 0 not in forks:
            assert [os.waitpid(pid, 0)[1] for pid in forks] == [0, 0]
        elif forks[1]:
            assert os.waitpid(forks[1], 0)[1] == 0
    """)
    assert len(entries(folder)) == 1
    assert not compiles(SAXPY)
