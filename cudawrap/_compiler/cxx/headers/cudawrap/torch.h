// What device code uses of PyTorch's headers, other than PyTorch itself.
#pragma once
#define __cudawrap_without_torch

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <float.h>
