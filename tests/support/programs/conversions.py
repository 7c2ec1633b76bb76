"""Conversions on the device and in transfers."""

import numpy as np

from support.programs import VALUES, check, program
from support.tuning import tuned


@program
def conversions(kernels, source):
    a = source[:64].copy()
    a.view(np.float32)[...] = a
    with tuned(small_bytes=1, threads=1):
        check(a.view(np.float32).get(dtype=np.int16), VALUES[:64])
