"""Ctrl-C ends an endless kernel within a second, and a deep recursion has the stack it had."""

import signal
import threading
import time

import faulty
import pytest

import cudawrap as cw


@pytest.mark.parametrize(
    ("name", "blocks"),
    [("forever", 1), ("forever", 200_000), ("forever_sleeping", 2000), ("forever_nested", 2000)],
)
def test_ctrl_c_ends_an_endless_loop(gpu, name, blocks):
    launch, flag = faulty.module()[name][blocks, 256], cw.ones(2, "int32")
    launch(flag)
    flag.fill(0)
    timer = threading.Timer(0.1, signal.pthread_kill, (threading.get_ident(), signal.SIGINT))
    start = time.monotonic()
    with pytest.raises(KeyboardInterrupt) as caught:
        timer.start()
        launch(flag)
    assert caught.value.__notes__ == [f"{name} was stopped"]
    flag.fill(1)
    launch(flag)
    assert time.monotonic() - start < 1.1


def test_a_recursion_that_fits_without_checks_fits_with_them(run_script):
    run_script("""
        import cudawrap as cw
        source = '''
        __device__ __noinline__ int walk(const int *p, int i) {
            return i == 0 ? 0 : walk(p, i - 1) * p[i] + p[i - 1];
        }
        __global__ void k(const int *p, int *out, int depth) { *out = walk(p, depth); }'''
        device = cw.current_device()
        before = device.limit(cw.Limit.STACK_SIZE)
        for check in False, True, True:
            cw.compile(source, check=check)["k"][1, 1](cw.ones(41, "i4"), cw.zeros(1, "i4"), 40)
            cw.synchronize()
        assert device.limit(cw.Limit.STACK_SIZE) == 4 * before
    """)
