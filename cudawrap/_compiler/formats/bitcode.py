"""Reads the names and types of a bitcode module's functions, and its atomics' orderings."""

from collections.abc import Iterator

from cudawrap._compiler.formats.ir_text import Function, Prototype

_BLOCKINFO, _MODULE, _BODY, _SYMBOLS, _TYPES, _STRINGS = 0, 8, 12, 14, 17, 23
_LITERAL, _FIXED, _VBR, _ARRAY, _CHAR6, _BLOB = range(6)
_ALPHABET = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._"
_SCALARS = {2: "void", 3: "float", 4: "double", 10: "half", 14: "fp128", 23: "bfloat"}
_ORDERINGS = {2: "monotonic", 3: "acquire", 4: "release", 5: "acq_rel", 6: "seq_cst"}
# The records of cmpxchg and of atomicrmw, old and new: how many values with a type come first,
# and the positions of the orderings after those.
_ATOMICS = {46: (2, (2, 4)), 38: (1, (3,)), 59: (2, (2,))}

_Abbreviation = list[tuple[int, int]]


class _Bitstream:
    def __init__(self, data: bytes, *blocks: int) -> None:
        """Other blocks than these are skipped."""
        if data[:2] != b"BC":  # a wrapper, which gives the offset and size of the stream
            start, size = (int.from_bytes(data[at : at + 4], "little") for at in (8, 12))
            data = data[start : start + size]
        self._data, self._blocks = data, (_BLOCKINFO, _MODULE, *blocks)
        self._position = 32  # past the magic number
        self._shared: dict[int, list[_Abbreviation]] = {}

    def _fixed(self, width: int) -> int:
        start, shift = divmod(self._position, 8)
        self._position += width
        if width > 64 or self._position > 8 * len(self._data):
            raise ValueError("the bitcode is cut short")
        return int.from_bytes(self._data[start : start + 9], "little") >> shift & ~(-1 << width)

    def _vbr(self, width: int) -> int:
        value, more = 0, 1 << width - 1
        for shift in range(0, 65, width - 1):
            chunk = self._fixed(width)
            value |= chunk % more << shift
            if chunk < more:
                break
        return value

    def _count(self) -> range:
        return range(min(self._vbr(6), 8 * len(self._data)))

    def _align(self) -> None:
        self._position += -self._position % 32

    def _scalar(self, encoding: int, value: int) -> int:
        if encoding == _CHAR6:
            return _ALPHABET[self._fixed(6)]
        if encoding == _LITERAL or not value:
            return value
        return self._fixed(value) if encoding == _FIXED else self._vbr(value)

    def _operand(self) -> tuple[int, int]:
        if self._fixed(1):
            return _LITERAL, self._vbr(8)
        encoding = self._fixed(3)
        return encoding, self._vbr(5) if encoding in (_FIXED, _VBR) else 0

    def _abbreviated(self, abbreviation: _Abbreviation) -> list[int]:
        fields: list[int] = []
        for encoding, value in abbreviation:
            if encoding == _ARRAY:
                return fields + [self._scalar(*abbreviation[-1]) for _ in self._count()]
            if encoding == _BLOB:
                size = self._vbr(6)
                self._align()
                fields += self._data[self._position // 8 :][:size]
                self._position += 8 * size
                self._align()
            else:
                fields.append(self._scalar(encoding, value))
        return fields

    def records(self, block: int = -1, width: int = 2) -> Iterator[tuple[int, list[int]]]:
        """(block, [code, *operands]) for each record of the blocks that matter here."""
        abbreviations = defined = list(self._shared.get(block, ()))
        while self._position + 32 <= 8 * len(self._data) or block != -1:
            kind = self._fixed(width)
            if kind == 0:
                self._align()
                return
            if kind == 1:
                inner, inner_width = self._vbr(8), self._vbr(4)
                self._align()
                words = self._fixed(32)
                if inner in self._blocks:
                    yield from self.records(inner, inner_width)
                else:
                    self._position += 32 * words
            elif kind == 2:
                defined.append([self._operand() for _ in range(self._vbr(5))])
            elif kind == 3:
                record = [self._vbr(6), *(self._vbr(6) for _ in self._count())]
                if block == _BLOCKINFO and record[0] == 1:
                    defined = self._shared.setdefault(record[1], [])
                yield block, record
            else:
                yield block, self._abbreviated(abbreviations[kind - 4])


def _type(record: list[int], types: list[str | Prototype]) -> str | Prototype:
    def named(index: int) -> str:
        return str(types[index])[:10_000] if index < len(types) else "?"

    match record:
        case [7, width]:
            return f"i{width}"
        case [8, _, space] | [25, space]:
            return f"ptr addrspace({space})" if space else "ptr"
        case [11, count, item]:
            return f"[{count} x {named(item)}]"
        case [12, count, item, *_]:
            return f"<{count} x {named(item)}>"
        case [18 | 20, _, *fields]:
            return "{" + ", ".join(map(named, fields)) + "}"
        case [21, variadic, result, *parameters]:
            return Prototype(named(result), (*map(named, parameters), *["..."][:variadic]))
    return _SCALARS.get(record[0], "?")


def functions(data: bytes) -> dict[str, Function]:
    """Raises ValueError, LookupError or RecursionError if the bitcode is damaged."""
    types: list[str | Prototype] = []
    values: list[list[int]] = []  # the records of variables, functions and aliases, by number
    names: dict[int, bytes] = {}  # before LLVM 5; later, each record points into the strings
    strings = None
    for block, record in _Bitstream(data, _SYMBOLS, _TYPES, _STRINGS).records():
        if block == _TYPES and record[0] not in (1, 19):  # a count, and a struct's name
            types.append(_type(record, types))
        elif block == _MODULE and record[0] in (7, 8, 9, 14):
            values.append(record)
        elif block == _SYMBOLS:
            names[record[1]] = bytes(record[3 if record[0] == 3 else 2 :])
        elif block == _STRINGS:
            strings = bytes(record[1:])
    found = {}
    for number, (code, *fields) in enumerate(values):
        if strings is not None:
            start, size, *fields = fields
            names[number] = strings[start : start + size]
        if code == 8 and isinstance(prototype := types[fields[0]], Prototype):
            name = names.get(number, b"").decode(errors="replace")
            found[name] = Function(name, not fields[2], prototype)
    return found


def orderings(data: bytes) -> set[str]:
    """Those of all the `cmpxchg` and `atomicrmw` instructions. Raises as `functions` does."""
    found: set[str] = set()
    for block, (code, *fields) in _Bitstream(data, _BODY).records():
        if block == _BODY and code in _ATOMICS:
            values, positions = _ATOMICS[code]
            for _ in range(values):  # only a value that is defined later comes with its type
                fields = fields[1 if 0 < fields[0] < 1 << 31 else 2 :]
            found.update(_ORDERINGS[fields[position]] for position in positions)
    return found
