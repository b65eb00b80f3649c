#pragma once

// Include this before Highway to compile a file for the baseline and AVX2 only, in half the time.
// It suits loops that wait for memory.
#undef HWY_DISABLED_TARGETS
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SSE4 | (HWY_AVX2 - 1))
