// The binary interface of DLPack 1.x.
#pragma once

#include <stdint.h>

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
