"""A function that the driver lacks disables only the feature that needs it."""

import pytest

MAIN_JOB = """
import numpy as np
import cudawrap as cw
from support import compile_kernels

def main_job():
    a = cw.to_device(np.arange(1 << 16, dtype=np.int32))
    compile_kernels()["add"][1, 8, cw.Stream()](a, 1, 8)
    assert a[7] == 8 and a.get()[-1] == a.size - 1

main_job()
try:
    {feature}
except cw.DriverError as error:
    print(error)
main_job()
"""


@pytest.mark.parametrize(
    ("missing", "feature", "named", "version"),
    [
        ("cuGraph", "cw.Graph()", "graphs", "10.0"),
        ("cuGraphGetEdges", "cw.Graph().edges", "graphs", "12.3"),
        ("cuTexObject", "cw.Texture(cw.zeros(4, 'f4'))", "textures", "5.0"),
        ("cuMemPrefetch", "cw.zeros(4, memory='managed').prefetch()", "prefetches", "12.2"),
        ("cuCtxCreate", "cw.Context(0)", "contexts", "3.2"),
    ],
)
def test_the_error_names_the_feature_and_the_version(run_on_fake, missing, feature, named, version):
    script = MAIN_JOB.format(feature=feature)
    message = run_on_fake(script, env={"FAKE_CUDA_MISSING": missing}).stdout
    assert named in message
    assert f"from CUDA {version}," in message


def test_small_downloads_do_without_the_flag(run_on_fake):
    script = MAIN_JOB.format(feature="pass")
    assert run_on_fake(script, env={"FAKE_CUDA_MISSING": "cuStreamWriteValue32"}).stdout == ""


def test_a_missing_function_that_all_work_needs_is_named(run_on_fake):
    script = "import cudawrap as cw; cw.init()"
    result = run_on_fake(script, env={"FAKE_CUDA_MISSING": "cuEventRecord"}, check=False)
    assert "NoDeviceError" in result.stderr
    assert "has no cuEventRecord" in result.stderr
