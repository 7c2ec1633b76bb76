"""asarray, from_dlpack, from_pointer, and other libraries' arrays as kernel arguments."""

import ctypes
import weakref

import ml_dtypes
import numpy as np
import pytest
from support import exporters
from support.exporters import SLOW_US, DLPack, Interface, filled_late
from support.gates import eventually, held, settle
from support.model import ThroughDLPack
from support.threads import together

import cudawrap as cw

library = exporters.library
PROTOCOLS = pytest.mark.parametrize("protocol", ["interface", "dlpack"])


class Owner:
    pass


def test_from_pointer_is_the_memory_itself(library):
    a = cw.from_pointer(library.address + 40, (2, 3), np.int32, strides=(-20, 8))
    assert (a.ptr, a.memory, a.device) == (library.address + 40, "device", cw.Device(0))
    assert a.get().tolist() == [[10, 12, 14], [5, 7, 9]]
    a[0, 0] = -1
    cw.synchronize()
    assert library.read(count=12)[9:] == [9, -1, 11]
    assert cw.from_pointer(ctypes.c_void_p(library.address + 4), (), "i4").item() == 1
    assert cw.from_pointer(np.uint64(library.address), 2, "i4").get().tolist() == [0, 1]


@pytest.mark.parametrize(
    ("changes", "error", "message"),
    [
        ({"shape": 1 << 30}, ValueError, "reach beyond the allocation"),
        ({"shape": -1}, ValueError, "negative dimensions"),
        ({"shape": (1 << 40, 1 << 40)}, ValueError, "overflow"),
        ({"strides": (1 << 62,)}, ValueError, "overflow"),
        ({"strides": (4, 4)}, ValueError, "needs 1 strides"),
        ({"dtype": ">i4"}, TypeError, "byte-swapped"),
        ({"dtype": object}, TypeError, "Python objects"),
        ({"dtype": "2i4"}, TypeError, "subarray"),
        ({"ptr": 0}, ValueError, "CUDA knows no memory"),
        ({"ptr": id(None)}, ValueError, "ordinary host memory"),
        ({"ptr": -8}, OverflowError, "an address is"),
        ({"ptr": 1.0}, TypeError, "an address is"),
    ],
)
def test_from_pointer_refuses_what_cannot_be(library, changes, error, message):
    with pytest.raises(error, match=message):
        cw.from_pointer(**{"ptr": library.address, "shape": 4, "dtype": "i4", **changes})


def test_imported_memory_cannot_be_freed(library):
    a = cw.from_pointer(library.address, 4, "i4")
    with pytest.raises(BufferError, match="imported"):
        a.free()
    assert a.get().tolist() == [0, 1, 2, 3]


def test_empty_arrays_need_no_address():
    for a in (
        cw.from_pointer(0, (0, 3), "i4"),
        cw.asarray(Interface(0, (0, 3))),
        cw.from_dlpack(DLPack(None, (0, 3))),
    ):
        assert a.copy().get().shape == (0, 3)


def test_each_import_keeps_its_own_owner_through_its_views(library):
    ours = cw.zeros(4, np.int32)
    cw.synchronize()
    for address in library.address, ours.ptr:
        owners = [Owner(), Owner()]
        first, second = (cw.from_pointer(address, 4, "i4", owner=x)[1:].readonly() for x in owners)
        owners = [weakref.ref(x) for x in owners]
        assert all(owner() for owner in owners)
        del second
        assert [bool(owner()) for owner in owners] == [True, False]
        del first
        assert not owners[0]()


@pytest.mark.threads
def test_exporters_outlive_the_work_queued_on_them(library, kernels):
    out, stream = cw.zeros(library.count, np.int32), cw.Stream()
    interface, dlpack = library.interface(), library.dlpack()
    alive = weakref.ref(interface)
    with held(kernels, stream):
        kernels["copy"][1, 64, stream](dlpack, out, library.count)
        kernels["copy"][1, 64, stream](cw.asarray(interface), out, library.count)
        del interface
        assert alive()
        assert dlpack.deleted == 0
    cw.synchronize()
    assert not alive()
    assert dlpack.deleted == 1


@pytest.mark.threads
def test_an_owner_outlives_a_transfer(library, kernels):
    owner, stream = Owner(), cw.Stream()
    alive = weakref.ref(owner)
    with held(kernels, stream):
        transfer = cw.from_pointer(library.address, 3, "i4", owner=owner).get_async(stream=stream)
        del owner
        assert alive()
    assert transfer.result().tolist() == [0, 1, 2]
    settle()
    assert not alive()


def test_an_owner_is_kept_while_its_bytes_are_held(library):
    owner = Owner()
    alive, a = weakref.ref(owner), cw.from_pointer(library.address, 4, "i4", owner=owner)
    with cw.from_pointer(library.address, 4, "i4").borrow():
        del owner, a
        settle()
        assert alive()
    settle()
    assert not alive()


def test_releasing_an_owner_keeps_the_raised_exception(library):
    exporter = library.dlpack()
    with pytest.raises(IndexError):
        cw.from_dlpack(exporter)[library.count]
    settle()
    assert exporter.deleted == 1


@pytest.mark.parametrize("memory", ["device", "managed", "pinned"])
@pytest.mark.parametrize(
    "come_back",
    [
        lambda a: cw.from_pointer(a.ptr, a.shape, a.dtype),
        lambda a: cw.asarray(Interface(a.ptr, a.shape)),
        lambda a: cw.from_dlpack(a.__dlpack__(stream=-1)),
    ],
)
def test_own_memory_rejoins_its_allocation(kernels, memory, come_back):
    a = filled_late(kernels, 7, memory)
    b = come_back(a[8:])
    assert (b.ptr, b.memory) == (a.ptr + 32, memory)
    del a
    assert b.get(stream=cw.Stream()).tolist() == [7] * 56


def test_an_address_is_forgotten_with_its_memory(fake):
    a = cw.zeros(12345, np.int32)
    address, twin = a.ptr, cw.from_pointer(a.ptr, 4, "i4")
    a.free()
    cw.memory.trim()
    with pytest.raises(ValueError, match="released"):
        twin.get()
    with pytest.raises(ValueError, match="has been freed"):
        cw.from_pointer(address, 4, "i4")


def test_memory_of_a_private_context_rejoins_it():
    with cw.Context(0):
        a = cw.full(4, 3, np.int32)
    assert cw.asarray(Interface(a.ptr, (4,))).get().tolist() == [3] * 4
    assert cw.from_dlpack(a.__dlpack__(stream=1)).get().tolist() == [3] * 4


def test_a_numpy_view_of_managed_memory_rejoins_it():
    a = cw.zeros(8, memory="managed")
    for take in cw.asarray, cw.from_dlpack:
        b = take(np.asarray(a)[6::-2])
        assert (b.ptr, b.strides, b.memory) == (a.ptr + 48, (-16,), "managed")


def test_two_imports_of_the_same_bytes_are_ordered(library, kernels):
    first = cw.from_pointer(library.address, 8, "i4")
    kernels["slow_fill"][1, 8, cw.Stream()](first, 9, 8, SLOW_US)
    second = cw.from_pointer(library.address + 24, 4, "i4")
    assert second.get(stream=cw.Stream()).tolist() == [9, 9, 8, 9]
    first[:] = cw.from_pointer(library.address + 4, 8, "i4")
    assert first.get().tolist() == [9] * 7 + [8]


@PROTOCOLS
def test_an_import_follows_its_producer_on_every_stream(library, protocol):
    library.fill_late(5)
    a = cw.asarray(getattr(library, protocol)(), stream=cw.Stream())
    assert a.ptr == library.address
    assert set(a.get(stream=cw.Stream())) == {5}


@pytest.mark.parametrize("named", [None, 1])
def test_an_interface_without_a_stream_follows_the_default_one(library, named):
    library.fill_late(5, cw.current_stream())
    with cw.Stream():
        assert set(cw.asarray(library.interface(stream=named)).get()) == {5}


def test_an_import_does_not_block_the_host(library, kernels):
    stream = cw.Stream()
    with held(kernels, library.stream):
        for exporter in library.interface(), library.dlpack():
            kernels["add"][1, 64, stream](exporter, 1, 1)
            kernels["add"][1, 64, stream](cw.asarray(exporter, stream=stream), 1, 1)
    cw.synchronize()
    assert library.read(count=1) == [4]


@PROTOCOLS
def test_an_argument_follows_its_producer(library, kernels, protocol):
    out = cw.zeros(library.count, np.int32)
    library.fill_late(5)
    kernels["copy"][1, 64, cw.Stream()](getattr(library, protocol)(), out, library.count)
    assert set(out.get()) == {5}


def test_a_shown_stream_waits_for_the_launch(library, kernels):
    exporter = library.interface()
    kernels["slow_fill"][1, 64, cw.Stream()](exporter, 6, library.count, SLOW_US)
    assert set(library.read()) == {6}
    assert exporter.reads == 1

    out = cw.zeros(library.count, np.int32)
    kernels["slow_copy"][1, 64, cw.Stream()](exporter, out, library.count, SLOW_US)
    kernels["fill"][1, 64, library.stream](ctypes.c_void_p(library.address), 0, library.count)
    library.stream.synchronize()
    assert set(out.get()) == {6}


def test_launches_on_one_foreign_array_keep_their_order(library, kernels):
    exporter, out = library.dlpack(), cw.zeros(library.count, np.int32)
    kernels["slow_fill"][1, 64, cw.Stream()](exporter, 6, library.count, SLOW_US)
    kernels["copy"][1, 64, cw.Stream()](exporter, out, library.count)
    assert set(out.get()) == {6}


@pytest.mark.threads
def test_threads_launch_on_one_foreign_array(library, kernels):
    exporter = DLPack(library.address, (1,))

    def work(_):
        with cw.Stream():
            for _ in range(200):
                kernels["add"][1, 1](exporter, 1, 1)

    together(work, 3)
    cw.synchronize()
    assert (library.read(count=1), exporter.deleted) == ([600], 600)


def test_foreign_arguments_are_checked_like_arrays(library, kernels):
    fill = kernels["fill"][1, 1]
    with pytest.raises(TypeError, match=r"parameter 1 .* int32, but got an array of float32"):
        fill(library.interface(typestr="<f4"), 0, 1)
    with pytest.raises(ValueError, match=r"C-contiguous.*strided\(cudawrap.asarray"):
        fill(DLPack(library.address, (4,), (2,)), 0, 1)
    with pytest.raises(ValueError, match="aligned"):
        fill(Interface(library.address + 1, (4,)), 0, 1)
    with pytest.raises(TypeError, match=r"host memory: upload it with asarray"):
        fill(DLPack(id(None), (1,), device=(exporters.CPU, 0)), 0, 1)
    with pytest.raises(ValueError, match="mask") as caught:
        fill(library.interface(mask=library.interface()), 0, 1)
    assert "fill: parameter 1" in caught.value.__notes__[0]


def test_an_import_belongs_to_the_device_of_its_memory(fake, library, kernels):
    driver = library.driver
    driver.use_device(1)
    pool = driver.pool(1)
    address = driver.allocate(pool, 16, 1)
    driver.use_device(0)
    for exporter in Interface(address, (4,)), DLPack(address, (4,), device=(exporters.CUDA, 1)):
        assert cw.asarray(exporter).device == cw.Device(1)
        with pytest.raises(ValueError, match="That is on device 1"):
            kernels["fill"][1, 1](exporter, 0, 1)
    cw.Device(1).synchronize()
    driver.cuMemFree(address)
    driver.cuMemPoolDestroy(pool)


def test_foreign_managed_and_pinned_memory_is_told_apart(library):
    driver = library.driver
    managed, host = driver.get("cuMemAllocManaged", 16, 1), driver.pinned(4)
    for address, memory in (managed, "managed"), (host.ctypes.data, "pinned"):
        a = cw.from_pointer(address, 4, "i4")
        a.fill(3)
        assert (a.memory, np.asarray(a).tolist()) == (memory, [3] * 4)
    exporter = DLPack(host.ctypes.data, (4,), device=(exporters.CUDA_HOST, 0))
    assert (cw.asarray(exporter).memory, exporter.requests) == ("pinned", [None])
    exporter.__dlpack_device__ = lambda: (exporters.CUDA_HOST, 0)
    exporter.tensor.device = exporters.CPU, 0  # as PyTorch has it
    assert cw.asarray(exporter).ptr == host.ctypes.data
    driver.cuMemFree(managed)
    driver.cuMemHostUnregister(host)


def test_dlpack_offsets_strides_and_flags(library):
    exporter = DLPack(library.address, (2, 2), (-4, 1), byte_offset=20, flags=exporters.READ_ONLY)
    a = cw.from_dlpack(exporter)
    assert (a.get().tolist(), a.writeable) == ([[5, 6], [1, 2]], False)
    assert cw.from_dlpack(DLPack(library.address, (2, 2))).get().tolist() == [[0, 1], [2, 3]]
    assert (
        cw.from_dlpack(DLPack(library.address, (2,), code=4, bits=16)).dtype == ml_dtypes.bfloat16
    )


def test_dlpack_is_told_the_stream(library):
    exporter, stream = library.dlpack(), cw.Stream()
    cw.from_dlpack(exporter)
    with stream:
        cw.from_dlpack(exporter)
    assert exporter.requests == [1, stream.handle]


def test_an_exporter_from_before_dlpack_1(library):
    class Old(DLPack):
        def __dlpack__(self, stream=None):
            return self.capsule(versioned=False)

    exporter = Old(library.address, (2,))
    assert cw.from_dlpack(exporter).get().tolist() == [0, 1]
    settle()
    assert exporter.deleted == 1


@pytest.mark.parametrize("versioned", [False, True])
def test_a_capsule_is_consumed_once(library, versioned):
    exporter = library.dlpack()
    capsule = exporter.capsule(versioned)
    a = cw.from_dlpack(capsule)
    with pytest.raises(BufferError, match="only once"):
        cw.from_dlpack(capsule)
    assert exporter.deleted == 0
    del a, capsule
    settle()
    assert exporter.deleted == 1


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"lanes": 4}, "4 lanes"),
        ({"code": 3}, "type code 3"),
        ({"ndim": -1}, "impossible"),
        ({"device": (10, 0)}, "device type 10"),
        ({"device": (exporters.CPU, 0)}, r"asarray\(\)"),
    ],
)
def test_a_refused_tensor_is_still_deleted_once(library, fields, message):
    exporter = DLPack(library.address, (4,), **fields)
    with pytest.raises(BufferError, match=message):
        cw.from_dlpack(exporter)
    assert exporter.deleted == 1


def test_a_newer_major_version_is_left_to_its_capsule(library):
    capsule = library.dlpack(major=2).capsule()
    with pytest.raises(BufferError, match=r"DLPack 2\.0"):
        cw.from_dlpack(capsule)
    assert exporters.capsule_name(capsule) == b"dltensor_versioned"


def test_interface_strides_records_and_read_only(library):
    a = cw.asarray(Interface(0, (3,), data=(library.address + 16, True), strides=(-8,), version=2))
    assert (a.get().tolist(), a.writeable) == ([4, 2, 0], False)
    descr = [("x", "<i4"), ("", "|V4"), ("y", "<i4")]
    records = cw.asarray(Interface(library.address, (2,), typestr="|V12", descr=descr))
    assert records.get().tolist() == [(0, 2), (3, 5)]


@pytest.mark.parametrize(
    ("entries", "error", "message"),
    [
        ({"stream": 0}, ValueError, "stream 0"),
        ({"stream": 99}, ValueError, "not the handle"),
        ({"version": 4}, ValueError, "version"),
        ({"data": 5}, TypeError, "address, read_only"),
        ({"typestr": None}, ValueError, "lacks"),
        ({"typestr": "|V4", "descr": [("x", "<i8")]}, ValueError, "different sizes"),
    ],
)
def test_a_malformed_interface_is_refused(library, entries, error, message):
    with pytest.raises(error, match=message):
        cw.asarray(library.interface(**entries))


def test_with_both_protocols_the_one_that_orders_is_used(library):
    class Both(DLPack):
        __cuda_array_interface__ = None

    exporter = Both(library.address, (library.count,), stream=library.stream, code=1)
    for entries, dtype, writeable in [
        ({}, np.int32, True),
        ({"stream": None, "data": (library.address, True)}, np.uint32, False),
        ({"typestr": "|V4"}, np.uint32, True),
    ]:
        exporter.__cuda_array_interface__ = library.interface(**entries).entries
        a = cw.asarray(exporter)
        assert (a.dtype, a.writeable) == (dtype, writeable)


def test_asarray_uploads_host_data():
    host = np.arange(3)
    for source in host, [0, 1, 2], host.astype(">i8"), memoryview(host), ThroughDLPack(host):
        a = cw.asarray(source)
        assert (a.memory, a.get().tolist()) == ("device", [0, 1, 2])
    assert cw.asarray(a) is a
    with pytest.raises(TypeError, match="takes an object with __dlpack__"):
        cw.from_dlpack([1])


@pytest.mark.parametrize("protocol", ["__dlpack__", "__cuda_array_interface__"])
def test_asarray_never_uploads_after_a_failed_export(protocol):
    def fail(*args, **kwargs):
        raise RuntimeError("requires grad: use .detach()")

    members = {
        protocol: fail if protocol == "__dlpack__" else property(fail),
        "__dlpack_device__": lambda self: (exporters.CUDA, 0),
        "__array__": lambda self, dtype=None, copy=None: np.zeros(1),
    }
    with pytest.raises(RuntimeError, match="detach"):
        cw.asarray(type("Tensor", (), members)())


def test_exit_with_imports_and_exports_in_flight(run_script):
    result = run_script("""
        import numpy as np, cudawrap as cw, support
        from support.exporters import Interface
        a, fill = cw.zeros(64, np.int32), support.compile_kernels()["slow_fill"][1, 64]
        kept = [cw.asarray(Interface(a.ptr, (64,))), a.__dlpack__(), cw.from_dlpack(a.__dlpack__())]
        fill(kept[0], 1, 64, 50_000)
        fill(Interface(a.ptr, (64,)), 1, 64, 50_000)
        block = cw.pinned(np.zeros(9))
        block.__enter__()
    """)
    assert result.stderr == ""


def test_a_stream_of_older_pytorch_can_be_wrapped(library):
    theirs = type("Stream", (), {"cuda_stream": library.stream.handle})()
    assert cw.Stream.wrap(theirs) is library.stream


@PROTOCOLS
@pytest.mark.parametrize("captured", [False, True])
def test_a_graph_keeps_and_follows_a_foreign_argument(library, kernels, protocol, captured):
    exporter, add = getattr(library, protocol)(), kernels["add"][1, 64]
    library.fill_late(5)
    if captured:
        with cw.capture() as graph:
            add(exporter, 1, library.count)
    else:
        graph = cw.Graph()
        graph.add_kernel(add, exporter, 1, library.count)
    executable, alive = graph.instantiate(), weakref.ref(exporter)
    graph.close()
    del graph, exporter
    executable.launch(stream=cw.Stream())
    settle()
    assert set(library.read()) == {6}
    assert alive().deleted == 0 if protocol == "dlpack" else alive()
    del executable
    assert eventually(lambda: alive().deleted == 1 if protocol == "dlpack" else not alive())
