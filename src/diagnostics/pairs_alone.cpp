#include "diagnostics/pairs_alone.h"

#include "forces/kinds.h"
#include "gpu_utils/host_device.h"

namespace quadrille {

Frame startingFrame(const RunInput& input)
{
    const std::unique_ptr<Device> host = makeHostDevice(1, /*reproducible=*/true);
    Particles particles(*host, input.start);
    Domain domain(*host, input);
    ForceSet({*host, input, domain}, {&virtualSites}).place(particles);
    return {.step = input.settings.firstStep,
            .box = particles.readBox(),
            .positions = toVec3s(particles.positions.read())};
}

PairsAlone::PairsAlone(Device& device, const RunInput& input, double outerRadius, double innerRadius)
    : Context(device, input, {}, {&shortRangeForces})
{
    const double height = input.start.box.smallestHeight();
    pairs.setPlan(
        {.outerRadius = std::min(outerRadius, height), .innerRadius = std::min(innerRadius, height)});
}

std::vector<Float4> computePairForces(Context& context, bool energies)
{
    constexpr float nan = std::numeric_limits<float>::quiet_NaN();
    Particles& particles = context.particles;
    particles.forces.write(std::vector(particles.forces.size(), Float4{nan, nan, nan, 0}));
    context.forces.add(particles, {.energies = energies, .isNeedKnown = true});
    return particles.forces.read();
}

} // namespace quadrille
