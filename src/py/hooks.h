// The core's ways back into Python, and the interpreter's exit.
#pragma once

#include "py/base/common.h"

int cw_py_install_hooks(void);
