"""The exceptions that cudawrap raises; a caller's mistakes get Python's built-in ones."""


class Error(Exception):
    """Base of every cudawrap exception."""

    __module__ = "cudawrap"


class DriverError(Error):
    """The CUDA driver refused a call.

    Attributes:
        function: The driver's function.
        code: The `CUresult` that it returned.
        name: What cuda.h calls that.
    """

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
    """Source could not be compiled.

    Attributes:
        log: All that the compilers said.
    """

    __module__ = "cudawrap"

    def __init__(self, message: str, log: str = "") -> None:
        super().__init__(message)
        self.log = log


class KernelError(Error):
    """A kernel compiled with `check=True` went wrong, and CUDA carries on.

    Attributes:
        kind: "index", "alignment", "readonly", "assert" or "trap".
        kernel: The kernel's name.
        block: The block of one thread that it happened to.
        thread: That thread, within its block.
        count: The number of bad accesses, or of threads that failed.
        file: The source's name, or None if it is not known.
        line: The line there, or None.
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
    """A checked kernel went outside an array.

    Attributes:
        parameter: The name of the array's parameter, or None.
        index: The element that it tried to reach, counted from the array's first; or None.
    """

    __module__ = "cudawrap"

    parameter: str | None = None
    index: int | None = None
