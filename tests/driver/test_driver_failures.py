"""Whichever driver call fails, there is a clean exception, no leak and no damaged array."""

import numpy as np
import pytest
from support.fake import UNKNOWN_ERROR
from support.sweep import PROGRAMS

import cudawrap as cw

OUT_OF_MEMORY = 2


@pytest.mark.timeout(600)
@pytest.mark.parametrize("program", PROGRAMS)
@pytest.mark.parametrize(
    ("own_context", "result"),
    [(False, UNKNOWN_ERROR), (True, OUT_OF_MEMORY)],
    ids=["primary", "own"],
)
def test_each_call_of_a_program_fails_in_turn(fake, run_on_fake, program, own_context, result):
    swept = run_on_fake(
        f"from support.sweep import sweep; sweep({program!r}, {own_context}, {result})",
        memory_size=(8 if program == "full_device" else 1024) << 20,
        timeout=590,
    )
    assert swept.stderr == ""
    assert len(set(swept.stdout.split())) > 5


def test_each_call_that_makes_a_context_fails_in_turn(run_on_fake):
    run_on_fake("""
        import itertools
        import cudawrap as cw
        from support.fake import Fake
        from support.gates import eventually

        fake = Fake()
        cw.init()
        before = fake.live()
        for nth in itertools.count(1):
            fake.fail_call(nth)
            try:
                context = cw.Context(0)
            except cw.DriverError as error:
                assert error.function == fake.stop_failing()
            else:
                failed = fake.stop_failing()
                del context
                if not failed:
                    break
            assert eventually(lambda: fake.live() == before), (nth, fake.live())
        assert nth > 8
    """)


def test_a_dropped_transfer_that_failed_is_reported_once_by_its_stream(fake):
    a, stream = cw.ones(1 << 16), cw.Stream()
    fake.fail_call(function="cuMemcpyHtoDAsync")
    a.set_async(np.ones(a.size), stream=stream)
    with pytest.raises(cw.DriverError, match="earlier asynchronous transfer"):
        stream.synchronize()
    stream.synchronize()


@pytest.mark.parametrize(
    "use",
    [cw.Array.get, cw.Array.copy, lambda a: a.get_async().result()],
    ids=["get", "copy", "async"],
)
def test_a_dropped_upload_that_failed_is_reported_to_a_reader_on_another_stream(fake, use):
    a = cw.zeros(1 << 16)
    fake.fail_call(function="cuMemcpyHtoDAsync")
    a.set_async(np.ones(a.size), stream=cw.Stream())
    with pytest.raises(cw.DriverError, match="transfer into this array"):
        use(a)
    cw.synchronize()
    use(a)
