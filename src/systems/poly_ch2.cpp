#include "systems/liquid.h"
#include "systems/maze_path.h"
#include "systems/systems.h"

#include <numbers>

namespace quadrille {
namespace {

constexpr double bondLength = 0.1539; // nm
constexpr double bondAngle = 113.3 * std::numbers::pi / 180;
constexpr double density = 6000 / (5.76 * 5.76 * 5.76); // CH2 units per nm^3

std::vector<InteractionList> chainInteractions(int unitCount)
{
    using enum Interaction;
    InteractionList bonds{.kind = Bond, .parameterSets = {{bondLength, 334720}}};
    InteractionList angles{.kind = Angle, .parameterSets = {{bondAngle, 520}}};
    InteractionList dihedrals{.kind = RyckaertBellemans,
                              .parameterSets = {{9.28, 12.16, -13.12, -3.06, 26.24, -31.5}}};
    InteractionList endSites{.kind = VirtualSite2, .parameterSets = {{-0.18}}};
    InteractionList sites{.kind = VirtualSite3fd, .parameterSets = {{0.5, -0.037}}};

    // Each carbon `c` is followed by its site.
    const int last = 2 * (unitCount - 1);
    addInteraction(endSites, {1, 0, 2});
    addInteraction(endSites, {last + 1, last, last - 2});
    for (int c = 0; c < last; c += 2) {
        addInteraction(bonds, {c, c + 2});
        if (c + 4 <= last) addInteraction(angles, {c, c + 2, c + 4});
        if (c + 6 <= last) addInteraction(dihedrals, {c, c + 2, c + 4, c + 6});
        if (c > 0) addInteraction(sites, {c + 1, c, c - 2, c + 2});
    }
    std::vector<InteractionList> lists;
    for (InteractionList* list : {&bonds, &angles, &dihedrals, &endSites, &sites})
        lists.push_back(std::move(*list));
    return lists;
}

Topology chainTopology(int unitCount)
{
    Topology topology{.title = "poly-CH2",
                      .lennardJones = combineLjTypes({{}, {0.3527, 0.6652}, {0.3527, 0.9977}}),
                      .interactions = chainInteractions(unitCount),
                      .names = {"C", "D", "CH2"}};
    Exclusions& exclusions = topology.exclusions;
    for (int unit = 0; unit < unitCount; ++unit) {
        const bool isMethyl = unit == 0 || unit == unitCount - 1;
        topology.atoms.push_back({.mass = isMethyl ? 15.035 : 14.027, .type = 0});
        topology.atoms.push_back({.type = isMethyl ? 2 : 1});
        for (int n = 0; n < 2; ++n) {
            topology.labels.push_back({n, 2, unit + 1});
            for (int other = std::max(unit - 3, 0); other <= std::min(unit + 3, unitCount - 1); ++other)
                if (other != unit) exclusions.partners.push_back(2 * other + n);
            exclusions.starts.push_back(static_cast<int>(exclusions.partners.size()));
        }
    }
    return topology;
}

/// The backbone zigzags across a maze path on a long sheet. The sheet is tilted, so that each time it leaves
/// the box along y it comes back one layer higher. In the path's turns the dihedrals lie near the barrier
/// between trans and gauche, so the chain starts with about the torsional energy of the melt.
Frame foldedChain(int unitCount)
{
    constexpr double wantedSpacing = 0.43; // nm between strands; leaves the layers just clear of each other
    constexpr int gapAtEnds = 3;           // units
    const double rise = bondLength * std::sin(bondAngle / 2), zigzag = bondLength * std::cos(bondAngle / 2);
    const double volume = unitCount / density, pathLength = (unitCount + gapAtEnds) * rise;

    const double roomCount = pathLength / (4 * MazePath::lengthPerSquare * wantedSpacing);
    const int roomsInX = std::lround(std::cbrt(volume) / (2 * wantedSpacing));
    const int roomsInY = std::lround(roomCount / roomsInX);
    const MazePath path(roomsInX, roomsInY);
    const double spacing = pathLength / path.length();

    const double width = 2 * roomsInX * spacing, sheetLength = 2 * roomsInY * spacing;
    const double layerCount = std::round(sheetLength / std::cbrt(volume));
    const double layerHeight = volume / (width * sheetLength), depth = sheetLength / layerCount;
    const double slope = layerHeight / depth;
    const Vec3 normal = 1 / std::hypot(1, slope) * Vec3{0, -slope, 1};

    Frame frame;
    frame.positions.reserve(2 * size_t(unitCount));
    double side = 0.5;
    for (const Vec3 point : path.points(unitCount, rise / spacing)) {
        const Vec3 carbon = spacing * Vec3{point.x, point.y, slope * point.y} + side * zigzag * normal;
        frame.positions.insert(frame.positions.end(), 2, carbon);
        side = -side;
    }
    putInBox(frame, {width, depth, layerCount * layerHeight});
    return frame;
}

} // namespace

RunInput makePolyCh2(int atomCount)
{
    RunInput input{.topology = chainTopology(atomCount / 2), .start = foldedChain(atomCount / 2)};
    drawVelocities(input, 650); // within 0.1 ps, the bonds and angles take up the excess
    setUpLiquid(input, 0.9, 0.001, 450, 0);
    return input;
}

} // namespace quadrille
