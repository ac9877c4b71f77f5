#include "listed/force_slots.h"

#include "listed/kernels/force_slots.h"

namespace quadrille {

ForceSlots::ForceSlots(Device& device, std::span<const int> owners)
    : program_(device, "listed/kernels/force_slots.h"), places_(device, 0), atoms_(device, 0),
      starts_(device, 0), slots_(device, 0)
{
    std::vector<int> places, atoms, starts{0};
    std::vector<int> counts(owners.empty() ? 0 : std::ranges::max(owners) + 1);
    for (const int atom : owners)
        if (atom != noAtom) ++counts[atom];

    atomLimit_ = counts.size();
    std::vector<int> nextSlot(counts.size());
    for (int atom = 0; atom < std::ssize(counts); ++atom) {
        if (counts[atom] == 0) continue;
        nextSlot[atom] = starts.back();
        atoms.push_back(atom);
        starts.push_back(starts.back() + counts[atom]);
    }
    places.reserve(owners.size());
    for (const int atom : owners)
        places.push_back(atom == noAtom ? 0 : nextSlot[atom]++);
    places_.assign(places);
    atoms_.assign(atoms);
    starts_.assign(starts);
    slots_.reset(starts.back());
}

void ForceSlots::addTo(Particles& particles, Buffer<ForceSum>* sums) const
{
    if (sums == nullptr) return add(particles.forces, false, particles.status);
    program_.launch(NAMED(sumForceSlots), static_cast<int>(atoms_.size()), atoms_, starts_, slots_, *sums,
                    particles.status);
}

void ForceSlots::add(Buffer<Float4>& forces, bool overwrites, Buffer<Status>& status) const
{
    const auto count = static_cast<int>(atoms_.size());
    if (slots_.device().traits().reproducible)
        program_.launch(NAMED(addRoundedSlots), count, atoms_, starts_, slots_, overwrites, forces, status);
    else
        program_.launch(NAMED(addForceSlots), count, atoms_, starts_, slots_, overwrites, forces);
}

} // namespace quadrille
