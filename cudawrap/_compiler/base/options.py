"""The options of a compile: checked once, then spelled for each compiler."""

import operator
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from cudawrap import _core

OLDEST_ARCH = 75
IF_POSSIBLE = "if possible"  # the option `check`, when only CUDAWRAP_CHECK asks for it


class Arch(NamedTuple):
    number: int
    suffix: str = ""  # "a" for one chip's own features, "f" for a family's

    def __str__(self) -> str:
        return f"{self.number}{self.suffix}"

    @classmethod
    def parse(cls, arch: object) -> "Arch":
        match arch:
            case (major, minor) if re.fullmatch(r"\d+ \d", f"{major} {minor}"):
                text = f"{major}{minor}"
            case _:
                text = str(arch)
        if found := re.fullmatch(r"(?:sm_|compute_)?([1-9]\d\d?)([af]?)", text):
            return cls(int(found[1]), found[2])
        raise ValueError(f"arch must be like 90, 'sm_90', 'compute_90' or (9, 0), not {arch!r}")

    @classmethod
    def default(cls, without_gpu: int = OLDEST_ARCH) -> "Arch":
        if _core.is_available():
            return cls.parse(_core.current_device().compute_capability)
        return cls(without_gpu)


class Options(NamedTuple):
    opt: int = 3
    ftz: bool = False
    fma: bool = True
    fast_sqrt: bool = False
    fast_div: bool = False
    debug: bool = False
    lineinfo: bool = False
    lto: bool = False
    flags: tuple[str, ...] = ()
    timeout: float = 600.0
    cache: bool = True
    check: bool | str = False

    @classmethod
    def parse(cls, given: Mapping[str, Any], without: tuple[str, ...] = ()) -> "Options":
        known = [name for name in cls._fields if name not in without]
        for name in given:
            if name not in known:
                raise TypeError(
                    f"unknown option {name!r}; the options are arch, {', '.join(known)}"
                )
        return cls(**{name: _CHECKS.get(name, _switch)(name, given[name]) for name in given})

    def _float_flags(self, fma_flag: str, off: str, on: str) -> list[str]:
        """Only what differs from the default, since a flag that `flags` repeats is an error."""
        return _chosen(
            (self.ftz, f"-ftz={on}"),
            (not self.fma, f"{fma_flag}={off}"),
            (self.fast_sqrt, f"-prec-sqrt={off}"),
            (self.fast_div, f"-prec-div={off}"),
        )

    def for_nvvm(self, arch: Arch) -> list[str]:
        switches = _chosen(
            (self.opt != 3, f"-opt={self.opt}"),
            (self.debug, "-g"),
            (self.lineinfo and not self.debug, "-generate-line-info"),
            (self.lto, "-gen-lto"),
        )
        return [
            f"-arch=compute_{arch}",
            *self._float_flags("-fma", "0", "1"),
            *switches,
            *self.flags,
        ]

    def for_nvrtc(self, arch: Arch) -> list[str]:
        switches = _chosen(
            (self.debug, "-G"), (self.lineinfo and not self.debug, "-lineinfo"), (self.lto, "-dlto")
        )
        if not any("device-int128" in flag for flag in self.flags):
            switches.append("-device-int128")
        floats = self._float_flags("-fmad", "false", "true")
        return [f"-arch=compute_{arch}", *floats, *switches, *self.flags]

    def for_linker(self, arch: Arch) -> list[str]:
        switches = _chosen(
            (self.opt == 0, "-O0"),
            (self.opt in (1, 2), f"-Xptxas=-O{self.opt}"),  # nvJitLink itself has only 0 and 3
            (self.debug, "-g"),
            (self.lineinfo and not self.debug, "-lineinfo"),
            (not self.fma, "-Xptxas=-fmad=false"),
        )
        lto = ["-lto", *self._float_flags("-fma", "0", "1")] if self.lto else []
        return [f"-arch=sm_{arch}", *switches, *lto, *self.flags]


def _chosen(*flags: tuple[bool, str]) -> list[str]:
    return [flag for wanted, flag in flags if wanted]


def _switch(name: str, value: Any) -> bool:
    if value not in (True, False):
        raise TypeError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def _level(name: str, value: Any) -> int:
    if isinstance(value, bool | float) or value not in range(4):
        raise ValueError(f"{name} must be 0, 1, 2 or 3, not {value!r}")
    return operator.index(value)


def _flags(name: str, value: Any) -> tuple[str, ...]:
    if not isinstance(value, list | tuple) or not all(isinstance(flag, str) for flag in value):
        raise TypeError(f"{name} must be a list of strings, such as ['-DN=4'], not {value!r}")
    if any("\0" in flag for flag in value):
        raise ValueError(f"{name} must not hold a NUL character")
    return tuple(map(str, value))


def _seconds(name: str, value: Any) -> float:
    if value is None:
        return float("inf")
    if not isinstance(value, int | float) or not value > 0:
        raise ValueError(f"{name} must be a positive number of seconds or None, not {value!r}")
    return float(value)


_CHECKS: dict[str, Any] = {"opt": _level, "flags": _flags, "timeout": _seconds}
