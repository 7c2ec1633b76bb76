#pragma once

#ifndef offsetof
#define offsetof(type, member) ((size_t)__INTADDR__(&((type *)0)->member))
#endif

typedef decltype(nullptr) nullptr_t;

namespace std {
using ::nullptr_t;
using ::ptrdiff_t;
using ::size_t;
} // namespace std
