"""Texture objects."""

import gc
import weakref

import numpy as np
import pytest
from support.arrays import POINT, assert_same, sample
from support.gates import eventually

import cudawrap as cw

IMAGE = np.arange(1, 21, dtype="f4").reshape(4, 5)


def fetch(kernels, texture, count, dtype="f4", stream=None):
    out = cw.empty(count, dtype)
    kernels["fetch_1d" if dtype == "f4" else "fetch_1d_int"][2, 64, stream](texture, out, count)
    return out


def sample_at(kernels, texture, points):
    out = np.empty(len(points), "f4")
    kernels["sample_2d"][1, 32](texture, np.array(points, "f4"), out, len(points))
    return out.tolist()


@pytest.mark.parametrize("dtype", ["f4", "f2", "?", "i1", "u1", "i2", "u2", "i4", "u4"])
def test_values_arrive_unscaled(kernels, dtype):
    is_float = dtype.startswith("f")
    values = np.linspace(-9, 9, 300).astype(dtype) if is_float else sample(300, dtype)
    wide = "f4" if is_float else "i4"
    fetched = fetch(kernels, cw.Texture(cw.to_device(values)), 301, wide)
    assert_same(fetched.get(), np.append(values.astype(wide), np.zeros(1, wide)))


@pytest.mark.parametrize("dtype", ["c8", POINT, [("v", "f4", (4,))]], ids=str)
def test_vectors(kernels, dtype):
    values = np.arange(40, dtype="f4")
    array = cw.to_device(values.view(dtype))
    firsts = fetch(kernels, cw.Texture(array), array.size)
    assert_same(firsts.get(), values[:: array.itemsize // 4])


def test_all_channels_of_a_vector(gpu):
    gather = cw.compile("""
        extern "C" __global__
        void gather(cudaTextureObject_t a, cudaTextureObject_t b, double *out) {
            float4 four = tex1Dfetch<float4>(a, 1);
            int2 halves = tex1Dfetch<int2>(b, 1);
            out[0] = four.x, out[1] = four.y, out[2] = four.z, out[3] = four.w;
            out[4] = __hiloint2double(halves.y, halves.x);
        }
    """)["gather"]
    fours = cw.to_device(np.arange(8, dtype="f4")).view("f4,f4,f4,f4")
    out = np.zeros(5)
    gather[1, 1](cw.Texture(fours), cw.Texture(cw.to_device([0, np.pi]).view("i4,i4")), out)
    assert out.tolist() == [4, 5, 6, 7, np.pi]


@pytest.mark.parametrize("memory", ["device", "managed", "pinned"])
def test_it_reads_the_array_itself(kernels, memory):
    array = cw.to_device(IMAGE, pitched=True, memory=memory)
    texture = cw.Texture(array[1:, :4])
    assert sample_at(kernels, texture, [(0.5, 0.5), (3.5, 2.5), (9, -9)]) == [6, 19, 9]
    array[1, 0] = -1
    assert sample_at(kernels, texture, [(0.5, 0.5)]) == [-1]


def test_linear_filter(kernels):
    texture = cw.Texture(cw.to_device(IMAGE, pitched=True), filter="linear")
    assert sample_at(kernels, texture, [(0.5, 0.5), (1, 0.5), (1.5, 1.25)]) == [1, 1.5, 5.75]
    line = cw.Texture(cw.to_device(IMAGE[0])[None], filter="linear")
    assert sample_at(kernels, line, [(2.25, 0.5)]) == [2.75]


@pytest.mark.parametrize(
    ("address", "padding"),
    [("clamp", "edge"), ("wrap", "wrap"), ("mirror", "symmetric"), ("border", "constant")],
)
def test_addressing_matches_numpy_padding(kernels, address, padding):
    texture = cw.Texture(cw.to_device(IMAGE, pitched=True), address=address, normalized=True)
    points = [((x + 0.5) / 5, (y + 0.5) / 4) for y in range(-3, 7) for x in range(-3, 8)]
    assert sample_at(kernels, texture, points) == np.pad(IMAGE, 3, padding).ravel().tolist()


def test_a_leaf_of_columns(kernels):
    columns = cw.Columns.from_numpy(np.array([(1, 2), (3, 4)], POINT))
    assert fetch(kernels, cw.Texture(columns["y"]), 2).get().tolist() == [2, 4]


def test_a_subarray_in_columns_is_a_vector(kernels):
    records = np.arange(24, dtype="f4").view([("v", "f4", (2,))]).reshape(4, 3)
    texture = cw.Texture(cw.Columns.from_numpy(records, pitched=True))
    assert sample_at(kernels, texture, [(0.5, 0.5), (2.5, 3.5)]) == [0, 22]


def test_columns_give_one_texture_a_leaf(on_fake, request):
    both = cw.compile("""
        extern "C" __global__ void both(cudaTextureObject_t x, cudaTextureObject_t y, float *out) {
            *out = tex1Dfetch<float>(x, 1) - tex1Dfetch<float>(y, 1);
        }
    """)["both"]
    texture = cw.Texture(cw.Columns.from_numpy(np.array([(1, 2), (30, 4)], POINT)))
    out = cw.zeros((), "f4")
    both[1, 1](texture, out)
    if on_fake:
        x, y, pointer = np.frombuffer(request.getfixturevalue("fake").last_launch.parameters, "u8")
        assert (x != y, pointer) == (True, out.ptr)
    else:
        assert out.item() == 26


def test_a_launch_counts_as_a_read_of_the_array(kernels):
    array = cw.zeros(64, "i4")
    texture, reader = cw.Texture(array), cw.Stream()
    fetch(kernels, texture, 64, "i4")
    kernels["slow_fill"][1, 64, cw.Stream()](array, 7, 64, 10_000)
    fetched = fetch(kernels, texture, 64, "i4", reader)
    array.fill(0, stream=cw.Stream())
    assert not array.get().any()
    assert (fetched.get() == 7).all()


def test_it_keeps_its_array_and_outlives_its_launches(kernels):
    array, stream = cw.full(64, 3, "f4"), cw.Stream()
    texture, alive = cw.Texture(array), weakref.ref(array)
    with pytest.raises(BufferError, match="texture"):
        array.free()
    del array
    gc.collect()
    assert alive() is not None
    array = alive()
    kernels["slow_fill"][1, 1, stream](cw.empty(1, "i4"), 0, 1, 10_000)
    fetched = fetch(kernels, texture, 64, stream=stream)
    del texture
    array.free()
    assert (fetched.get() == 3).all()


@pytest.mark.threads
def test_objects_are_destroyed_also_after_a_failure(kernels, fake):
    def settles_at(count):
        return eventually(lambda: fake.textures == count)

    gc.collect()
    assert settles_at(0)
    columns = cw.Columns.empty(8, POINT)
    fetch(kernels, cw.Texture(columns["x"]), 8, stream=cw.Stream())
    fake.fail_call(2, function="cuTexObjectCreate")
    with pytest.raises(cw.DriverError, match="cuTexObjectCreate"):
        cw.Texture(columns)
    columns.free()
    assert settles_at(0)


@pytest.mark.parametrize(
    ("shape", "key", "message"),
    [
        (300, np.s_[1:], r"starts 4 bytes past.*\.copy\(\)"),
        (300, np.s_[::2], r"adjacent.*\.copy\(\)"),
        ((4, 5), np.s_[:], "20 apart.*pitched=True"),
        ((4, 128), np.s_[:, 1:], "starts 4 bytes past.*pitched=True"),
        ((4, 128), np.s_[::-1], "-512 apart.*pitched=True"),
    ],
    ids=["start", "step", "pitch", "column", "reversed"],
)
def test_a_misaligned_view_gets_a_fix_that_works(shape, key, message):
    array = cw.zeros(shape, "f4")
    with pytest.raises(ValueError, match=message):
        cw.Texture(array[key])
    cw.Texture(cw.to_device(array[key], pitched=True) if array.ndim == 2 else array[key].copy())
    array.free()


@pytest.mark.parametrize(
    ("shape", "dtype", "options", "error", "message"),
    [
        (8, "f8", {}, TypeError, "float64.*float32"),
        (8, "f4,f4,f4", {}, TypeError, "1, 2 or 4"),
        (8, "f4,i4", {}, TypeError, "of one type"),
        (8, {"names": ["a"], "formats": ["f4"], "itemsize": 8}, {}, TypeError, "adjacent"),
        ((), "f4", {}, ValueError, "1 or 2 dimensions"),
        ((2, 2, 2), "f4", {}, ValueError, "1 or 2 dimensions"),
        (0, "f4", {}, ValueError, "empty"),
        ((1, 1 << 20), "u1", {}, ValueError, "at most"),
        ((1 << 28) + 1, "u1", {}, ValueError, "at most"),
        (8, "f4", {"filter": "cubic"}, ValueError, "'point' or 'linear'"),
        (8, "f4", {"address": "repeat"}, ValueError, "'clamp', 'wrap'"),
        (8, "f4", {"filter": "linear"}, ValueError, r"a\[None\]"),
        (8, "f4", {"normalized": True}, ValueError, r"a\[None\]"),
        ((8, 8), "f4", {"address": "wrap"}, ValueError, "normalized=True"),
        ((8, 8), "i4", {"filter": "linear"}, ValueError, "float16 or float32"),
    ],
)
def test_refusals(shape, dtype, options, error, message):
    with pytest.raises(error, match=message):
        cw.Texture(cw.empty(shape, dtype), **options)


def test_refused_arguments(kernels):
    array = cw.zeros(4, "f4")
    with pytest.raises(TypeError, match="never copies"):
        cw.Texture(np.zeros(4, "f4"))
    for arguments in ((1, cw.Texture(array), array, 4), (1, array, array, cw.Texture(array))):
        with pytest.raises(TypeError, match="cudaTextureObject_t"):
            kernels["saxpy"][1, 4](*arguments)
    with pytest.raises(ValueError, match="another context"):
        fetch(kernels, cw.Texture(array.copy(device=cw.Context(0))), 4)


def test_a_graph_keeps_its_texture(kernels):
    array, out = cw.zeros(8, "f4"), cw.zeros(8, "f4")
    graph = cw.Graph()
    fill = graph.add_memset(array, 3)
    node = graph.add_kernel(kernels["fetch_1d"][1, 8], cw.Texture(array), out, 8)
    assert list(node.dependencies) == [fill]
    runnable = graph.instantiate()
    del array, graph, fill, node
    gc.collect()
    runnable.launch()
    assert (out.get() == 3).all()
