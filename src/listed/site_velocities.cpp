#include "listed/site_velocities.h"

#include "gpu_utils/conversions.h"
#include "listed/kernels/site_geometry.h"

namespace quadrille {
namespace {

Vec3 velocityOfMean(const ListedChain& site, std::span<const Vec3> velocities)
{
    const Vec3 first = velocities[site.atoms[0]];
    Vec3 velocity = first;
    for (size_t n = 1; n < site.atoms.size(); ++n)
        velocity += site.terms->front().parameters[n] * (velocities[site.atoms[n]] - first);
    return velocity;
}

void spreadAlong(Chain& chain, int form, const float* parameters){
#define SPREAD(construction) return static_cast<void>(construction(&chain, parameters))
    SWITCH_ON_SITE_FORM(form, SPREAD)
#undef SPREAD
}

/// A force on a site does the same work as the forces that it is spread into. So the site's velocity along
/// an axis is the power of what a unit force along that axis is spread into.
Vec3 velocityOnChain(const ListedChain& site, std::span<const Vec3> velocities,
                     std::span<const Vec3> positions, const Box& box)
{
    constexpr size_t mostParameters = 3;
    const ChainTerm& term = site.terms->front();
    std::array<float, mostParameters * batchSize> parameters{};
    for (size_t n = 0; n < term.parameters.size(); ++n)
        parameters[n * batchSize] = term.parameters[n];
    std::array<Float3, longestChain - 1> links{}, rates{};
    for (size_t n = 0; n + 1 < site.atoms.size(); ++n) {
        const int from = site.atoms[n], to = site.atoms[n + 1];
        links[n] = xyz(toFloat4(box.minimumImage(positions[to] - positions[from])));
        rates[n] = xyz(toFloat4(velocities[to] - velocities[from]));
    }

    Vec3 velocity = velocities[site.atoms[0]];
    for (int axis = 0; axis < 3; ++axis) {
        Vec3 unit;
        unit[axis] = 1;
        Chain chain{links[0], links[1], links[2], xyz(toFloat4(unit))};
        spreadAlong(chain, term.form, parameters.data());
        velocity[axis] += dot(chain.f1, rates[0]) + dot(chain.f2, rates[1]) + dot(chain.f3, rates[2]);
    }
    return velocity;
}

} // namespace

void findSiteVelocities(std::span<const std::vector<ListedChain>> levels, std::span<Vec3> velocities,
                        std::span<const Vec3> positions, const Box& box)
{
    for (const std::vector<ListedChain>& level : levels)
        for (const ListedChain& site : level) {
            const Vec3 velocity = site.terms->front().form == meanSiteForm
                                      ? velocityOfMean(site, velocities)
                                      : velocityOnChain(site, velocities, positions, box);
            velocities[*site.site] = toVec3(toFloat4(velocity));
        }
}

} // namespace quadrille
