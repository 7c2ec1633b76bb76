"""Layouts crossed with dtypes, each beside a dense copy of the bytes that it touches."""

import itertools

import numpy as np
from contenders import against_peers, contenders
from harness import KIB, MIB, check_equal, median_seconds, random_floats

import cudawrap as cw

ELEMENTS = 8 * MIB
CACHE_LINE = 64
WORST_SHOWN = 4
DTYPE_PAIRS = [("u1", "u1"), ("f4", "f4"), ("f8", "f4"), ("u1", "f4"), ("f4", "f2")]

# Each makes a view of a flat array, whether that is NumPy's or cudawrap's.
LAYOUTS = {
    "dense": lambda x: x,
    "reversed": lambda x: x[::-1],
    "every other": lambda x: x[::2],
    "cropped": lambda x: x.reshape(-1, 2048)[:, 5:-6],
    "upside down": lambda x: x.reshape(-1, 2048)[::-1],
    "transposed": lambda x: x.reshape(-1, 2048).T,
    "channels first": lambda x: x.reshape(-1, 512, 4).transpose(2, 0, 1),
    "channels last": lambda x: x.reshape(4, -1, 512).transpose(1, 2, 0),
    "pixels mirrored": lambda x: x.reshape(-1, 512, 4)[:, ::-1],
    "3 channels flipped": lambda x: x[: len(x) // 3 * 3].reshape(-1, 3)[:, ::-1],
    **{f"{n} of 4 channels": lambda x, n=n: x.reshape(-1, 4)[:, :n] for n in (1, 2, 3)},
    "a field": lambda x: x.view([("id", x.dtype), ("rest", x.dtype, (7,))])["id"],
}
HOST_LAYOUTS = {
    "swapped bytes": lambda x: x.astype(x.dtype.newbyteorder()),
    "unaligned": lambda x: np.frombuffer(bytearray(b"?" + x.tobytes()), x.dtype, offset=1),
    "broadcast": lambda x: np.broadcast_to(x[: len(x) // 4, None], (len(x) // 4, 4)),
}


def touched_bytes(view):
    """Gaps of less than a cache line count, since they are read too."""
    reach, runs = view.itemsize, 1
    for stride, extent in sorted(zip(map(abs, view.strides), view.shape, strict=True)):
        if runs == 1 and stride - reach < CACHE_LINE:
            reach += (extent - 1) * stride
        else:
            runs *= extent
    return reach * runs


def finished(work):
    def run():
        work()
        cw.current_stream().synchronize()

    run()
    return median_seconds(run, budget=0)


def assign(target, source):
    def run():
        target[...] = source

    return finished(run)


def flat(dtype, count=ELEMENTS):
    return (random_floats(4 * count) * 200).astype(dtype)


def upload(view, dtype):
    target = cw.empty(view.shape, dtype)
    taken = assign(target, view)
    check_equal(target.get(), view.astype(dtype))
    return taken, max(touched_bytes(view), target.nbytes)


def download(view, dtype):
    source = cw.to_device(view, dtype)
    expected = source.get().astype(view.dtype)
    view[...] = 0
    taken = finished(lambda: source.get(view, dtype=view.dtype))
    check_equal(view, expected)
    return taken, max(touched_bytes(view), source.nbytes)


def on_device(view, dtype):
    target = cw.empty(view.shape, dtype)
    taken = assign(target, view)
    check_equal(target.get(), view.get().astype(dtype))
    return taken, max(touched_bytes(view), target.nbytes)


def worst_cases(name, move, layouts, place):
    ratios, dense_times = {}, {}
    for (source, dtype), layout in itertools.product(DTYPE_PAIRS, layouts):
        taken, size = move(layouts[layout](place(flat(source))), dtype)
        size = -(-size // MIB) * MIB
        if size not in dense_times:
            dense_times[size] = move(place(np.ones(size, "u1")), "u1")[0]
        ratios[f"{layout}, {source} and {dtype}"] = taken / dense_times[size]
    for case in sorted(ratios, key=ratios.get, reverse=True)[:WORST_SHOWN]:
        yield f"{name}: {case}", f"{ratios[case]:.2f}× dense", "≤ 2×"


def everyday_uploads():
    image = flat("u1", 24 * MIB).reshape(-1, 4096, 3)
    doubles = flat("f8", 32 * MIB)
    for name, source, view, dtype in (
        ("float64 as float32", doubles, doubles, "f4"),
        ("uint8 as float32", image, image, "f4"),
        ("with the channels flipped", image, image[..., ::-1], "u1"),
    ):
        times = {"cudawrap": upload(view, dtype)[0]}
        for peer in contenders()[1:]:
            if peer.name != "cuda.core":
                times[peer.name] = median_seconds(
                    lambda peer=peer, view=view, dtype=dtype: (
                        peer.upload(np.ascontiguousarray(view, dtype)),
                        peer.wait(),
                    )
                )
        ratio = times["cudawrap"] / upload(source, source.dtype)[0]
        yield f"upload {name}", f"{ratio:.2f}× as it lies, {against_peers(times)}", "≤ 1.5×"


def small_arrays():
    whole = random_floats(2000 * 48 * KIB).reshape(2000, -1)
    arrays = [row.copy() for row in whole]
    as_one = finished(lambda: cw.to_device(whole))
    for join in cw.to_device, cw.stack:
        check_equal(join(arrays).get(), whole)
        ratio = finished(lambda join=join: join(arrays)) / as_one
        yield f"{join.__name__} of 2,000 arrays of 48 KiB", f"{ratio:.2f}× one array", "≤ 2×"


def measure():
    yield from everyday_uploads()
    yield from small_arrays()
    yield from worst_cases("upload", upload, LAYOUTS | HOST_LAYOUTS, np.asarray)
    writable = {name: make for name, make in HOST_LAYOUTS.items() if name != "broadcast"}
    yield from worst_cases("download", download, LAYOUTS | writable, np.asarray)
    yield from worst_cases("on the device", on_device, LAYOUTS, cw.to_device)
