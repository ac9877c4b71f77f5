#pragma once

#include "gpu_utils/particles.h"
#include "gpu_utils/program.h"

namespace quadrille {

struct ForceSum;

/// Sums forces without atomics, and so in a fixed order: a kernel writes each contribution to a slot of its
/// own, and `addTo` adds up each atom's slots, which lie side by side.
class ForceSlots {
public:
    /// `owners` has, for each contribution, the atom that it acts on or `noAtom`.
    ForceSlots(Device& device, std::span<const int> owners);

    /// The slot of each contribution.
    [[nodiscard]] const Buffer<int>& places() const { return places_; }
    [[nodiscard]] Buffer<Float4>& slots() { return slots_; }

    /// Whether some atom has more than one contribution.
    [[nodiscard]] bool atomsAreShared() const { return slots_.size() > atoms_.size(); }

    /// To the particles' forces, or to `sums` if there are any: see Domain::forceSums. A reproducible device
    /// sums the slots in fixed point either way.
    void addTo(Particles& particles, Buffer<ForceSum>* sums) const;
    /// Writes the sum of each atom that has slots. `forces` holds at least `atomLimit()` of them.
    void writeTo(Buffer<Float4>& forces, Buffer<Status>& status) const { add(forces, true, status); }
    [[nodiscard]] size_t atomLimit() const { return atomLimit_; }

private:
    void add(Buffer<Float4>& forces, bool overwrites, Buffer<Status>& status) const;

    Program program_;
    size_t atomLimit_ = 0;
    Buffer<int> places_, atoms_, starts_;
    Buffer<Float4> slots_;
};

} // namespace quadrille
