// Checks a call's arguments and packs them, each by its kind.
#pragma once

#include "py/arguments/arguments.h"
#include "py/arguments/signature.h"

// Whether this succeeds or not, the arguments must be cleared.
int cw_arguments_pack(cw_arguments *arguments, const cw_signature *signature, cw_py_stream *stream,
                      PyObject *const *values, size_t count);
// Does what follows a successful launch.
int cw_arguments_finish(cw_arguments *arguments);
