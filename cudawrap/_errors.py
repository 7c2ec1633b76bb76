"""The exceptions that cudawrap raises; a caller's mistakes get Python's built-in ones."""


class Error(Exception):
    """Base of every cudawrap exception."""

    __module__ = "cudawrap"


class DriverError(Error):
    """The CUDA driver refused a call: `function` returned `code`, which cuda.h calls `name`."""

    __module__ = "cudawrap"

    def __init__(self, message: str, code: int = 0, name: str = "", function: str = "") -> None:
        super().__init__(message)
        self.code = code
        self.name = name
        self.function = function


class OutOfMemoryError(DriverError, MemoryError):
    """The device has no room for an allocation, and none could be made."""

    __module__ = "cudawrap"


class NoDeviceError(DriverError):
    """There is no usable driver, or the driver sees no GPU."""

    __module__ = "cudawrap"


class CompileError(Error):
    """Source could not be compiled; `log` is all that the compilers said."""

    __module__ = "cudawrap"

    def __init__(self, message: str, log: str = "") -> None:
        super().__init__(message)
        self.log = log


class KernelError(Error):
    """A kernel compiled with `check=True` went wrong, and CUDA carries on.

    `kind` is "index", "alignment", "readonly", "assert" or "trap". `block` and `thread` are one
    that it happened to, and `count` is the number of bad accesses, or of threads that failed.
    """

    __module__ = "cudawrap"

    def __init__(
        self,
        message: str,
        kind: str = "",
        kernel: str = "",
        block: tuple[int, int, int] = (0, 0, 0),
        thread: tuple[int, int, int] = (0, 0, 0),
        count: int = 0,
        file: str | None = None,
        line: int | None = None,
    ) -> None:
        super().__init__(message)
        self.kind = kind
        self.kernel = kernel
        self.block = block
        self.thread = thread
        self.count = count
        self.file = file
        self.line = line


class KernelIndexError(KernelError, IndexError):
    """A checked kernel went outside an array: `index` counts elements from `parameter`'s first."""

    __module__ = "cudawrap"

    parameter: str | None = None
    index: int | None = None
