"""The host's cost of small calls: launching, allocating, and moving a few bytes."""

import ctypes
import functools
import os

import numpy as np
from contenders import against_peers, contenders
from harness import (
    KIB,
    MIB,
    check_equal,
    from_c,
    interleaved_medians,
    random_floats,
    saxpy_module,
    seconds,
)

import cudawrap as cw

# Many short rounds, since the host's speed drifts by more than the differences measured here.
COUNT, ROUNDS = 1000, 100
ONES, ZEROS = np.ones(32, np.float32), np.zeros(32, np.float32)
# Each launch adds 2, and one round is for warming up.
LAUNCHED = np.full(32, 2 * COUNT * (ROUNDS + 1), np.float32)


# Each kernel adds 2, as saxpy does.
COMPOUND = """
#include <cuda/std/mdspan>
template <class T> using Grid = cuda::std::mdspan<T, cuda::std::dextents<size_t, 2>>;
struct Job { const float* x; float* y; int width, height; float scale, bias; double t; bool on; };

extern "C" __global__ void mdspans(Grid<const float> a, Grid<const float> b, Grid<float> sum) {
    unsigned x = threadIdx.x, y = threadIdx.y;
    if (y < sum.extent(0) && x < sum.extent(1)) sum(y, x) += a(y, x) + b(y, x);
}
extern "C" __global__ void fields(Job job) {
    int i = threadIdx.y * job.width + threadIdx.x;
    if (job.on && threadIdx.y < job.height) job.y[i] += job.scale * job.x[i] + job.bias + job.t;
}
"""


def microseconds(taken):
    return f"{taken / COUNT * 1e6:.2f} µs"


def beside_c(times):
    return f"{microseconds(times['cudawrap'])}, {times['cudawrap'] / times['C']:.2f}× C's time"


def baseline(name):
    """The baseline's loop, and the array that it writes."""
    x, y = cw.to_device(ONES), cw.to_device(ZEROS)
    cw.synchronize()
    return from_c(name, x.ptr, y.ptr, COUNT), x, y


def plain():
    in_c, _x, c_result = baseline("launch")
    works, results = {"C": in_c}, [c_result.get]

    def launch_and_wait(launch, wait):
        launch(COUNT)
        wait()

    for each in contenders():
        if hasattr(each, "launcher"):
            x, y = each.upload(ONES), each.upload(ZEROS)
            works[each.name] = functools.partial(launch_and_wait, each.launcher(x, y), each.wait)
            results.append(functools.partial(each.download, y))
    times = interleaved_medians(works, ROUNDS)
    for result in results:
        check_equal(result(), LAUNCHED)
    yield "launch, four arguments", beside_c(times), "≤ 1.10×"
    for name in sorted(times.keys() - {"C", "cudawrap"}):
        yield f"  the same, beside {name}", f"{times[name] / times['cudawrap']:.2f}× {name}", "> 1×"


def compound_beside_c(module, name, in_c, arguments_for):
    cubin, symbol = (ctypes.create_string_buffer(data) for data in (module.cubin, name.encode()))
    from_c("choose", ctypes.addressof(cubin), ctypes.addressof(symbol))()
    in_c, x, c_result = baseline(in_c)
    y, launch = cw.to_device(ZEROS), module[name][1, (8, 4)]
    arguments = arguments_for(x.reshape(4, 8), y.reshape(4, 8))
    stream = cw.current_stream()

    def ours():
        for _ in range(COUNT):
            launch(*arguments)
        stream.synchronize()

    times = interleaved_medians({"C": in_c, "cudawrap": ours}, ROUNDS)
    check_equal(y.get(), LAUNCHED)
    check_equal(c_result.get(), LAUNCHED)
    return beside_c(times)


def compound():
    def job(x, y):
        numbers = {"width": 8, "height": 4, "scale": 1.5, "bias": 0.25, "t": 0.25, "on": True}
        return ({"x": x, "y": y, **numbers},)

    module = cw.compile(COMPOUND)
    spans = compound_beside_c(module, "mdspans", "launch_mdspans", lambda x, y: (x, x, y))
    yield "launch with three 2-D mdspans", spans, "≤ 1.15×"
    fields = compound_beside_c(module, "fields", "launch_struct", job)
    yield "launch with a dict of eight fields", fields, "≤ 1.4×"


def lists():
    source = "__global__ void each(int* const* rows) { *rows[blockIdx.x] += 1; }"
    kernel, results = cw.compile(source)["each"], []
    for count in 1000, 10_000:
        grid = cw.zeros((count, 2), np.int32)
        launch = functools.partial(kernel[count, 1], list(grid[:, :1]))
        taken = interleaved_medians({"launch": launch}, 9)["launch"]
        check_equal(grid[:, 0].get(), np.full(count, 10, np.int32))
        results.append(f"{taken / count * 1e9:.0f} ns")
    yield "a list of 1,000 arrays, and of 10,000, for each", ", ".join(results), "flat"


def allocations():
    works = {
        each.name: functools.partial(each.allocate_and_drop, MIB, COUNT) for each in contenders()
    }
    times = interleaved_medians(works | {"C": from_c("allocate", MIB, COUNT)})
    yield "empty and drop, 1 MiB", f"{beside_c(times)}, {against_peers(times)}", "≥ 2× peer"


def round_trip(title):
    x, count = random_floats(4 * KIB), 200

    def trips(contender):
        upload, download = contender.upload, contender.download

        def run():
            for _ in range(count):
                result = download(upload(x))
            check_equal(result, x)

        return run

    times = interleaved_medians({each.name: trips(each) for each in contenders()}, ROUNDS)
    yield title, f"{times['cudawrap'] / count * 1e6:.1f} µs, {against_peers(times)}", "≥ 2×"


def alternating():
    in_c, x, c_result = baseline("alternate")
    y, streams = cw.to_device(ZEROS), [cw.Stream(), cw.Stream()]
    first, second = (saxpy_module()["saxpy"][1, 32, stream] for stream in streams)

    def alternate():
        for _ in range(COUNT // 2):
            first(2.0, x, y, 32)
            second(2.0, x, y, 32)
        streams[1].synchronize()

    times = interleaved_medians({"C": in_c, "cudawrap": alternate}, ROUNDS)
    check_equal(y.get(), LAUNCHED)
    check_equal(c_result.get(), LAUNCHED)
    yield "launches alternating between streams", beside_c(times), "≤ 1.2×"


def resident_bytes():
    with open("/proc/self/statm") as numbers:
        return int(numbers.read().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def slices():
    batch, batches = 100_000, 10
    x, y, stream = cw.to_device(ONES), cw.zeros(batch * batches, np.float32), cw.Stream()
    launch = saxpy_module()["saxpy"][1, 32, stream]

    def run(first):
        for i in range(first, first + batch):
            launch(2.0, x, y[i : i + 1], 1)
        stream.synchronize()

    times = [seconds(lambda: run(0))]
    before = resident_bytes()
    times += [seconds(functools.partial(run, batch * step)) for step in range(1, batches)]
    grown = (resident_bytes() - before) / MIB
    check_equal(y.get(), np.full(y.size, 2, np.float32))
    first, last = (f"{taken / batch * 1e6:.2f}" for taken in (times[0], times[-1]))
    yield "launches on a million slices", f"{first} µs, later {last}; {grown:+.1f} MiB", "flat"


def measure():
    # From its second stream on, cudawrap records an event with each piece of work.
    with_one_stream = [
        *plain(),
        *compound(),
        *lists(),
        *allocations(),
        *round_trip("4 KiB up and down"),
    ]
    with_several = [*alternating(), *slices(), *round_trip("4 KiB up and down, with other streams")]
    return with_one_stream + with_several
