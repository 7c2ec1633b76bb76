// NumPy arrays as kernel arguments: copied in before the launch, and back after it.
#pragma once

#include "py/arguments/arguments.h"
#include "py/arguments/parameter.h"

// Checks the argument and notes it; nothing is copied until all arguments have passed.
int cw_host_arguments_add(cw_arguments *arguments, const cw_parameter *parameter,
                          PyArrayObject *host, CUdeviceptr *slot);
int cw_host_arguments_upload(cw_arguments *arguments);
CW_APART int cw_host_arguments_download(cw_arguments *arguments);
