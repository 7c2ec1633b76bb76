// What device code uses of cuFFT's headers.
#pragma once
#define __cudawrap_without_fft

#include <cuComplex.h>

#define CUFFT_FORWARD -1
#define CUFFT_INVERSE 1

typedef float cufftReal;
typedef double cufftDoubleReal;
typedef cuComplex cufftComplex;
typedef cuDoubleComplex cufftDoubleComplex;
typedef int cufftHandle;
