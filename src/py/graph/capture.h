// capture(): the recorder of the streams that its block covers.
#pragma once

#include "py/base/common.h"

extern PyTypeObject cw_py_capture_type;
