"""What the tests of spans, structs and tables share."""

import functools

import numpy as np

import cudawrap as cw
from support import KERNELS
from support.fake import Fake

# These take seconds to compile. Sources that begin alike share a precompiled header.
INCLUDES = "".join(f"#include <cuda/std/{name}>\n" for name in ("complex", "mdspan", "span"))


@functools.cache
def compound_kernels():
    """The module of arguments.cu."""
    return cw.compile(INCLUDES + KERNELS.with_name("arguments.cu").read_text())


def launcher(name, stream=None):
    return compound_kernels()[name][1, 1, stream]


def numbers(*shape):
    return np.arange(np.prod(shape), dtype=np.int32).reshape(shape)


def job(data, out, offset=0):
    return {"input": {"data": data, "offset": offset}, "out": out}


class Receivers:
    """Kernels with one parameter of each C++ type, which tell the bytes that they get."""

    def __init__(self, types, on_fake, before=""):
        self.types, self.on_fake = list(types), on_fake
        kernels = (
            f"using T{i} = {type_};\n"
            f"__global__ void k{i}(T{i} v, void* out) {{ memcpy(out, &v, sizeof v); }}\n"
            for i, type_ in enumerate(self.types)
        )
        self.source = f"{before}\n{''.join(kernels)}"
        self.module = cw.compile(self.source)

    def kernel(self, type_):
        return self.module[f"k{self.types.index(type_)}"]

    def __call__(self, type_, value):
        kernel = self.kernel(type_)
        size = kernel.parameters[0].size
        out = cw.zeros(size, np.uint8)
        kernel[1, 1](value, out)
        # The fake runs only kernels that have twins.
        return (Fake().last_launch.parameters if self.on_fake else out.get().tobytes())[:size]
