// What device code uses of the headers of cuBLAS, cuSPARSE, cuSOLVER and cuDNN.
#pragma once
#define __cudawrap_without_blas

#include <cuComplex.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <library_types.h>

// They may be fields of a struct that a kernel takes.
typedef struct cublasContext *cublasHandle_t;
typedef struct cublasLtContext *cublasLtHandle_t;
typedef struct cusparseContext *cusparseHandle_t;
typedef struct cusolverDnContext *cusolverDnHandle_t;
typedef struct cudnnContext *cudnnHandle_t;
