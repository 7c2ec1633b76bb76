"""tools/check_layers.py finds what it is for."""

import runpy

import pytest
from support import ROOT

find_faults = runpy.run_path(str(ROOT / "tools/check_layers.py"))["find_faults"]
A, B = '#include "core/order/a.h"\n', '#include "core/order/b.h"\n'


@pytest.mark.parametrize(
    ("files", "fault"),
    [
        ({"core/base/c.c": A}, "of a later layer"),
        ({"core/order/a.h": B, "core/order/b.h": A}, "a ring"),
        ({"core/order/a.c": A + B, "core/order/b.c": A + B}, "a ring"),
        ({"core/order/a.h": "int cw_f(void);", "core/order/b.c": "int cw_f(void) {}"}, "has cw_f"),
        ({"core/new/a.c": ""}, "in no layer"),
    ],
)
def test_a_fault_is_found(tmp_path, files, fault):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert fault in "\n".join(find_faults(tmp_path))
