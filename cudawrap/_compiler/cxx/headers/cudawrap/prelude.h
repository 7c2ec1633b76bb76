// What nvcc includes unasked, and the integer types.
#pragma once

#include "../assert.h"
#include "../ctype.h"
#include "../limits.h"
#include "../math.h"
#include "../stdarg.h"
#include "../stddef.h"
#include "../stdint.h"
#include "../stdio.h"
#include "../stdlib.h"
#include "../string.h"
#include "../time.h"

// The user's conditions are rewritten to ask for these.
#define __cudawrap__NVCC__ 1
#define __cudawrap__GNUC__ 12
#define __cudawrap__linux__ 1
#define __cudawrap__linux 1
#define __cudawrap__unix__ 1
#define __cudawrap__x86_64__ 1
#define __cudawrap__x86_64 1
#define __cudawrap__amd64__ 1
#define __cudawrap_LP64 1

#ifndef __BYTE_ORDER__
#define __ORDER_LITTLE_ENDIAN__ 1234
#define __ORDER_BIG_ENDIAN__ 4321
#define __BYTE_ORDER__ __ORDER_LITTLE_ENDIAN__
#endif
#define __LITTLE_ENDIAN 1234
#define __BIG_ENDIAN 4321
#define __BYTE_ORDER __LITTLE_ENDIAN
#define LITTLE_ENDIAN __LITTLE_ENDIAN
#define BIG_ENDIAN __BIG_ENDIAN
#define BYTE_ORDER __BYTE_ORDER
