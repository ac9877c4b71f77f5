#pragma once

#include "gpu_utils/kernels/fixed_sums.h"

BEGIN_KERNELS

/// A GPU waits for the loads of a whole round together.
enum { slotsInRound = ON_HOST ? 1 : 8 };

/// The slots of the n-th of `atoms` are those from `starts[n]` up to `starts[n + 1]`.
KERNEL void addForceSlots(Items items, GLOBAL const int* RESTRICT atoms, GLOBAL const int* RESTRICT starts,
                          GLOBAL const Float4* RESTRICT slots, int overwrites, GLOBAL Float4* RESTRICT forces)
{
    FOR_EACH_ITEM (n) {
        const int end = starts[n + 1];
        Float4 sum = overwrites ? makeFloat4(0, 0, 0, 0) : forces[atoms[n]];
        for (int first = starts[n]; first < end; first += slotsInRound) {
            UNROLL
            for (int k = 0; k < slotsInRound; ++k)
                sum = sum + (first + k < end ? slots[first + k] : makeFloat4(0, 0, 0, 0));
        }
        forces[atoms[n]] = sum;
    }
}

/// What `addForceTerm` makes of the slots from `first` up to `end`, which act on `atom`.
FUNCTION ForceSum sumOfSlots(GLOBAL const Float4* slots, int first, int end, int atom, GLOBAL Status* status)
{
    ForceSum sum = {0, 0, 0};
#if ON_HOST
    // AVX2 can't convert to 64-bit integers. But the doubles around `shift` are one unit of a sum apart, so a
    // term that is added to it and leaves its exponent alone stands rounded in the low bits.
    using Floats [[gnu::vector_size(16), gnu::may_alias]] = float;
    using Doubles [[gnu::vector_size(32)]] = double;
    using Words [[gnu::vector_size(32)]] = std::uint64_t;
    constexpr double shift = 0x1.8p52 / TOTAL_SCALE;
    constexpr auto bitsOfShift = std::bit_cast<std::uint64_t>(shift);
    Words total{}, changes{};
    for (int slot = first; slot < end; ++slot) {
        const Floats term = *reinterpret_cast<const Floats*>(slots + slot);
        const auto bits = (Words)(Doubles{term[0], term[1], term[2], term[3]} + shift);
        total += bits - bitsOfShift;
        changes |= bits ^ bitsOfShift;
    }
    if ((changes[0] | changes[1] | changes[2]) >> 52 == 0)
        return {Int64(total[0]), Int64(total[1]), Int64(total[2])};
    for (int slot = first; slot < end; ++slot)
        sum = addForceTerm(sum, xyz(slots[slot]), atom, status);
#else
    // A branch on any term would keep the loads of a round from being waited for together.
    int fits = 1;
    for (; first < end; first += slotsInRound) {
        UNROLL
        for (int k = 0; k < slotsInRound; ++k) {
            const Float3 force = xyz(first + k < end ? slots[first + k] : makeFloat4(0, 0, 0, 0));
            const ForceSum term = {roundToInt64(force.x * TOTAL_SCALE), roundToInt64(force.y * TOTAL_SCALE),
                                   roundToInt64(force.z * TOTAL_SCALE)};
            fits &= dot(force, force) < LARGEST_TERM * LARGEST_TERM;
            sum = addForceSums(sum, term);
        }
    }
    if (!fits) {
        raiseFault(status, forceFault, atom);
        sum.x = sum.y = sum.z = 0;
    }
#endif
    return sum;
}

/// As addForceSlots, for a reproducible run on one rank. It gives the bits that the next kernel leads to on
/// several.
KERNEL void addRoundedSlots(Items items, GLOBAL const int* RESTRICT atoms, GLOBAL const int* RESTRICT starts,
                            GLOBAL const Float4* RESTRICT slots, int overwrites,
                            GLOBAL Float4* RESTRICT forces, GLOBAL Status* status)
{
    FOR_EACH_ITEM (n) {
        const int atom = atoms[n];
        const Float4 before = overwrites ? makeFloat4(0, 0, 0, 0) : forces[atom];
        forces[atom] =
            before + withW(forceOfSum(sumOfSlots(slots, starts[n], starts[n + 1], atom, status)), 0);
    }
}

KERNEL void sumForceSlots(Items items, GLOBAL const int* RESTRICT atoms, GLOBAL const int* RESTRICT starts,
                          GLOBAL const Float4* RESTRICT slots, GLOBAL ForceSum* RESTRICT sums,
                          GLOBAL Status* status)
{
    FOR_EACH_ITEM (n) {
        const int atom = atoms[n];
        sums[atom] = addForceSums(sums[atom], sumOfSlots(slots, starts[n], starts[n + 1], atom, status));
    }
}

END_KERNELS
