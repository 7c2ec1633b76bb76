"""Random structs arrive field by field. On the fake, the compiler's own offsets stand in for the
kernel that copies each field out."""

import dataclasses
import os
import random

import numpy as np
import pytest
from support.fake import Fake

import cudawrap as cw

NUMBERS = {
    "bool": "?",
    "signed char": "i1",
    "unsigned char": "u1",
    "short": "i2",
    "int": "i4",
    "unsigned": "u4",
    "long long": "i8",
    "size_t": "u8",
    "float": "f4",
    "double": "f8",
    "Small": "u1",
    "Large": "i8",
}
VECTORS = {"char3": "i1", "short2": "i2", "float3": "f4", "int4": "i4", "double2": "f8"}
HEADER = "enum class Small : unsigned char { A }; enum Large : long long { B = -1 };\n"
STRUCTS = 12


@dataclasses.dataclass
class Type:
    """`make(path)` gives a value, and the path and bytes of each leaf in it."""

    name: str
    make: object
    fields: tuple = ()
    suffix: str = ""


class Generator:
    def __init__(self, seed):
        self.random, self.source, self.structs = random.Random(seed), HEADER, []
        self.array = cw.zeros(64, np.float32)

    def number(self, path, dtype):
        dtype = np.dtype(dtype)
        if dtype.kind == "f":
            value = self.random.uniform(-1e6, 1e6)
        elif dtype.kind == "b":
            value = self.random.random() < 0.5
        else:
            value = self.random.randint(np.iinfo(dtype).min, np.iinfo(dtype).max)
        return value, [(path, np.array(value, dtype).tobytes())]

    def pointer(self, path):
        view = self.array[self.random.randrange(64) :]
        return view, [(path, np.uint64(view.ptr).tobytes())]

    @staticmethod
    def several(made):
        values, leaves = zip(*made, strict=True)
        return list(values), [leaf for each in leaves for leaf in each]

    def record(self, path, fields):
        values, leaves = self.several(type_.make(f"{path}.{name}") for name, type_ in fields)
        named = dict(zip(dict(fields), values, strict=True))
        shuffled = dict(self.random.sample(list(named.items()), len(named)))
        forms = shuffled, tuple(values), dataclasses.make_dataclass("Record", shuffled)(**named)
        return self.random.choice(forms), leaves

    def field(self, depth=0):
        choice = self.random.randrange(10)
        if choice == 0:
            return Type(self.random.choice(["float*", "const float*", "void*"]), self.pointer)
        if choice == 1:
            name, dtype = self.random.choice(list(VECTORS.items()))
            axes = "xyzw"[: int(name[-1])]
            return Type(name, lambda p: self.several(self.number(f"{p}.{a}", dtype) for a in axes))
        if choice == 2 and self.structs:
            return self.random.choice(self.structs[:5])
        if choice == 3 and depth < 2:
            inner, count = self.field(depth + 1), self.random.randint(1, 3)

            def make(path):
                return self.several(inner.make(f"{path}[{i}]") for i in range(count))

            return Type(inner.name, make, suffix=f"[{count}]{inner.suffix}")
        name, dtype = self.random.choice(list(NUMBERS.items()))
        return Type(name, lambda path: self.number(path, dtype))

    def add_struct(self):
        name = f"S{len(self.structs)}"
        own = [(f"{name}_{i}", self.field()) for i in range(self.random.randint(1, 6))]
        base = (
            self.random.choice(self.structs)
            if self.random.random() < 0.2 * bool(self.structs)
            else None
        )
        alignment = self.random.choice(["", "", "", "", "alignas(32)"])
        body = " ".join(f"{type_.name} {field}{type_.suffix};" for field, type_ in own)
        text = f"struct {alignment} {name} {f': {base.name}' if base else ''} {{ {body} }};\n"
        if not alignment and self.random.random() < 0.25:
            text = f"#pragma pack({self.random.choice([1, 2, 4])})\n{text}#pragma pack()\n"
        fields = (*(base.fields if base else ()), *own)
        self.structs.append(Type(name, lambda path: self.record(path, fields), fields))
        self.source += text

    def add_kernel(self, type_):
        """Gives a value for it, and the bytes of its leaves."""
        value, leaves = type_.make("")
        name = type_.name
        copies = "".join(f"put(out + {i}, s{path});" for i, (path, _) in enumerate(leaves))
        offsets = ", ".join(f"__INTADDR__(&(*({name}*)0){path})" for path, _ in leaves)
        self.source += f"__device__ size_t offsets_{name}[] = {{{offsets}, sizeof({name})}};\n"
        self.source += f"__global__ void copy_{name}({name} s, size_t* out) {{ {copies} }}\n"
        return value, [data for _, data in leaves]


# The first two have packed structs that are larger as parameters.
@pytest.mark.parametrize("seed", range(9, 9 + int(os.environ.get("CUDAWRAP_TEST_SEEDS", 3))))
def test_every_field_arrives(seed, on_fake):
    generator = Generator(seed)
    generator.source += (
        "template <class T> __device__ void put(size_t* out, T v) { *(T*)out = v; }\n"
    )
    for _ in range(STRUCTS):
        generator.add_struct()
    cases = [(type_.name, *generator.add_kernel(type_)) for type_ in generator.structs]
    module = cw.compile(generator.source)
    for name, value, expected in cases:
        out = cw.zeros(len(expected), np.uint64)
        kernel = module[f"copy_{name}"]
        kernel[1, 1](value, out)
        *offsets, size = module.get_global(f"offsets_{name}").get().tolist()
        taken = kernel.parameters[0].size
        # A struct that is aligned to 32 bytes does not begin the parameters.
        got = (
            Fake().last_launch.parameters[-8 - taken - -taken % 8 :]
            if on_fake
            else out.get().tobytes()
        )
        starts = offsets if on_fake else range(0, len(got), 8)
        seen = [
            got[start : start + len(data)] for start, data in zip(starts, expected, strict=True)
        ]
        assert seen == expected, f"{name} of {generator.source}"
        assert module.dtype(name).itemsize == size
