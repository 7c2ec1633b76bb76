"""The types of IR text, laid out by the rules of NVVM's one data layout."""

import re

from cudawrap._compiler.base.brackets import split_group
from cudawrap._compiler.formats.ir_text import NAME, split_type
from cudawrap._compiler.interface.parameters import SCALARS
from cudawrap._compiler.layouts.model import (
    Field,
    Opaque,
    Struct,
    Type,
    array_of,
    pointer_to,
    scalar,
)

_MAX_DEPTH = 64
_NOT_CODE = re.compile(r'("[^"]*")|;[^\n]*')
_POINTER = re.compile(r"(.*?)\s*(?:addrspace\s*\(\s*\d+\s*\)\s*)?\*|ptr\b.*", re.S)
_ROW = re.compile(r"([\[<])\s*(\d+)\s*x\s*(.*?)\s*[\]>]", re.S)


def _plain(name: str) -> str:
    return name.strip('"')


def _padded(size: int, alignment: int) -> int:
    return size + -size % alignment


class IrTypes:
    def __init__(self, text: str) -> None:
        self._text = text = _NOT_CODE.sub(r"\1", text)
        self._starts = {
            _plain(found[1]): found.end()
            for found in re.finditer(rf"^[ \t]*%({NAME})\s*=\s*type\s+", text, re.M)
        }
        self._read: dict[tuple[str, bool], Type] = {}

    def _type_at(self, start: int) -> str:
        if self._text[start] in "{[<":
            end = split_group(self._text, start)[1]
            return split_type(self._text[start : end + 100])[0]
        return split_type(self._text[start : start + 2000])[0]

    def named(self, name: str) -> Type | None:
        """clang writes `%struct.Particle`."""
        name = name.removeprefix("%")
        known = [each for each in (name, f"struct.{name}", f"class.{name}") if each in self._starts]
        return self.read(f"%{known[0]}", True) if known else None

    def variable(self, symbol: str) -> Type | None:
        header = (
            rf'^[ \t]*@"?{re.escape(symbol)}"?\s*=(?!\s*external )[^\n]*?\b(global|constant)\s+'
        )
        found = re.search(header, self._text, re.M)
        return self.read(self._type_at(found.end()), True) if found else None

    def defines(self, symbol: str) -> bool:
        return bool(
            re.search(rf'^[ \t]*define\s[^@]*@"?{re.escape(symbol)}"?\s*\(', self._text, re.M)
        )

    def read(self, text: str, is_stored: bool, depth: int = 0) -> Type:
        """A type `is_stored` if it lies in an array or a variable, where pointers are numbers."""
        if depth > _MAX_DEPTH:
            return Opaque(text, 0, 1, "it is nested too deeply")
        if (text, is_stored) not in self._read:
            self._read[text, is_stored] = self._parse(text, is_stored, depth + 1)
        return self._read[text, is_stored]

    def _parse(self, text: str, is_stored: bool, depth: int) -> Type:
        if text in SCALARS:
            return scalar(text, SCALARS[text])
        if pointer := _POINTER.fullmatch(text):
            name = pointer[1] or "void"
            if is_stored or name in ("void", "i8"):
                return pointer_to(None, False, name)
            target = self.read(name, not _POINTER.fullmatch(name), depth)
            return pointer_to(target if target.size else None, False, name)
        body = text
        if text[:1] == "%" and _plain(text[1:]) in self._starts:
            body = self._type_at(self._starts[_plain(text[1:])])
        if text[:1] == "%" and _plain(text[1:]).startswith("union."):
            layout = self.read(body, True, depth)
            return Opaque(text, layout.size, layout.alignment, "it is a union")
        if re.match(r"<?\s*\{", body):
            return self._struct(text, body, is_stored, depth)
        if not (row := _ROW.fullmatch(body)):
            return Opaque(text, 0, 1, f"cudawrap does not know the layout of {body}")
        element, count = self.read(row[3], is_stored, depth), int(row[2])
        if not element.size or (row[1] == "<" and row[3] == "i1"):
            return Opaque(text, 0, 1, f"cudawrap does not know the layout of {body}")
        if row[1] == "[":
            return array_of(element, count)
        size = 1 << (count * element.size - 1).bit_length()
        fields = tuple(Field(f"f{i}", i * element.size, element) for i in range(count))
        return Struct(text, size, size, fields, is_vector=True, has_names=False)

    def _struct(self, name: str, body: str, is_stored: bool, depth: int) -> Type:
        fields: list[Field] = []
        size, widest = 0, 1
        for item in split_group(body, body.index("{"))[0]:
            type_ = self.read(item, is_stored, depth)
            if isinstance(type_, Opaque) and not type_.size:
                return Opaque(name, 0, 1, type_.why)
            alignment = 1 if body[0] == "<" else type_.alignment
            fields.append(Field(f"f{len(fields)}", _padded(size, alignment), type_))
            size, widest = fields[-1].offset + type_.size, max(widest, alignment)
        return Struct(name, _padded(size, widest), widest, tuple(fields), has_names=False)
