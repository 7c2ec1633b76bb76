"""Writes PTX instructions, with registers that the function's own can't clash with."""

_PREFIXES = {1: "%__cw_p", 8: "%__cw_c", 16: "%__cw_h", 32: "%__cw_r", 64: "%__cw_d"}

Argument = str | int


class Emitter:
    """Instructions gather until they are taken. Two emitters of a function share their names."""

    def __init__(self, sibling: "Emitter | None" = None) -> None:
        self._counts: dict[int, int] = sibling._counts if sibling else {}
        self._lines: list[str] = []

    def _next(self, kind: int) -> int:
        self._counts[kind] = self._counts.get(kind, 0) + 1
        return self._counts[kind] - 1

    def register(self, bits: int) -> str:
        return f"{_PREFIXES[bits]}{self._next(bits)}"

    def label(self) -> str:
        return f"$__cw_{self._next(0)}"

    def do(self, instruction: str, *operands: Argument) -> None:
        self._lines.append(f"{instruction} {', '.join(map(str, operands))};\n")

    def value(self, bits: int, instruction: str, *operands: Argument) -> str:
        """Puts the result in a new register."""
        result = self.register(bits)
        self.do(instruction, result, *operands)
        return result

    def compare(self, comparison: str, type_: str, a: Argument, b: Argument, also: str = "") -> str:
        """Whether the comparison holds, and the predicate `also` if there is one."""
        if also:
            return self.value(1, f"setp.{comparison}.and.{type_}", a, b, also)
        return self.value(1, f"setp.{comparison}.{type_}", a, b)

    def write(self, text: str) -> None:
        self._lines.append(text + "\n")

    def take(self) -> str:
        text = "".join(self._lines)
        self._lines.clear()
        return text

    def declarations(self) -> str:
        return "".join(
            f".reg .{'pred' if bits == 1 else f'b{bits}'} {_PREFIXES[bits]}<{count}>;\n"
            for bits, count in self._counts.items()
            if bits
        )


def negated(predicate: str) -> str:
    return predicate[1:] if predicate[0] == "!" else f"!{predicate}"
