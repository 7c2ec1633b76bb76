// The real one, for its types and constants. NVRTC refuses even to declare a host function, so
// the result type that they all share carries an annotation while they are read.
#ifndef __CUDAWRAP_CUDA_H
#define __CUDAWRAP_CUDA_H

#include "stdint.h"
#include "stdlib.h"

// CUDAAPI is defined, as nothing, between the types and the functions.
#define __CUDAWRAP_WHILE_CUDAAPI
#define __CUDAWRAP_WHILE_ __device__
#define __CUDAWRAP_PASTE(word) __CUDAWRAP_WHILE_##word
#define __CUDAWRAP_EXPAND(word) __CUDAWRAP_PASTE(word)
#define CUresult CUresult __CUDAWRAP_EXPAND(CUDAAPI)
// A parameter can't carry it.
#define cuGetErrorName(...) cuGetErrorName()
#define cuGetErrorString(...) cuGetErrorString()

#pragma nv_diagnostic push
#pragma nv_diag_suppress 1835 // where it lands on a callback's type
#include_next <cuda.h>
#pragma nv_diagnostic pop

#undef cuGetErrorString
#undef cuGetErrorName
#undef CUresult

#endif
