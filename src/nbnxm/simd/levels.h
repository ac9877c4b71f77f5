// The SIMD levels that the hot loops are built for. Include it before anything of Highway's.
//
// On x86 they are AVX-512, AVX2 and SSSE3; on Arm, NEON; elsewhere, Highway's emulation of 128 bits. The
// loops need at least four lanes, and a count that is known when compiling.
#pragma once

#ifdef __x86_64__
#define HWY_BASELINE_TARGETS HWY_SSSE3
#define HWY_DISABLED_TARGETS (~(HWY_AVX3 | HWY_AVX2 | HWY_SSSE3))
#else
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#endif

// Highway would fall back to one lane under g++ 12.2, for a fault in operations that we don't use.
#define HWY_BROKEN_EMU128 0

#include <hwy/targets.h>
