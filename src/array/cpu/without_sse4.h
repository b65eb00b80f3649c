#pragma once

// Include this before Highway to leave out SSE4, which few processors need and which takes as long
// to compile as any other target.
#undef HWY_DISABLED_TARGETS
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SSE4 | (HWY_AVX3 - 1))
