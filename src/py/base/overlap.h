// Whether views have bytes in common, exactly: interleaved ones may have none.
#pragma once

#include "core/memory/view.h"
#include "py/base/common.h"

// Gives 1, 0 or -1. A view without an allocation is host memory, at the address `offset`.
int cw_py_views_share_bytes(const cw_view *a, const cw_view *b);
int cw_py_hosts_share_bytes(PyObject *a, PyObject *b);
