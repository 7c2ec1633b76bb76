"""The types and descriptions of the extension. The build copies these into it for `help()`."""

import sys
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from ctypes import c_void_p
from types import GenericAlias
from typing import (
    Any,
    ClassVar,
    Generic,
    Literal,
    Never,
    Protocol,
    Self,
    SupportsIndex,
    TypeAlias,
    TypeVar,
    final,
    overload,
    type_check_only,
)
from uuid import UUID

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray
from typing_extensions import CapsuleType, disjoint_base

from cudawrap._compiler.interface.parameters import Parameter
from cudawrap._measure.timing import Timing
from cudawrap._node_type import NodeType
from cudawrap._properties import DeviceProperties
from cudawrap._records import KernelAttributes, MemoryInfo
from cudawrap._sharing.arrays import ArrayHandle
from cudawrap._sharing.events import EventHandle
from cudawrap._unified import Advice, Host, PointerAttributes, RangeAttributes

_Result_co = TypeVar("_Result_co", covariant=True)
_Out = TypeVar("_Out", bound=NDArray[Any] | Array | Columns)
_Shape: TypeAlias = SupportsIndex | Sequence[SupportsIndex]
_Memory: TypeAlias = Literal["device", "managed", "pinned"]
_Order: TypeAlias = Literal["C", "F", "A", "K"]
_DeviceLike: TypeAlias = Device | Context | int
_After: TypeAlias = Iterable[Node] | None
_Address: TypeAlias = int | np.integer[Any] | c_void_p

@type_check_only
class _StreamLike(Protocol):
    def __cuda_stream__(self) -> tuple[int, int]: ...

def is_available() -> bool:
    """Whether a GPU can be used. Never raises; `init()` says why not."""

def init() -> None:
    """Start the driver now, not on first use; raise if that fails."""

def driver_version() -> int:
    """The newest CUDA that the driver supports, as `1000 * major + 10 * minor`."""

def device_count() -> int:
    """The number of GPUs; 0 if there is no driver."""

def devices() -> list[Device]:
    """A list of all the GPUs."""

def current_device() -> Device:
    """The device of the innermost `with` block, else device 0."""

def current_stream() -> Stream:
    """The stream of the innermost `with` block, else the legacy default stream."""

def synchronize() -> None:
    """Wait for all work on the current device, other libraries' too."""

@final
class Device:
    """One GPU. `with device:` makes it current."""

    def __new__(cls, ordinal: _DeviceLike) -> Self: ...
    @property
    def ordinal(self) -> int:
        """Its number, from 0."""
    @property
    def name(self) -> str:
        """The product name."""
    @property
    def compute_capability(self) -> tuple[int, int]:
        """The major and minor version of its architecture, such as (9, 0)."""
    @property
    def total_memory(self) -> int:
        """The size of its memory in bytes."""
    @property
    def uuid(self) -> UUID:
        """The `uuid.UUID` that nvidia-smi shows."""
    @property
    def properties(self) -> DeviceProperties:
        """A frozen record of the common attributes."""
    def attribute(self, attribute: int, /) -> int:
        """The value of a `DeviceAttribute`."""
    def memory_info(self) -> MemoryInfo:
        """The device's free and total bytes, as the driver sees them."""
    def limit(self, limit: int, /) -> int:
        """The present value of a `Limit`."""
    def set_limit(self, limit: int, value: int, /) -> None:
        """Wait for the device, and change a `Limit`, such as each thread's bytes of stack."""
    def partition(self, counts: Iterable[int], /) -> list[Stream]:
        """A `Stream` for each count, whose kernels run on its own set of that many multiprocessors.

        A count is rounded up to the device's granularity. Ordinary arrays work on these streams.
        """
    def can_access(self, peer: _DeviceLike, /) -> bool:
        """Whether this device can reach the peer's memory directly."""
    def synchronize(self) -> None:
        """Wait for all work on the device, other libraries' too."""
    def __enter__(self) -> Self: ...
    def __exit__(self, *exception: object) -> None: ...
    def _repr_html_(self) -> str: ...

@final
class Context:
    """A CUDA context of one's own, for `with` and `device=`. Other libraries don't share it.

    It lasts as long as anything made in it.
    """

    def __new__(cls, device: _DeviceLike) -> Self: ...
    @property
    def device(self) -> Device:
        """The `Device` that it is on."""
    def synchronize(self) -> None:
        """Wait for all work in the context."""
    def __enter__(self) -> Self: ...
    def __exit__(self, *exception: object) -> None: ...

@final
class Stream:
    """A non-blocking queue of GPU work. Lower priorities run first.

    `with stream:` makes it and its device current, and `await stream` waits for it.
    """

    def __new__(cls, priority: int = 0, *, device: _DeviceLike | None = None) -> Self: ...
    @staticmethod
    def wrap(stream: _StreamLike | int, /) -> Stream:
        """The `Stream` for a raw handle, or for another library's stream, which it keeps alive."""
    @property
    def handle(self) -> int:
        """The `CUstream`, as an integer."""
    @property
    def device(self) -> Device:
        """The `Device` that it is on."""
    def synchronize(self) -> None:
        """Wait for its work, transfers and callbacks, and raise what a callback raised."""
    def done(self) -> bool:
        """Whether its work, transfers and callbacks have all finished."""
    def record(self) -> Event:
        """A new `Event`, recorded after the work queued so far."""
    def wait(self, event_or_stream: Event | _StreamLike, /) -> None:
        """Make later work on this stream wait for an `Event`, or for a stream's work so far."""
    def add_callback(self, function: Callable[[], object], /) -> None:
        """Call `function()` on a background thread once the work queued so far has finished.

        A stream's callbacks run in order; later work does not wait for them.
        """
    def persist(self, array: Array, /) -> _Persist:
        """`with stream.persist(a):` keeps `a` in the L2 cache for the block's launches on it."""
    def __cuda_stream__(self) -> tuple[int, int]:
        """`(0, handle)`, for other libraries."""
    def __await__(self) -> Generator[Any]: ...
    def __enter__(self) -> Self: ...
    def __exit__(self, *exception: object) -> None: ...

@final
class Event:
    """A point in a stream, to wait for or to time. One that is `shareable` can't time."""

    def __new__(
        cls, timing: bool = False, *, device: _DeviceLike | None = None, shareable: bool = False
    ) -> Self: ...
    def record(self, stream: _StreamLike | None = None) -> None:
        """Mark the point after the stream's work so far."""
    def synchronize(self) -> None:
        """Wait until the stream has reached the event."""
    def done(self) -> bool:
        """Whether the stream has reached it; True if it was never recorded."""
    def elapsed_ms(self, start: Event, /) -> float:
        """The GPU time from `start` to this event, in milliseconds. Waits for both."""
    def share(self) -> EventHandle:
        """A handle that pickles, and opens in another process. It needs `shareable=True`."""

@final
class Transfer(Generic[_Result_co]):
    """An upload or download under way. It can be awaited, and finishes even if dropped."""

    def done(self) -> bool:
        """Whether it has ended."""
    def result(self) -> _Result_co:
        """Wait for it, and return the downloaded array, or None for an upload."""
    def __await__(self) -> Generator[Any, None, _Result_co]: ...
    def __class_getitem__(cls, item: Any, /) -> GenericAlias: ...

@final
class _Borrow:
    def __enter__(self) -> int: ...
    def __exit__(self, *exception: object) -> None: ...

@final
class _Persist:
    def __new__(cls, stream: Stream, array: Array, /) -> Self: ...
    def __enter__(self) -> None: ...
    def __exit__(self, *exception: object) -> None: ...

@final
class _Pinned:
    def __enter__(self) -> NDArray[Any]: ...
    def __exit__(self, *exception: object) -> None: ...

def pinned(ndarray: NDArray[Any], /) -> _Pinned:
    """A context manager that page-locks a NumPy array, so that transfers reach it directly.

    It gives the array. Leaving the block waits for the transfers that still use it.
    """

def pointer_attributes(a: Array | NDArray[Any] | _Address, /) -> PointerAttributes:
    """What the driver knows of the first element of an `Array` or a NumPy array, or of an address.

    Like `Array.ptr`, it keeps an `Array` from ever being spilled.
    """

def set_sync_memops(a: Array | NDArray[Any] | _Address, enabled: bool, /) -> None:
    """Set whether the driver's synchronous copies always finish before they return.

    That holds for the whole allocation of `a`. GPUDirect RDMA needs it.
    """

def asarray(obj: object, *, stream: _StreamLike | None = None) -> Array:
    """An `Array` over another library's GPU array, with no copy.

    It is ordered after its producer's work. Host data is uploaded, and an `Array` is returned as it
    is.
    """

def from_dlpack(obj: object, *, stream: _StreamLike | None = None) -> Array:
    """An `Array` over an object with `__dlpack__`, or over a DLPack capsule. It never copies."""

def from_pointer(
    ptr: _Address,
    shape: _Shape,
    dtype: DTypeLike,
    *,
    strides: _Shape | None = None,
    owner: object = None,
) -> Array:
    """An `Array` over the device, managed or pinned memory at an address.

    `strides` are in bytes. `owner` is kept alive until the array and its views are gone and their
    work has finished.
    """

@final
class _Strided: ...

@final
class Array:
    """An n-dimensional array that kernels can use. Make one with `to_device()` or `empty()`.

    Basic indexing gives views, and `a[key] = x` assigns. It has no arithmetic.
    """

    __dlpack_c_exchange_api__: ClassVar[CapsuleType]

    @property
    def shape(self) -> tuple[int, ...]:
        """The extent of each axis."""
    @property
    def strides(self) -> tuple[int, ...]:
        """The step along each axis, in bytes."""
    @property
    def dtype(self) -> np.dtype[Any]:
        """The elements' NumPy dtype."""
    @property
    def size(self) -> int:
        """The number of elements."""
    @property
    def ndim(self) -> int:
        """The number of axes."""
    @property
    def nbytes(self) -> int:
        """The bytes that the elements take."""
    @property
    def itemsize(self) -> int:
        """The bytes of one element."""
    @property
    def device(self) -> Device:
        """The `Device` that it belongs to."""
    @property
    def memory(self) -> _Memory:
        """The kind of memory: "device", "managed" or "pinned"."""
    @property
    def c_contiguous(self) -> bool:
        """Whether it is dense and row-major."""
    @property
    def f_contiguous(self) -> bool:
        """Whether it is dense and column-major."""
    @property
    def writeable(self) -> bool:
        """False for a read-only view."""
    @property
    def resident(self) -> bool:
        """False while it is spilled, and once freed."""
    @property
    def ptr(self) -> int:
        """The first element's address. Asking for it keeps the array from ever being spilled."""
    @property
    def T(self) -> Array:
        """A view with the axes reversed."""
    @property
    def __array_priority__(self) -> float: ...
    @overload
    def get(
        self, out: None = None, *, dtype: DTypeLike | None = None, stream: _StreamLike | None = None
    ) -> NDArray[Any]:
        """Download into a new NumPy array, or into `out`, and return that once it has arrived.

        `out` may have any strides and byte order. Its shape must match, and so must its dtype,
        unless `dtype` names the one to convert to.
        """
    @overload
    def get(
        self, out: _Out, *, dtype: DTypeLike | None = None, stream: _StreamLike | None = None
    ) -> _Out: ...
    @overload
    def get_async(
        self, out: None = None, *, stream: _StreamLike | None = None
    ) -> Transfer[NDArray[Any]]:
        """Start `get()` and return a `Transfer` at once. Leave `out` alone until it is done."""
    @overload
    def get_async(self, out: _Out, *, stream: _StreamLike | None = None) -> Transfer[_Out]: ...
    def set(self, x: ArrayLike | Array | Columns, *, stream: _StreamLike | None = None) -> None:
        """Upload `x`, which may be changed as soon as this returns.

        `x` may have any strides and byte order; its shape and dtype must match. An array on a GPU,
        of any library, is copied there.
        """
    def set_async(
        self, x: ArrayLike | Array | Columns, *, stream: _StreamLike | None = None
    ) -> Transfer[None]:
        """Start `set()` and return a `Transfer` at once. Don't change `x` until it is done."""
    def fill(self, value: object, *, stream: _StreamLike | None = None) -> None:
        """Set every element to `value`."""
    def copy(
        self,
        order: _Order = "C",
        *,
        device: _DeviceLike | None = None,
        memory: _Memory | None = None,
        stream: _StreamLike | None = None,
        shareable: bool = False,
    ) -> Array:
        """A new array with the same values.

        It is by default on the same device, and in the same kind of memory.
        """
    def astype(
        self, dtype: DTypeLike | None, *, order: _Order = "C", stream: _StreamLike | None = None
    ) -> Array:
        """A converted copy with NumPy's values, on the same device and in the same kind of memory.

        Numbers are converted on the device, with no warning of overflow.
        """
    def item(self) -> Any:
        """The array's only element, as a Python value."""
    def transpose(self, *axes: _Shape | None) -> Array:
        """A view with the axes permuted, by default reversed."""
    def reshape(self, *shape: _Shape, order: _Order = "C") -> Array:
        """A view with another shape. Raises `ValueError` where NumPy would copy."""
    def view(self, dtype: DTypeLike | None = None) -> Array:
        """A view of the same bytes as another dtype."""
    def readonly(self) -> Array:
        """A read-only view. As a kernel argument it says that the kernel only reads it."""
    def advise(self, advice: Advice, location: _DeviceLike | Host | None = None) -> None:
        """Tell the driver how the pages of this managed array will be used.

        `location` is a `Device` or `CPU`, by default the array's device.
        """
    def prefetch(
        self, location: _DeviceLike | Host | None = None, *, stream: _StreamLike | None = None
    ) -> None:
        """Queue a move of this managed array's pages to a `Device` or `CPU`.

        `location` is by default the array's device.
        """
    def range_attributes(self) -> RangeAttributes:
        """The advice and the last prefetch that all pages of this managed array have in common."""
    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        """Managed or pinned memory itself, once its work has finished.

        `Device` memory is downloaded, and is then read-only unless `copy` is true.
        """
    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> CapsuleType:
        """A DLPack capsule. The consumer's stream waits for the work queued on the array."""
    def __dlpack_device__(self) -> tuple[int, int]:
        """DLPack's device type and number."""
    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        """Version 3 of the CUDA array interface.

        Reading it exports the array, and makes the default stream wait for its work.
        """
    if sys.version_info >= (3, 12):
        def __buffer__(self, flags: int, /) -> memoryview: ...
        def __release_buffer__(self, buffer: memoryview, /) -> None: ...

    def borrow(self, *, stream: _StreamLike | None = None) -> _Borrow:
        """A context manager that gives the address for the length of its block.

        Work that the block queues on the stream is ordered like a launch on the array.
        """
    def free(self) -> None:
        """Release the memory, after the work queued on it. All views of it become unusable."""
    def share(self) -> ArrayHandle:
        """A handle that pickles, and opens in another process as an array on the same memory.

        The array, or the one that it is a view of, needs `shareable=True`. This waits for the work
        queued on it, as `get()` does.
        """
    def __len__(self) -> int: ...
    def __iter__(self) -> Iterator[Any]: ...
    def __getitem__(self, key: object, /) -> Any: ...
    def __setitem__(self, key: object, value: object, /) -> None: ...
    def __bool__(self) -> bool: ...
    def __int__(self) -> int: ...
    def __float__(self) -> float: ...
    def __complex__(self) -> complex: ...
    def __copy__(self, *ignored: object) -> Array: ...
    def __deepcopy__(self, *ignored: object) -> Array: ...
    def _repr_html_(self) -> str: ...

def to_device(
    x: ArrayLike | Array | Columns,
    dtype: DTypeLike | None = None,
    *,
    order: _Order = "C",
    memory: _Memory = "device",
    device: _DeviceLike | None = None,
    stream: _StreamLike | None = None,
    pitched: bool = False,
    shareable: bool = False,
) -> Array:
    """A new `Array` with a copy of anything that `np.asarray` takes, in native byte order.

    `x` may be changed as soon as this returns. An array on a GPU, of any library, is copied there.
    """

def empty(
    shape: _Shape,
    dtype: DTypeLike | None = None,
    order: _Order = "C",
    *,
    memory: _Memory = "device",
    device: _DeviceLike | None = None,
    stream: _StreamLike | None = None,
    pitched: bool = False,
    shareable: bool = False,
) -> Array:
    """An uninitialised `Array`, by default of float64.

    `memory` is "device", "managed" or "pinned". `pitched` pads the rows so that a `Texture` takes
    them. `shareable` allows `Array.share()`.
    """

def zeros(
    shape: _Shape,
    dtype: DTypeLike | None = None,
    order: _Order = "C",
    *,
    memory: _Memory = "device",
    device: _DeviceLike | None = None,
    stream: _StreamLike | None = None,
    pitched: bool = False,
    shareable: bool = False,
) -> Array:
    """As `empty()`, filled with 0."""

def ones(
    shape: _Shape,
    dtype: DTypeLike | None = None,
    order: _Order = "C",
    *,
    memory: _Memory = "device",
    device: _DeviceLike | None = None,
    stream: _StreamLike | None = None,
    pitched: bool = False,
    shareable: bool = False,
) -> Array:
    """As `empty()`, filled with 1."""

def full(
    shape: _Shape,
    fill_value: object,
    dtype: DTypeLike | None = None,
    order: _Order = "C",
    *,
    memory: _Memory = "device",
    device: _DeviceLike | None = None,
    stream: _StreamLike | None = None,
    pitched: bool = False,
    shareable: bool = False,
) -> Array:
    """As `empty()`, filled with a value, and by default of its dtype."""

def empty_like(
    a: ArrayLike | Array,
    dtype: DTypeLike | None = None,
    order: _Order = "K",
    *,
    memory: _Memory | None = None,
    device: _DeviceLike | None = None,
    stream: _StreamLike | None = None,
    pitched: bool = False,
    shareable: bool = False,
) -> Array:
    """An uninitialised `Array` with the shape, dtype and order of `a`.

    If `a` is an `Array`, its device and kind of memory are the defaults too.
    """

def zeros_like(
    a: ArrayLike | Array,
    dtype: DTypeLike | None = None,
    order: _Order = "K",
    *,
    memory: _Memory | None = None,
    device: _DeviceLike | None = None,
    stream: _StreamLike | None = None,
    pitched: bool = False,
    shareable: bool = False,
) -> Array:
    """As `empty_like()`, filled with 0."""

def ones_like(
    a: ArrayLike | Array,
    dtype: DTypeLike | None = None,
    order: _Order = "K",
    *,
    memory: _Memory | None = None,
    device: _DeviceLike | None = None,
    stream: _StreamLike | None = None,
    pitched: bool = False,
    shareable: bool = False,
) -> Array:
    """As `empty_like()`, filled with 1."""

def full_like(
    a: ArrayLike | Array,
    fill_value: object,
    dtype: DTypeLike | None = None,
    order: _Order = "K",
    *,
    memory: _Memory | None = None,
    device: _DeviceLike | None = None,
    stream: _StreamLike | None = None,
    pitched: bool = False,
    shareable: bool = False,
) -> Array:
    """As `empty_like()`, filled with a value."""

def strided(view: Array, /) -> _Strided:
    """A kernel argument that passes any view's first element, for kernels that take a pitch."""

@final
class Columns:
    """Records stored as one `Array` for each leaf field.

    As a kernel argument it is one pointer for each. Make one with `from_numpy()`,
    `from_mapping()`, `empty()` or `from_pointers()`.
    """

    @classmethod
    def from_numpy(
        cls,
        records: ArrayLike | Array | Columns,
        *,
        memory: _Memory = "device",
        device: _DeviceLike | None = None,
        stream: _StreamLike | None = None,
        pitched: bool = False,
    ) -> Columns:
        """Upload an array of records, splitting it on the way. It also takes an `Array` of them."""
    @classmethod
    def from_mapping(
        cls,
        m: object,
        *,
        memory: _Memory = "device",
        device: _DeviceLike | None = None,
        stream: _StreamLike | None = None,
    ) -> Columns:
        """Upload a dict of arrays, a pandas DataFrame or an Arrow table, each column as a field.

        The first axis counts the records, and any others become the field's subarray. A column with
        nulls or Python objects is refused.
        """
    @classmethod
    def empty(
        cls,
        shape: _Shape,
        dtype: DTypeLike,
        *,
        memory: _Memory = "device",
        device: _DeviceLike | None = None,
        stream: _StreamLike | None = None,
        pitched: bool = False,
    ) -> Columns:
        """Uninitialised columns for a record dtype."""
    @classmethod
    def from_pointers(
        cls, ptrs: Sequence[int], shape: _Shape, dtype: DTypeLike, *, owner: object = None
    ) -> Columns:
        """`Columns` over existing memory: one address for each leaf, which is dense and row-major.

        Nothing is copied, and `owner` is kept alive.
        """
    @property
    def leaves(self) -> tuple[Array, ...]:
        """An `Array` for each leaf field, depth first in dtype order.

        A subarray adds axes to its leaf.
        """
    @property
    def ptrs(self) -> list[int]:
        """The list of each leaf's `ptr`."""
    @property
    def shape(self) -> tuple[int, ...]:
        """The extent of each axis of the records."""
    @property
    def dtype(self) -> np.dtype[Any]:
        """The records' NumPy dtype."""
    @property
    def size(self) -> int:
        """The number of records."""
    @property
    def ndim(self) -> int:
        """The number of axes."""
    @property
    def nbytes(self) -> int:
        """The bytes of all leaves, which have no padding."""
    @property
    def device(self) -> Device:
        """The `Device` that it belongs to."""
    @property
    def memory(self) -> _Memory:
        """The kind of memory: "device", "managed" or "pinned"."""
    @property
    def writeable(self) -> bool:
        """False for a read-only view."""
    @property
    def __array_priority__(self) -> float: ...
    @overload
    def get(
        self, out: None = None, *, dtype: DTypeLike | None = None, stream: _StreamLike | None = None
    ) -> NDArray[Any]:
        """As `Array.get`, merging the leaves into records on the way."""
    @overload
    def get(
        self, out: _Out, *, dtype: DTypeLike | None = None, stream: _StreamLike | None = None
    ) -> _Out: ...
    @overload
    def get_async(
        self, out: None = None, *, stream: _StreamLike | None = None
    ) -> Transfer[NDArray[Any]]:
        """Start `get()` and return one `Transfer` for all leaves."""
    @overload
    def get_async(self, out: _Out, *, stream: _StreamLike | None = None) -> Transfer[_Out]: ...
    def set(self, x: ArrayLike | Array | Columns, *, stream: _StreamLike | None = None) -> None:
        """As `Array.set`, splitting the records on the way."""
    def set_async(
        self, x: ArrayLike | Array | Columns, *, stream: _StreamLike | None = None
    ) -> Transfer[None]:
        """Start `set()` and return one `Transfer` for all leaves."""
    def fill(self, value: object, *, stream: _StreamLike | None = None) -> None:
        """Set every record to `value`."""
    def to_dict(self, *, stream: _StreamLike | None = None) -> dict[str, Any]:
        """Download each field as a NumPy array of its own, and each nested record as a dict."""
    def copy(
        self,
        order: _Order = "C",
        *,
        device: _DeviceLike | None = None,
        memory: _Memory | None = None,
        stream: _StreamLike | None = None,
    ) -> Columns:
        """New columns with a copy of each leaf, as `Array.copy` makes it."""
    def readonly(self) -> Columns:
        """A read-only view. As a kernel argument it says that the kernel only reads it."""
    def free(self) -> None:
        """Release all leaves as `Array.free` does, or none if one is held."""
    def __len__(self) -> int: ...
    def __iter__(self) -> Iterator[Any]: ...
    def __getitem__(self, key: object, /) -> Any: ...
    def __setitem__(self, key: object, value: object, /) -> None: ...
    def __array__(
        self, dtype: DTypeLike | None = None, copy: bool | None = None
    ) -> NDArray[Any]: ...
    def __copy__(self, *ignored: object) -> Columns: ...
    def __deepcopy__(self, *ignored: object) -> Columns: ...

@final
class Growable:
    """Addresses for an array of `max_shape`, which gets device memory only as its rows need it."""

    def __new__(
        cls, max_shape: _Shape, dtype: DTypeLike | None = None, *, device: _DeviceLike | None = None
    ) -> Self: ...
    def grow(self, rows: SupportsIndex) -> Array:
        """The `Array` of the first `rows` rows, of which the new ones are uninitialised.

        Nothing is copied, and earlier arrays stay valid, as views of the same memory. It never
        shrinks, and `OutOfMemoryError` leaves it as it was.
        """

@final
class Mirror:
    """A NumPy array and its twin on the device; only `push()` and `pull()` move data.

    Indexing gives the `Mirror` of a part. As a kernel argument it is the twin.
    """

    @property
    def host(self) -> NDArray[Any]:
        """The NumPy array."""
    @property
    def array(self) -> Array:
        """Its twin on the device."""
    def push(self, index: object = ..., *, stream: _StreamLike | None = None) -> None:
        """Upload the host array, or the part that a basic index selects."""
    def pull(self, index: object = ..., *, stream: _StreamLike | None = None) -> NDArray[Any]:
        """Download into the host array, or the part that a basic index selects, and return that."""
    def push_async(
        self, index: object = ..., *, stream: _StreamLike | None = None
    ) -> Transfer[None]:
        """Start `push()` and return a `Transfer` at once."""
    def pull_async(
        self, index: object = ..., *, stream: _StreamLike | None = None
    ) -> Transfer[NDArray[Any]]:
        """Start `pull()` and return a `Transfer` at once."""
    def free(self) -> None:
        """Release the twin as `Array.free` does. The host array stays as it is."""
    def __getitem__(self, key: object, /) -> Mirror: ...
    def __array__(self, *args: object, **kwargs: object) -> Never: ...

def mirror(
    ndarray: NDArray[Any],
    *,
    upload: bool = True,
    device: _DeviceLike | None = None,
    stream: _StreamLike | None = None,
) -> Mirror:
    """A `Mirror` of a NumPy array.

    Its twin is row-major, and uninitialised unless `upload` is true.
    """

@final
class OpaqueArray:
    """A CUDA array of 1 to 3 dimensions, which kernels reach through a `Texture` or a `Surface`.

    Make one with `from_array()` or `empty()`. With `layered=True` the first axis counts layers.
    With more `levels` than one it is mipmapped, and `shape`, `get()` and `set()` are level 0's.
    """

    @classmethod
    def from_array(
        cls,
        x: object,
        *,
        layered: bool = False,
        levels: int = 1,
        device: _DeviceLike | None = None,
        stream: _StreamLike | None = None,
    ) -> OpaqueArray:
        """A copy of an array on the host or on a GPU. Any further levels start as zeros."""
    @classmethod
    def empty(
        cls,
        shape: _Shape,
        dtype: DTypeLike,
        *,
        layered: bool = False,
        levels: int = 1,
        device: _DeviceLike | None = None,
        stream: _StreamLike | None = None,
    ) -> OpaqueArray:
        """One whose elements are not initialised."""
    @property
    def shape(self) -> tuple[int, ...]:
        """The length of each axis. The last is a kernel's x."""
    @property
    def dtype(self) -> np.dtype[Any]:
        """The type of its elements."""
    def get(self, out: object = None, *, stream: _StreamLike | None = None) -> Any:
        """Copy to a new NumPy array, or into `out`, and return that.

        It waits for the values, unless `out` is in device memory.
        """
    def set(self, x: object, *, stream: _StreamLike | None = None) -> None:
        """Copy from an array of the same shape and dtype, on the host or on a GPU."""
    def level(self, i: int) -> OpaqueArray:
        """A view of one level. Each has half the sides of the one before, and as many layers."""
    def __array__(
        self, dtype: DTypeLike | None = None, copy: bool | None = None
    ) -> NDArray[Any]: ...

@final
class Surface:
    """A surface object, through which kernels write and read an `OpaqueArray`'s first level.

    It keeps the array alive. A launch that takes it counts as a write.
    """

    def __new__(cls, opaque: OpaqueArray) -> Self: ...
    @property
    def handle(self) -> int:
        """The `cudaSurfaceObject_t`. Work that takes this number is not ordered."""

@final
class TensorMap:
    """A descriptor for the tensor memory accelerator: a `const __grid_constant__ CUtensorMap`.

    `a` is an array on a GPU, which it keeps alive. `box` is the shape of a tile, in the array's
    axis order, and `swizzle` is in bytes. A launch counts as a write unless `a` is read-only.
    """

    def __new__(
        cls, a: object, box: _Shape, *, swizzle: Literal[32, 64, 128] | None = None
    ) -> Self: ...

@final
class Texture:
    """A texture object over an `OpaqueArray`, or a 1-D or 2-D `Array`, to pass to kernels.

    Over a `Columns`, it is one for each leaf. It keeps the array alive and never copies it. With
    `normalized=True`, coordinates run from 0 to 1. With `scaled=True`, integers of 8 or 16 bits are
    read as floats in [0, 1] or [-1, 1], and can be filtered.
    """

    def __new__(
        cls,
        a: Array | Columns | OpaqueArray,
        *,
        filter: Literal["point", "linear"] = "point",
        address: Literal["clamp", "wrap", "mirror", "border"] = "clamp",
        normalized: bool = False,
        scaled: bool = False,
    ) -> Self: ...
    @property
    def handle(self) -> int:
        """The `cudaTextureObject_t`. Work that takes this number is not ordered."""

@final
class Library:
    """Compiled code, loaded into each context on first use."""

    def __new__(cls, cubin_for: Callable[[tuple[int, int]], bytes]) -> Self: ...
    def get_global(self, symbol: str, dtype: DTypeLike, /) -> Array:
        """A variable on the current device, as an `Array`."""

@disjoint_base
class Kernel:
    """The base of `cudawrap.Kernel`."""

    def __new__(
        cls,
        library: Library,
        name: str,
        symbol: str,
        parameters: tuple[Parameter, ...],
        unbounded_stack: bool = False,
        checked: bool = False,
    ) -> Self: ...
    @property
    def name(self) -> str:
        """Its name in the source."""
    @property
    def parameters(self) -> tuple[Parameter, ...]:
        """Its parameters, each with a name, a type and a size."""
    @property
    def attributes(self) -> KernelAttributes:
        """A frozen record of its registers and memory on the current device."""
    def __call__(self, *args: Never, **kwargs: Never) -> Never: ...
    def occupancy(self, block: _Shape, shared: int = 0) -> int:
        """How many such blocks one multiprocessor of the current device can run at once."""
    def configure(
        self,
        grid: _Shape,
        block: _Shape,
        *,
        shared: int = 0,
        stream: _StreamLike | None = None,
        cluster: _Shape | None = None,
        cooperative: bool = False,
        dependent: bool = False,
        carveout: int | None = None,
        reads: object = (),
        writes: object = (),
    ) -> Launch:
        """A reusable `Launch`.

        `grid`, `block` and `cluster` are each an integer or up to three; `grid` and `cluster` count
        blocks. `shared` is the bytes of dynamic shared memory. `reads` and `writes` are arrays that
        the kernel reaches by raw address.

        A `dependent` kernel may start before the one before it has ended, and waits for that in
        `cudaGridDependencySynchronize()`. `carveout` is the percentage of a multiprocessor's
        possible shared memory that it would like as such, and not as L1 cache.
        """
    def forall(
        self,
        n: _Shape,
        *,
        block: _Shape | None = None,
        shared: int = 0,
        stream: _StreamLike | None = None,
        reads: object = (),
        writes: object = (),
    ) -> Launch:
        """A `Launch` with at least `n`, or `(x, y, z)`, threads, in blocks sized by occupancy.

        It rounds up to whole blocks, so the kernel must check its index.
        """
    def __getitem__(
        self,
        key: tuple[_Shape, _Shape]
        | tuple[_Shape, _Shape, _StreamLike | Literal[0] | None]
        | tuple[_Shape, _Shape, _StreamLike | Literal[0] | None, int],
        /,
    ) -> Launch:
        """The `Launch` of `k[grid, block]`, or of `k[grid, block, stream, shared]`."""

@final
class Launch:
    """A kernel with its grid and block. Calling it checks the arguments and launches."""

    @property
    def kernel(self) -> Kernel:
        """The `Kernel` that it launches."""
    @property
    def grid(self) -> tuple[int, int, int]:
        """The blocks along x, y and z.

        For `forall`, they are those of a call now, and zeros if it has no work.
        """
    @property
    def block(self) -> tuple[int, int, int]:
        """The threads of a block along x, y and z."""
    @property
    def shared(self) -> int:
        """The bytes of dynamic shared memory for each block."""
    def __call__(self, /, *args: object, **kwargs: object) -> Node | Any:
        """Check the arguments, given by position or by name, and queue the kernel.

        This gives None, or a `Node` inside a capture.
        """
    def benchmark(self, /, *args: object, cold: bool = False, **kwargs: object) -> Timing:
        """Run the kernel many times on the arguments, and give a `Timing`.

        That is the GPU's time, without the launch's. What the kernel writes is restored before each
        run and at the end. With `cold=True` the L2 cache is cleared before each run.
        """

@final
class _BoundLaunch:
    """A call, checked and packed."""

    def __new__(cls, launch: Launch, values: tuple[Any, ...], names: tuple[str, ...]) -> Self: ...
    @property
    def stream(self) -> Stream: ...
    @property
    def operands(self) -> list[tuple[Array | OpaqueArray, bool, str]]: ...
    def run(self) -> None:
        """Queue the kernel. NumPy arguments are not downloaded."""
    def run_timed(self, delay: Kernel, before_start: Event, start: Event, end: Event, /) -> None:
        """Queue the kernel `delay`, two events, this kernel, and the third event."""

@final
class Node:
    """A node of a `Graph`, which it keeps alive. Two that name the same node are equal."""

    @property
    def type(self) -> NodeType:
        """Its `NodeType`, as the driver has it."""
    @property
    def dependencies(self) -> list[Node]:
        """A list of the nodes that it directly follows."""
    @property
    def dependents(self) -> list[Node]:
        """A list of the nodes that directly follow it."""
    @property
    def child_graph(self) -> Graph | None:
        """The `Graph` embedded in it, or an if or while node's body; or None. It can be edited."""
    @property
    def params(self) -> dict[str, Any]:
        """A new dict of its `add_` method's arguments; empty for another library's node."""
    @property
    def _facts(self) -> tuple[str, tuple[int, ...], tuple[int, ...], int] | None: ...
    def update(self, **params: object) -> None:
        """Change some of `params`; its edges stay.

        `args={0: 2.5}` changes one argument of a kernel.
        """
    def __eq__(self, other: object, /) -> bool: ...
    def __hash__(self) -> int: ...

@final
class Graph:
    """Work that is put together once and launched as a whole.

    Each `add_` method gives a `Node`, and takes `after`, a list of nodes for it to follow. Left
    out, that is worked out from the arrays that the nodes read and write.
    """

    def __new__(cls, *, device: _DeviceLike | None = None) -> Self: ...
    def add_kernel(
        self, launch: Launch, *args: object, after: _After = None, **kwargs: object
    ) -> Node:
        """Add a node that does `launch(*args, **kwargs)`, with the same checks.

        A NumPy array is copied at each replay. The stream of `launch` is not used.
        """
    def add_memcpy(
        self,
        dst: Array | NDArray[Any] | OpaqueArray,
        src: Array | NDArray[Any] | OpaqueArray,
        *,
        after: _After = None,
    ) -> Node:
        """Add a node that copies between Arrays or NumPy arrays of one shape and dtype.

        A NumPy array is read or written at each replay. An `OpaqueArray` pairs with an `Array`.
        """
    def add_memset(self, dst: Array, value: object, *, after: _After = None) -> Node:
        """Add a node that sets each element of the `Array` to the value."""
    def add_host(self, fn: Callable[[], object], *, after: _After = None) -> Node:
        """Add a node that calls `fn()`, or a ctypes function pointer, on the driver's thread.

        It can't use CUDA. What it raises is raised by the stream's next `synchronize()`.
        """
    def add_child(self, graph: Graph, *, after: _After = None) -> Node:
        """Add a node that runs a copy of the graph as it now stands."""
    def add_if(
        self, flag: Array, body: Graph, orelse: Graph | None = None, *, after: _After = None
    ) -> Node:
        """Add a node that runs a copy of `body` if `flag` is not zero, and else one of `orelse`.

        `flag` has one element, which is read on the device when the node's turn comes.
        """
    def add_while(self, flag: Array, body: Graph, *, after: _After = None) -> Node:
        """Add a node that runs a copy of `body` again and again while `flag` is not zero.

        `flag` has one element, which is read on the device before each round.
        """
    def add_switch(self, index: Array, bodies: Iterable[Graph], *, after: _After = None) -> Node:
        """Add a node that runs a copy of `bodies[index]`, or nothing if there is no such body.

        `index` has one integer, which is read on the device when the node's turn comes.
        """
    def add_empty(self, *, after: _After = None) -> Node:
        """Add a node that only joins its edges."""
    def add_event_record(self, event: Event, *, after: _After = None) -> Node:
        """Add a node that records the `Event` at each replay."""
    def add_event_wait(self, event: Event, *, after: _After = None) -> Node:
        """Add a node that waits for the `Event`, as last recorded before the launch."""
    def add_dependencies(self, pairs: Iterable[Sequence[Node]], /) -> None:
        """Add an edge for each (from, to) pair of nodes.

        None is added if one of them exists already or would make a cycle.
        """
    def remove_dependencies(self, pairs: Iterable[Sequence[Node]], /) -> None:
        """Remove the edge of each (from, to) pair of nodes; none if one is missing."""
    def remove(self, node: Node, /) -> None:
        """Remove the node and its edges."""
    def clone(self) -> Graph:
        """An independent copy, which uses the same arrays."""
    def find(self, node: Node, /) -> Node:
        """This clone's copy of a node of the original graph."""
    def instantiate(self) -> GraphExec:
        """A `GraphExec`, which later edits of this graph do not change."""
    def launch(self, stream: _StreamLike | None = None) -> Node | Any:
        """Queue the graph as it now stands. In a capture, this gives a child graph's `Node`."""
    def to_dot(self) -> str:
        """The graph in Graphviz's language."""
    def close(self) -> None:
        """Let go of all that it holds. Clones, executables and running launches go on."""
    @property
    def handle(self) -> int:
        """A `CUgraph` that does its work, as an integer. It is lent until the next edit."""
    @property
    def nodes(self) -> list[Node]:
        """A list of its nodes, in order of creation."""
    @property
    def root_nodes(self) -> list[Node]:
        """A list of the nodes that follow no other."""
    @property
    def edges(self) -> list[tuple[Node, Node]]:
        """A list of its (from, to) pairs of nodes."""
    def _repr_html_(self) -> str: ...
    def __eq__(self, other: object, /) -> bool: ...
    def __hash__(self) -> int: ...

@final
class GraphExec:
    """A graph as it stood at `Graph.instantiate()`, ready to be launched."""

    @property
    def handle(self) -> int:
        """The `CUgraphExec`, as an integer. It is lent until the next update."""
    def launch(self, stream: _StreamLike | None = None) -> None:
        """Queue a replay, after earlier work on its arrays and after its own earlier launches."""
    def update(self, graph: Graph, /) -> None:
        """Take all parameters from a graph of the same shape, or raise with the driver's reason."""
    def update_node(self, node: Node, /, **params: object) -> None:
        """As `node.update()`, for later launches of this executable alone."""
    def set_enabled(self, node: Node, enabled: bool) -> None:
        """Set whether later launches run a kernel, memcpy or memset node. Its edges stay."""

@final
class capture:
    """`with capture() as graph:` records the block's launches, fills and copies.

    It does so on any stream, and runs none of them. It makes a private stream current, on which
    other libraries' work is recorded too. If the block raises, the graph is closed.
    """

    def __new__(cls, *, device: _DeviceLike | None = None) -> Self: ...
    def __enter__(self) -> Graph: ...
    def __exit__(self, *exception: object) -> None: ...

@final
class _Placeholder:
    """An argument that stands for an array which has no memory yet."""

    def __new__(
        cls, number: int, shape: _Shape, dtype: DTypeLike, read_value: Callable[[], object] | None
    ) -> Self: ...

def _xla_load(kernel: Kernel, key: bytes, ordinal: int, /) -> None: ...
def _xla_pack(
    launch: Launch, values: tuple[object, ...], names: tuple[str, ...], ordinal: int, /
) -> tuple[bytes, bytes, list[tuple[int, int, bool, str]], bool]: ...
def _xla_handlers() -> tuple[CapsuleType, CapsuleType]: ...
def _pick_stream(stream: _StreamLike | None, device: _DeviceLike | None, /) -> Stream: ...
def _import_source(x: object, /) -> tuple[Array | None, Stream | None]: ...
def _hand_back(array: Array, producer: Stream, /) -> None: ...
def _as_host_array(x: object, /) -> NDArray[Any]: ...
def _upload_pieces(target: Array, pieces: tuple[object, ...], /) -> None: ...
def _driver_path() -> str | None: ...
def _copy_threads() -> int: ...
def _wait_for_cleanup() -> None: ...
def _memory_stats() -> tuple[int, int, int, int]: ...
def _memory_trim() -> None: ...
def _export_memory(name: bytes, /) -> int | None: ...
def _open_memory(
    name: bytes,
    descriptor: int,
    device: Device,
    size: int,
    offset: int,
    shape: tuple[int, ...],
    strides: tuple[int, ...],
    dtype: np.dtype[Any],
    writeable: bool,
    /,
) -> Array: ...
def _open_event(
    source: Event | bytes, descriptor: int, device: Device, handle: EventHandle, /
) -> Event: ...
def _memory_set_limit(n: int | None, for_spills: bool, /) -> None: ...
def _tune_transfers(
    *,
    small_bytes: int = 0,
    chunk_bytes: int = 0,
    threads: int = 0,
    streams: int = 0,
    portable: bool = False,
) -> None: ...
