"""Runs each variant once, to see whether it writes what the reference writes."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cudawrap._measure.call import Call
from cudawrap._measure.compare import Tolerance, difference, is_inexact

_Values = dict[int, NDArray[Any]]  # by the arrays' positions in a call


def _download(call: Call, positions: Iterable[int]) -> _Values:
    return {position: call.arrays[position].get(stream=call.stream) for position in positions}


def _halved(values: NDArray[Any]) -> NDArray[Any]:
    """Other values that are unlikely to derail a kernel: they keep their sign, order and range."""
    halved = values.copy()
    for name in values.dtype.names or ():
        halved[name] = _halved(values[name])
    if is_inexact(values.dtype):
        with np.errstate(all="ignore"):  # unwritten memory may hold any bits
            halved[...] = values * 0.5
    elif values.dtype.kind in "iub":
        halved[...] = values // 2
    return halved


class Reference:
    """`restore` queues what undoes a run of the call."""

    def __init__(self, call: Call, restore: Callable[[], None], tolerance: Tolerance) -> None:
        self._tolerance = tolerance
        self._layouts = [(array.shape, array.dtype) for array in call.arrays]
        self._starts: _Values = {}  # what arrays hold before a check, in place of their own values
        before = _download(call, call.written)
        self._expected = self._run(call, restore, before)
        if not any(difference(self._expected[i], before[i], tolerance) for i in before):
            self._spoil_outputs(call, restore, before)

    def _start(self, call: Call) -> None:
        for position in self._starts.keys() & call.written.keys():
            call.written[position].set(self._starts[position], stream=call.stream)
        call.run()

    def _run(self, call: Call, restore: Callable[[], None], positions: Iterable[int]) -> _Values:
        self._start(call)
        values = _download(call, positions)
        restore()
        return values

    def _spoil_outputs(self, call: Call, restore: Callable[[], None], before: _Values) -> None:
        """The outputs hold the answer already, so a variant that did nothing would pass.

        They are the arrays that the reference mends if they are spoiled. Integers may be indices,
        so they are tried only if no floats are outputs.
        """
        found: _Values = {}
        for inexact in (True, False):
            for position, values in before.items():
                if is_inexact(values.dtype) != inexact:
                    continue
                self._starts = {position: (start := _halved(values))}
                got = self._run(call, restore, [position])[position]
                if ((got != start) & (got == self._expected[position])).any():
                    found[position] = start
            if found:
                break
        self._starts = found
        self._expected = self._run(call, restore, before)

    def objection(self, call: Call, restore: Callable[[], None]) -> str | None:
        """What is wrong with another variant's output; None if nothing is."""
        if [(array.shape, array.dtype) for array in call.arrays] != self._layouts:
            return (
                "its reads= or writes= are not like the reference's, so outputs can't be compared"
            )
        unchanged = _download(call, call.written.keys() - self._expected.keys())
        self._start(call)
        objection = self._first_difference(call, self._expected | unchanged)
        restore()
        return objection

    def _first_difference(self, call: Call, expected: _Values) -> str | None:
        for position, wanted in expected.items():
            got = call.arrays[position].get(stream=call.stream)
            if found := difference(got, wanted, self._tolerance):
                return (
                    f"its output differs from the reference's: {call.array_names[position]}{found}"
                )
        return None
