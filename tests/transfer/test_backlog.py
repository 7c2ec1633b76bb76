"""Many transfers that wait at once."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from support.gates import held

import cudawrap as cw

SPANS = st.tuples(st.integers(0, 63), st.integers(1, 16))
STEPS = st.lists(
    st.tuples(st.booleans(), SPANS, st.integers(0, 63), st.integers(0, 2)), max_size=60
)


@given(STEPS)
def test_overlapping_transfers_on_several_streams_happen_in_order_of_issue(kernels, steps):
    streams = [cw.Stream() for _ in range(3)]
    a, host = cw.zeros(80, np.int32), np.arange(80, dtype=np.int32)
    expected_a, expected_host = np.zeros(80, np.int32), host.copy()
    with held(kernels, streams[0]):
        for uploads, (start, count), host_start, stream in steps:
            there, here = slice(start, start + count), slice(host_start, host_start + count)
            if uploads:
                a[there].set_async(host[here], stream=streams[stream])
                expected_a[there] = expected_host[here]
            else:
                a[there].get_async(out=host[here], stream=streams[stream])
                expected_host[here] = expected_a[there]
    cw.synchronize()
    assert np.array_equal(a.get(), expected_a) and np.array_equal(host, expected_host)


def test_a_streams_backlog_is_bounded(run_on_fake):
    run_on_fake("""
        import ctypes, signal
        import numpy as np, pytest
        import cudawrap as cw
        from support import compile_kernels

        a, host, stream = cw.zeros(1, "i4"), np.ones(1, "i4"), cw.Stream()
        flag = cw.zeros(1, "i4", memory="pinned")
        compile_kernels()["gate"][1, 1, stream](flag.ptr, None, None, 50_000_000)
        for _ in range(32768):
            a.set_async(host, stream=stream)
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        signal.setitimer(signal.ITIMER_REAL, 0.2)
        with pytest.raises(KeyboardInterrupt):
            a.set_async(host, stream=stream)
        ctypes.c_int.from_address(flag.ptr).value = 1
        assert a[0] == 1
    """)
