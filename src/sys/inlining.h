// The driver pushes cudawrap's code out of the CPU's caches at each call, so on the way to a launch
// or a small copy every instruction counts.
#pragma once

// Inlines all that the function calls, but for what is marked as below.
#define CW_FLAT __attribute__((flatten))
// For what those paths seldom need.
#define CW_APART __attribute__((noinline))
// For what reports a failure.
#define CW_COLD __attribute__((cold, noinline))
