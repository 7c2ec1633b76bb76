// A call's arguments, checked and packed for the driver.
#pragma once

#include "core/launch/launch_params.h"
#include "py/array/array.h"
#include "py/device/stream.h"

typedef struct {
    cw_py_stream *stream; // borrowed
    cw_launch launch;     // pack fills in the parameters, accesses and relocations
    // Each of these lists is NULL until it is needed.
    PyObject *kept;        // objects made for the call
    PyObject *host_arrays; // NumPy arguments, and then the copies to make after the launch
    PyObject *producers;   // pairs of an imported array and the stream that its library works on

    void *heap;
    _Alignas(16) char room[2304];
} cw_arguments;

void cw_arguments_clear(cw_arguments *arguments);

// Passes the array's first element in `slot`, and makes the array an operand.
void cw_arguments_add_array(cw_arguments *arguments, const cw_py_array *array, bool writes,
                            CUdeviceptr *slot);
