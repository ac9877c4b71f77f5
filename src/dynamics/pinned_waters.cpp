#include "dynamics/pinned_waters.h"

#include "dynamics/kernels/pinned_waters.h"

namespace quadrille {

PinnedWaters::PinnedWaters(Device& device, std::span<const RigidWater> waters)
    : program_(device, "dynamics/kernels/pinned_waters.h"), atoms_(device, 3 * waters.size()),
      lengths_(device, waters.size())
{
    std::vector<int> atoms;
    std::vector<Float2> lengths;
    for (const RigidWater& water : waters) {
        atoms.insert(atoms.end(), water.atoms.begin(), water.atoms.end());
        lengths.push_back({static_cast<float>(water.ohLength), static_cast<float>(water.hhLength)});
    }
    atoms_.write(atoms);
    lengths_.write(lengths);
}

void PinnedWaters::advance(Particles& particles, Buffer<Float4>& velocities, Totals& totals,
                           const Stride& stride) const
{
    program_.launch(NAMED(leapFrogPinnedWaters), static_cast<int>(lengths_.size()), stride, atoms_, lengths_,
                    particles.positions, velocities, particles.forces, particles.box, totals.buffer(),
                    particles.status);
}

} // namespace quadrille
