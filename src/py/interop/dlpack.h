// DLPack 1.x: its binary interface, and exchange through it.
#pragma once

#include "py/array/array.h"
#include "py/device/stream.h"

#define CW_DLPACK_MAJOR 1
#define CW_DLPACK_MINOR 1
#define CW_DLPACK_LEGACY "dltensor"
#define CW_DLPACK_VERSIONED "dltensor_versioned"

enum {
    CW_DL_CPU = 1,
    CW_DL_CUDA = 2,
    CW_DL_CUDA_HOST = 3,
    CW_DL_CUDA_MANAGED = 13,
};

enum {
    CW_DL_READ_ONLY = 1,
    CW_DL_IS_COPIED = 2,
};

typedef struct {
    int32_t type, id;
} cw_dl_device;

typedef struct {
    uint8_t code, bits;
    uint16_t lanes;
} cw_dl_type;

typedef struct {
    void *data;
    cw_dl_device device;
    int32_t ndim;
    cw_dl_type dtype;
    int64_t *shape, *strides; // in elements
    uint64_t byte_offset;
} cw_dl_tensor;

typedef struct cw_dl_legacy {
    cw_dl_tensor tensor;
    void *manager;
    void (*deleter)(struct cw_dl_legacy *self);
} cw_dl_legacy;

typedef struct cw_dl_versioned {
    uint32_t major, minor;
    void *manager;
    void (*deleter)(struct cw_dl_versioned *self);
    uint64_t flags;
    cw_dl_tensor tensor;
} cw_dl_versioned;

// Both raise BufferError where the other side has no such type.
int cw_dl_type_from_dtype(PyArray_Descr *dtype, cw_dl_type *type);
PyArray_Descr *cw_dl_type_to_dtype(cw_dl_type type);

PyObject *cw_py_array_dlpack(cw_py_array *self, PyObject *args, PyObject *kwargs);
PyObject *cw_py_array_dlpack_device(cw_py_array *self, PyObject *ignored);

// Calls __dlpack_device__.
int cw_py_dlpack_locate(PyObject *exporter, cw_dl_device *device);
// Calls __dlpack__, which makes the stream wait for the producer. The stream may be NULL.
PyObject *cw_py_dlpack_request(PyObject *exporter, const cw_stream *stream);
// `announced` is the device type that the exporter gave beforehand, or 0.
cw_py_array *cw_py_dlpack_consume(PyObject *capsule, int announced, bool may_write,
                                  cw_context *here);
