"""The assertions of a debug build can fail: each misuse of a lock aborts, and says what it was."""

import subprocess

import pytest
from fake_driver.build import cuda_include_dir
from support import CC, ROOT

PROGRAM = """
#include <string.h>
#include "core/base/lock.h"

static cw_lock context = CW_LOCK(CW_RANK_CONTEXT), other = CW_LOCK(CW_RANK_CONTEXT);
static cw_lock graph = CW_LOCK(CW_RANK_GRAPH), queues = CW_LOCK(CW_RANK_TASK_QUEUES);
static bool has_gil;
static bool thread_has_gil(void) { return has_gil; }

int main(int count, char **steps) {
    cw_locks_thread_has_gil = thread_has_gil;
    while (*++steps) {
        if (!strcmp(*steps, "graph")) cw_lock_take(&graph);
        if (!strcmp(*steps, "context")) cw_lock_take(&context);
        if (!strcmp(*steps, "other")) cw_lock_take(&other);
        if (!strcmp(*steps, "queues")) cw_lock_take(&queues);
        if (!strcmp(*steps, "try")) cw_lock_try(&context);
        if (!strcmp(*steps, "release")) cw_lock_release(&context);
        if (!strcmp(*steps, "need")) CW_ASSERT_LOCKED(&context);
        if (!strcmp(*steps, "wait")) CW_ASSERT_MAY_WAIT();
        if (!strcmp(*steps, "gil")) has_gil = true;
    }
}
"""


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    path = tmp_path_factory.mktemp("locks") / "locks"
    flags = ["-D_GNU_SOURCE", "-DCW_CHECK_LOCKS", "-Isrc", f"-I{cuda_include_dir()}", "-pthread"]
    command = [*CC, *flags, "src/core/base/lock.c", "-xc", "-", "-o", path]
    subprocess.run(command, input=PROGRAM, text=True, cwd=ROOT, check=True)
    return path


@pytest.mark.parametrize(
    ("steps", "complaint"),
    [
        ("graph wait context need release other queues", ""),
        ("gil try need queues", ""),
        ("queues context", "out of order"),
        ("context other", "out of order"),
        ("context graph", "out of order"),
        ("other need", "without its lock"),
        ("context release need", "without its lock"),
        ("context wait", "with a mutex held"),
        ("gil wait", "with the GIL held"),
        ("gil context", "with the GIL held"),
    ],
)
def test_each_misuse_aborts(program, steps, complaint):
    result = subprocess.run([program, *steps.split()], capture_output=True, text=True)
    assert complaint in result.stderr
    assert bool(result.returncode) == bool(complaint)
