"""In generated kernels, exactly the planted bad accesses are reported."""

import os
import random

import planted
import pytest

import cudawrap as cw

SEEDS = range(int(os.environ.get("CUDAWRAP_TEST_SEEDS", 12)))


@pytest.mark.parametrize("seed", SEEDS)
def test_exactly_the_planted_accesses_are_found(gpu, seed):
    source, accesses = planted.generate(seed)
    launch = cw.compile(source, check=True)["k"].configure(
        1, planted.THREADS, shared=4 * planted.LENGTH
    )
    memory = cw.zeros((4, planted.LENGTH), "int32")
    arguments = memory[1], memory[2], cw.zeros(planted.THREADS, "int32"), planted.TURNS
    launch(*arguments, 0, 0, 0)
    rng = random.Random(seed)
    for line, access in accesses.items():
        count = planted.LENGTH // access.lanes
        for thread in rng.sample(range(planted.THREADS), 3):
            own = access.indices[thread]
            launch(*arguments, line, thread, count - 1 - int(own.max()))
            launch(*arguments, line, thread, -int(own.min()))
            shift = int(rng.choice([count - own.max(), -1 - own.min(), count, -count, 1 << 24]))
            bad = [index for index in own + shift if not 0 <= index < count]
            with pytest.raises(cw.KernelIndexError) as caught:
                launch(*arguments, line, thread, shift)
                pytest.fail(f"missed {access.text}")
            error = caught.value
            assert (error.line, error.thread) == (access.line, (thread, 0, 0)), access.text
            # The compiler may split a vector, and reorder the turns that it unrolls.
            assert error.count in (len(bad), len(bad) * access.lanes), access.text
            if access.array in ("a", "b"):
                assert error.parameter == access.array
                assert error.index // access.lanes in bad, access.text
            else:
                assert error.parameter is None
                assert access.array.replace("in_local", "local variables") in str(error)
    assert not memory.get()[[0, 3]].any()


def test_a_generated_kernel_assembles():
    source, accesses = planted.generate(0, count=4)
    assert len(accesses) == 4
    assert cw.compile(source, check=True).checked
