#pragma once

#include "gpu_utils/host_device.h"
#include "support/on_every_backend.h"
#include "support/some_forces.h"

namespace quadrille::test {

/// The bits of all that one kind of force gives in two steps, where the atoms start with any forces that the
/// input has.
inline std::vector<std::uint64_t> bitsOfForces(Device& device, const RunInput& input, const ForceKind& kind)
{
    SomeForces some(device, input, {&kind});
    Particles& particles = some.particles;
    if (!input.start.forces.empty()) particles.forces.write(toFloat4s(input.start.forces));
    some.set.jump(particles);
    some.set.prepare({0, 2});
    for (const int step : {0, 1}) {
        particles.status.write(std::array{Status{.step = step}});
        some.set.compute(particles, {.energies = step == 1});
        EXPECT_EQ(particles.status.read()[0].fault, noFault);
    }

    const PotentialEnergy energy = some.energy();
    std::vector<Vec3> vectors = some.forces();
    std::ranges::copy(toVec3s(particles.positions.read()), std::back_inserter(vectors));
    std::ranges::copy(energy.virial.rows, std::back_inserter(vectors));
    std::vector<std::uint64_t> bits;
    for (const Vec3& v : vectors)
        for (const double component : {v.x, v.y, v.z})
            bits.push_back(std::bit_cast<std::uint64_t>(component));
    for (const EnergyTerm& term : energy.terms())
        bits.push_back(std::bit_cast<std::uint64_t>(term.value));
    return bits;
}

/// A reproducible device of this back end must give what one thread of the CPU does.
inline void expectBitsOfCpu(Backend backend, const RunInput& input, const ForceKind& kind)
{
    EXPECT_EQ(bitsOfForces(*openTestDevice(backend, 0, 0, /*reproducible=*/true), input, kind),
              bitsOfForces(*makeHostDevice(1, /*reproducible=*/true), input, kind));
}

} // namespace quadrille::test
