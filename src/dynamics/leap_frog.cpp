#include "dynamics/leap_frog.h"

#include "dynamics/water_lanes.h"

namespace quadrille {
namespace {

int stepTag(bool isOddStep)
{
    return isOddStep ? 1 : 2;
}

WaterShape waterShape(double ohLength, double hhLength, double oxygenMass, double hydrogenMass)
{
    const double share = hydrogenMass / (oxygenMass + 2 * hydrogenMass);
    const double rc = hhLength / 2;
    const double height = std::sqrt(ohLength * ohLength - rc * rc);
    const double ra = 2 * share * height;
    return {float(ra),           float(height - ra),  float(rc),   float(1 / ra),
            float(1 / hhLength), float(hydrogenMass), float(share)};
}

/// Shapes without repeats, so that kernels find them in their caches.
template <typename Shape>
struct ShapeTable {
    std::vector<Shape> shapes;
    std::map<std::array<char, sizeof(Shape)>, int> indices;

    int indexOf(const Shape& shape)
    {
        using Bytes = std::array<char, sizeof(Shape)>;
        const auto bytes = std::bit_cast<Bytes>(shape);
        // Mostly it is the newest, and ranks ask again for every water at each migration.
        if (!shapes.empty() && bytes == std::bit_cast<Bytes>(shapes.back()))
            return static_cast<int>(shapes.size()) - 1;
        const auto [entry, isNew] = indices.try_emplace(bytes, static_cast<int>(shapes.size()));
        if (isNew) shapes.push_back(shape);
        return entry->second;
    }
};

} // namespace

struct LeapFrog::Tables {
    ConstraintGroups groups;
    GroupRanges ranges{};
    std::vector<Int4> members;
    std::vector<int> shapeOf;
    ShapeTable<StarShape> stars;
    ShapeTable<WaterShape> waters;
    std::vector<HeldAtom> heldAtoms;

    explicit Tables(const Topology& topology) : groups(topology)
    {
        for (const std::vector<DistanceConstraint>& arms : groups.stars) {
            const int centre = arms[0].from;
            std::array<int, starArms> tips{centre, centre, centre};
            StarShape shape{};
            for (size_t i = 0; i < arms.size(); ++i) {
                tips[i] = arms[i].to;
                shape.lengths[i] = static_cast<float>(arms[i].length);
            }
            members.push_back({centre, tips[0], tips[1], tips[2]});
            shapeOf.push_back(stars.indexOf(shape));
        }
        ranges.starsEnd = static_cast<int>(members.size());

        for (const auto& [atoms, ohLength, hhLength] : groups.waters) {
            members.push_back({atoms[0], atoms[1], atoms[2], atoms[0]});
            shapeOf.push_back(waters.indexOf(waterShape(ohLength, hhLength, topology.atoms[atoms[0]].mass,
                                                        topology.atoms[atoms[1]].mass)));
        }
        ranges.watersEnd = static_cast<int>(members.size());
        ranges.looseEnd = ranges.watersEnd + static_cast<int>(groups.looseAtoms.size());
        ranges.linksEnd = ranges.looseEnd + static_cast<int>(groups.network.size());

        for (int atom = 0; atom < topology.homeCount(); ++atom)
            if (const Atom& own = topology.atoms[atom]; own.frozenAxes != 0 && own.inverseMass() > 0)
                heldAtoms.push_back({atom, own.frozenAxes});
    }
};

LeapFrog::LeapFrog(Device& device, Domain& domain, TurnLog& turnLog)
    : LeapFrog(device, domain, turnLog, Tables(domain.topology()))
{
}

LeapFrog::LeapFrog(Device& device, Domain& domain, TurnLog& turnLog, const Tables& tables)
    : domain_(&domain), turnLog_(&turnLog), program_(device, "dynamics/kernels/leap_frog.h"),
      ranges_(tables.ranges), members_(device, tables.members), shapeOf_(device, tables.shapeOf),
      starShapes_(device, tables.stars.shapes), waterShapes_(device, tables.waters.shapes),
      looseAtoms_(device, tables.groups.looseAtoms), heldAtoms_(device, tables.heldAtoms), noLinks_(device, 0)
{
    if (!tables.groups.network.empty()) network_.emplace(device, domain.topology(), tables.groups.network);
    if (!tables.groups.pinnedWaters.empty()) pinnedWaters_.emplace(device, tables.groups.pinnedWaters);
}

void LeapFrog::advance(Particles& particles, Buffer<Float4>& velocities, Totals& totals, Stride stride,
                       LeapFrogPass pass)
{
    const bool isOddStep = pass.isOddStep;
    const auto hold = [&](bool isAfter) {
        program_.launch(NAMED(holdAtoms), static_cast<int>(heldAtoms_.size()), isAfter, heldAtoms_,
                        particles.positions, velocities, particles.forces);
    };
    stride.stamp = static_cast<float>(stepTag(isOddStep));
    if (pass.holdsBefore) hold(false);
    domain_->updateNetworks(std::array{&particles.positions, &velocities, &particles.forces});
    if (network_) network_->advance(particles, velocities, totals, stride);
    if (pinnedWaters_) pinnedWaters_->advance(particles, velocities, totals, stride);
    GroupRanges rest = ranges_;
    if (velocities.device().traits().backend == Backend::Host) {
        const int waterCount = ranges_.watersEnd - ranges_.starsEnd;
        program_.launch(NAMED(leapFrogWaters), waterCount, ranges_.starsEnd, stride, stepTag(isOddStep),
                        members_, shapeOf_, waterShapes_, particles.positions, velocities, particles.forces,
                        particles.box, totals.buffer(), particles.status);
        rest = {ranges_.starsEnd, ranges_.starsEnd, ranges_.looseEnd - waterCount,
                ranges_.linksEnd - waterCount};
    }
    // Without a network no axis is read, so any buffer will do.
    program_.launch(NAMED(leapFrog), rest.linksEnd + (pass.countsStep ? 1 : 0), rest, stride,
                    stepTag(isOddStep), domain_->topology().homeCount(), members_, shapeOf_, starShapes_,
                    waterShapes_, looseAtoms_, network_ ? network_->links() : noLinks_,
                    network_ ? network_->axes() : particles.forces, particles.positions, velocities,
                    particles.forces, particles.box, totals.buffer(), turnLog_->count(), turnLog_->turns(),
                    particles.status);
    if (pass.holdsAfter) hold(true);
}

void LeapFrog::wrap(Particles& particles, const Buffer<int>& traits, bool keepsFrozen) const
{
    program_.launch(NAMED(wrapIntoBox), particles.count(), keepsFrozen, traits, particles.positions,
                    particles.box);
}

std::int64_t stepOfFault(const Status& status)
{
    const bool wasCounted = status.faultStepTag != 0 && status.faultStepTag != stepTag(status.step % 2 != 0);
    const bool followsCount =
        status.fault == virialFault || status.fault == kineticFault || status.fault == boxFault;
    return status.step - (wasCounted || followsCount ? 1 : 0);
}

bool wasMovedIn(std::int64_t step, Float4 position)
{
    return position.w == static_cast<float>(stepTag(step % 2 != 0));
}

} // namespace quadrille
