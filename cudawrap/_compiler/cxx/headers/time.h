#pragma once

#ifndef CLOCKS_PER_SEC
#define CLOCKS_PER_SEC 1000000L
#endif

typedef long long time_t; // as libcu++ has it

namespace std {
using ::clock;
using ::clock_t;
using ::time_t;
} // namespace std
