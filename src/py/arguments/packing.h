// Checks a call's arguments and packs them, each by its kind.
#pragma once

#include "py/arguments/arguments.h"

// `declared` is what reads= and writes= gave, or NULL. Whether this succeeds or not, the arguments
// must be cleared. For a graph they are never plain.
int cw_arguments_pack(cw_arguments *arguments, cw_signature *signature, cw_py_stream *stream,
                      PyObject *const *values, size_t count, PyObject *declared, bool for_graph);
// The same, and appends (Array, whether it may be written, name) to `listed` for each operand.
int cw_arguments_pack_listing(cw_arguments *arguments, cw_signature *signature,
                              cw_py_stream *stream, PyObject *const *values, size_t count,
                              PyObject *declared, PyObject *listed);
// Does what follows a successful launch.
int cw_arguments_finish(cw_arguments *arguments);
