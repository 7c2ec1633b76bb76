"""Starts compile servers, talks to them, and ends them.

A server does one job at a time, so threads that compile at once each get their own.
"""

import atexit
import contextlib
import marshal
import os
import select
import signal
import socket
import sys
import threading
import time
from typing import Any, NamedTuple

from cudawrap import _core
from cudawrap._errors import CompileError

_MAX_IDLE = 4
_MAX_JOBS = 1000  # libnvvm leaks on some failures
_MAX_PRINTED = 1 << 16
_FAULTS = (
    signal.SIGSEGV,
    signal.SIGABRT,
    signal.SIGBUS,
    signal.SIGILL,
    signal.SIGFPE,
    signal.SIGTRAP,
)


class Deadline:
    """The time by which all the jobs of one call must be done."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self._end = time.monotonic() + seconds

    def remaining(self) -> float:
        """Seconds left; raises when there are none."""
        left = self._end - time.monotonic()
        if left <= 0:
            raise CompileError(
                f"the compiler did not finish within {self.seconds:g} s. Raise timeout= if the "
                "source is very large; libnvvm also hangs on a value defined in terms of itself."
            )
        return left


class Mode(NamedTuple):
    """The flags of a job that its library goes on heeding in later jobs of the same server."""

    library: str
    flags: frozenset[str]


class Crash(Exception):
    """The server died; the arguments say how, and what it printed."""


class JobFailed(Exception):
    """A job raised an exception in the server."""


def search_path() -> list[str]:
    """`sys.path`, made absolute."""
    try:
        return [os.path.abspath(entry) for entry in sys.path]
    except FileNotFoundError:  # the working folder is gone
        return [entry for entry in sys.path if os.path.isabs(entry)]


def _inheritable_files() -> list[int]:
    """The server must not hold the program's pipes open. It can't close them itself, since tools
    such as compute-sanitizer open files of their own in it before it runs."""
    numbers = []
    for number in map(int, os.listdir("/proc/self/fd")):
        with contextlib.suppress(OSError):  # closed since, as the listing's own is
            if number > 2 and os.get_inheritable(number):
                numbers.append(number)
    return numbers


def _cause_of_end(code: int, printed: bytes) -> Exception:
    """A kill is no `Crash`, which callers take for the compiler's verdict on their input."""
    if code < 0 and -code not in _FAULTS:
        return CompileError(
            f"the compiler's process was killed by signal {-code} ({signal.strsignal(-code)}). "
            "This says nothing about the source; the system may have run out of memory."
        )
    how = signal.strsignal(-code) if code < 0 else f"exit status {code}"
    return Crash(how, printed.decode(errors="replace").strip())


class _Server:
    def __init__(self) -> None:
        self.jobs = 0
        self.modes: set[Mode] = set()
        self._socket, their_socket = socket.socketpair()
        self._output, their_output = socket.socketpair()
        script = os.path.join(os.path.dirname(__file__), "server.py")
        with their_socket, their_output:
            # posix_spawn copies no address space, so it is safe while CUDA is in use. In a process
            # group of its own, the server does not get the terminal's Ctrl-C.
            self._pid = os.posix_spawn(
                sys.executable,
                [sys.executable, "-P", script, str(_core.__file__), *search_path()],
                os.environ,
                file_actions=[
                    (os.POSIX_SPAWN_DUP2, their_socket.fileno(), 0),
                    (os.POSIX_SPAWN_DUP2, their_output.fileno(), 1),
                    (os.POSIX_SPAWN_DUP2, 1, 2),
                    *((os.POSIX_SPAWN_CLOSE, number) for number in _inheritable_files()),
                ],
                setpgroup=0,  # conda's Pythons lack setsid here
            )
        self._socket.setblocking(False)
        self._output.setblocking(False)

    def suits(self, mode: Mode | None) -> bool:
        return not mode or all(own == mode for own in self.modes if own.library == mode.library)

    def has_died(self) -> bool:
        poll = select.poll()
        poll.register(self._socket, select.POLLIN)
        return bool(poll.poll(0))

    def exchange(self, request: bytes, deadline: Deadline) -> bytes:
        self.jobs += 1
        unsent = memoryview(len(request).to_bytes(8) + request)
        reply, printed = bytearray(), b""
        poll = select.poll()
        poll.register(self._output, select.POLLIN)
        while len(reply) < 8 + int.from_bytes(reply[:8]):
            poll.register(self._socket, select.POLLOUT if unsent else select.POLLIN)
            # Short waits: a Ctrl-C that lands on another thread does not interrupt poll.
            poll.poll(min(deadline.remaining(), 0.1) * 1000)
            with contextlib.suppress(BlockingIOError):
                printed = (printed + self._output.recv(1 << 20))[-_MAX_PRINTED:]
            try:
                if unsent:
                    unsent = unsent[self._socket.send(unsent, socket.MSG_NOSIGNAL) :]
                elif chunk := self._socket.recv(1 << 18):
                    reply += chunk
                else:
                    raise ConnectionError
            except BlockingIOError:
                continue
            except ConnectionError:
                with contextlib.suppress(BlockingIOError):
                    printed += self._output.recv(_MAX_PRINTED)
                raise _cause_of_end(self.end(), printed) from None
        return bytes(reply[8:])

    def disown(self) -> None:
        self._socket.close()
        self._output.close()

    def end(self) -> int:
        """Kills the process if it still runs, and gives its exit code, or minus its signal."""
        code = 0
        with _lock:
            if self not in _servers:
                return code
            _servers.remove(self)
            # A program that ignores SIGCHLD, or reaps every child, leaves nothing to wait for.
            with contextlib.suppress(ChildProcessError, ProcessLookupError):
                pid, status = os.waitpid(self._pid, os.WNOHANG)
                if not pid:
                    os.kill(self._pid, signal.SIGKILL)
                    status = os.waitpid(self._pid, 0)[1]
                code = os.waitstatus_to_exitcode(status)
            self.disown()
        return code


_lock = threading.RLock()
_servers: set[_Server] = set()
_idle: list[_Server] = []


def _take_server(mode: Mode | None = None) -> _Server:
    """One that is in the mode already comes first, and of those the last used."""
    with _lock:
        suitable = [server for server in reversed(_idle) if server.suits(mode)]
        for server in sorted(suitable, key=lambda server: mode not in server.modes):
            _idle.remove(server)
            if not server.has_died():
                return server
            server.end()
        server = _Server()
        _servers.add(server)
        return server


def start_early() -> None:
    """Lets the first server start up while the caller does something else."""
    with _lock, contextlib.suppress(OSError):  # the first job will report it
        if not _servers:
            _idle.append(_take_server())


def call(
    job: str,
    arguments: tuple[Any, ...],
    deadline: Deadline,
    folder: str = "/",
    mode: Mode | None = None,
) -> Any:
    """Runs one of the server's jobs in `folder`. Whatever interrupts the wait ends the server."""
    request = marshal.dumps((folder, job, arguments))
    server = _take_server(mode)
    if mode:
        server.modes.add(mode)
    try:
        succeeded, result = marshal.loads(server.exchange(request, deadline))
        if not succeeded:
            raise JobFailed(result)  # the next server will see newly installed libraries
    except BaseException:
        server.end()
        raise
    with _lock:
        if server.jobs < _MAX_JOBS:
            _idle.append(server)
        else:
            server.end()
        if len(_idle) > _MAX_IDLE:
            _idle.pop(0).end()
    return result


@atexit.register
def _end_idle_servers() -> None:
    with _lock:
        while _idle:
            _idle.pop().end()


def _disown_servers() -> None:
    for server in _servers:
        server.disown()
    _servers.clear()
    _idle.clear()
    _lock.release()


os.register_at_fork(
    before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_disown_servers
)
