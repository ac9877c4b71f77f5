#include "nbnxm/simd/force_sums.h"

#include "gpu_utils/host_builds.h"
#include "gpu_utils/host_device.h"
#include "nbnxm/simd/hot_loops.h"

#include <numeric>

namespace quadrille::simd {

namespace {

/// A sum that has wrapped around has most likely landed there.
bool inOuterHalf(UInt sum)
{
    return (sum + (1U << 30)) >> 31 != 0;
}

/// Adds up the copies, and converts the result to forces. Returns whether any sum is in the outer half.
KERNEL bool addCopies(std::span<const BlockSums* const> copies, UInt* RESTRICT sums, float* RESTRICT forces)
{
    constexpr int size = 4 * blockSize;
    std::fill_n(sums, size, 0);
    for (const BlockSums* copy : copies) {
#pragma omp simd
        for (int k = 0; k < size; ++k)
            sums[k] += copy->values[k];
    }
    UInt outer = 0;
#pragma omp simd reduction(| : outer)
    for (int k = 0; k < size; ++k) {
        forces[k] = static_cast<float>(static_cast<int>(sums[k])) / FORCE_SCALE;
        outer |= static_cast<UInt>(inOuterHalf(sums[k]));
    }
    return outer != 0;
}

bool overflows(std::span<const UInt> sums, int atom, bool isChecked)
{
    const auto part = [&](int k) { return static_cast<int>(sums[4 * atom + k]); };
    return hasOverflowed(part(0), part(1), part(2), static_cast<int>(isChecked), part(3)) != 0;
}

} // namespace

void ForceSums::prepare(const Clusters& clusters, std::span<const Patch> patches)
{
    const size_t blockCount = (clusters.slotCount() + blockSize - 1) / blockSize;
    hasLarge_.resize(blockCount);
    large_.resize(blockCount * blockSize);
    forces_.resize(blockCount * blockSize);
    forces_[clusters.fillerSlot()] = {};

    // A counting sort, which fills each block's stretch from its end.
    firstCopy_.assign(blockCount + 1, 0);
    for (const Patch& patch : patches)
        for (const UInt block : std::span(patch.blocks).subspan(1))
            ++firstCopy_[slotOf(block) / blockSize];
    std::partial_sum(firstCopy_.begin(), firstCopy_.end(), firstCopy_.begin());
    copies_.resize(firstCopy_.back());
    for (const Patch& patch : patches)
        for (size_t k = 1; k < patch.blocks.size(); ++k)
            copies_[--firstCopy_[slotOf(patch.blocks[k]) / blockSize]] = &patch.forceSums[k];
}

bool ForceSums::addLarge(int slot, FixedForce force)
{
    if (force.x == FAULTY_SUM) return false;
    const std::array components{force.x, force.y, force.z};
    for (int axis = 0; axis < 3; ++axis)
        atomicAddInt64(&large_[slot][axis], components[axis]);
    std::atomic_ref(hasLarge_[slot / blockSize]).store(1, std::memory_order_relaxed);
    return true;
}

std::span<const BlockSums* const> ForceSums::copiesOf(int block) const
{
    return {copies_.begin() + firstCopy_[block], copies_.begin() + firstCopy_[block + 1]};
}

void ForceSums::take(int block, std::span<FixedForce> forces)
{
    const int firstSlot = block * blockSize;
    alignas(BlockSums) decltype(BlockSums::values) sums;
    std::array<float, sums.size()> unused;
    HostBuilds<addCopies>::forSpeed()(copiesOf(block), sums.data(), unused.data());
    const bool anyLarge = std::exchange(hasLarge_[block], 0) != 0;
    for (size_t k = 0; k < forces.size(); ++k) {
        const std::array<Int64, 3> large =
            anyLarge ? std::exchange(large_[firstSlot + k], {}) : std::array<Int64, 3>{};
        const std::span small = std::span(sums).subspan(4 * k, 3);
        const auto total = [&](int axis) { return large[axis] + static_cast<int>(small[axis]); };
        forces[k] = {overflows(sums, static_cast<int>(k), isChecked_) ? FAULTY_SUM : total(0), total(1),
                     total(2)};
    }
}

bool ForceSums::addReturned(int slot, FixedForce force)
{
    if (force.x == FAULTY_SUM) return false;
    large_[slot] = {large_[slot][0] + force.x, large_[slot][1] + force.y, large_[slot][2] + force.z};
    hasLarge_[slot / blockSize] = 1;
    return true;
}

void ForceSums::collectBlock(int block, const Clusters& clusters, Status* status)
{
    const int firstSlot = block * blockSize;
    alignas(BlockSums) decltype(BlockSums::values) sums;
    if (HostBuilds<addCopies>::forSpeed()(copiesOf(block), sums.data(), &forces_[firstSlot].x) ||
        isChecked_) {
        for (int k = 0; k < blockSize; ++k) {
            if (overflows(sums, k, isChecked_))
                raiseFault(status, forceFault, clusters.atomInSlot.handle()[firstSlot + k]);
            forces_[firstSlot + k].w = 0;
        }
    }
    if (std::exchange(hasLarge_[block], 0) == 0) return;
    for (int k = 0; k < blockSize; ++k) {
        const std::array<Int64, 3> large = std::exchange(large_[firstSlot + k], {});
        const auto total = [&](int axis) {
            return static_cast<float>(large[axis] + static_cast<int>(sums[4 * k + axis])) / FORCE_SCALE;
        };
        forces_[firstSlot + k] = {total(0), total(1), total(2), 0};
    }
}

void ForceSums::collect(const Clusters& clusters, Particles& particles, int thread, int threadCount)
{
    const Items blocks = shareOf(clusters.firstHaloSlot() / blockSize, thread, threadCount);
    for (int block = blocks.begin; block < blocks.end; ++block) {
        // The copies lie in the order that rows met them, which the processor can't foresee.
        for (const BlockSums* copy : copiesOf(std::min(block + 8, blocks.end - 1)))
            for (size_t word = 0; word < copy->values.size(); word += wordsPerCacheLine)
                __builtin_prefetch(&copy->values[word]);
        collectBlock(block, clusters, particles.status.handle());
    }

    // A pass of its own, so that no two threads write to one cache line of the atoms' forces.
#pragma omp barrier
    const Items atoms = shareOf(particles.count(), thread, threadCount);
    const int* slotOfAtom = clusters.slotOfAtom.handle();
    const int slotWithoutForce = clusters.fillerSlot();
    const Float4* from = forces_.data();
    Float4* to = particles.forces.handle();
    for (int atom = atoms.begin; atom < atoms.end; ++atom) {
        __builtin_prefetch(from + std::max(slotOfAtom[std::min(atom + 128, atoms.end - 1)], 0));
        to[atom] = from[slotOfAtom[atom] < 0 ? slotWithoutForce : slotOfAtom[atom]];
    }
}

void addShiftForces(const Patch& patch, Int64* totals)
{
    for (size_t block = 1; block < patch.blocks.size(); ++block) {
        std::array<Int64, 4> sums{};
        for (size_t k = 0; k < patch.forceSums[block].values.size(); ++k)
            sums[k % 4] += static_cast<int>(patch.forceSums[block].values[k]);
        addShiftForce(totals, shiftOf(patch.blocks[block]), {sums[0], sums[1], sums[2]});
    }
}

} // namespace quadrille::simd
