// SPC/E is from Berendsen, Grigera and Straatsma, J. Phys. Chem. 91, 6269 (1987).
#include "systems/liquid.h"
#include "systems/systems.h"

#include <numbers>
#include <random>

namespace quadrille {
namespace {

constexpr double ohLength = 0.1, hhLength = 0.1633; // nm
constexpr double hydrogenCharge = 0.4238;           // e
constexpr double moleculeDensity = 33.342;          // per nm^3

/// Square layers, with their vacancies spread evenly. Each row along x or y is a chain of hydrogen
/// bonds that points one way or the other at random, so the energy is near the liquid's: random orientations
/// would heat the system by hundreds of kelvins.
Frame waterLattice(int moleculeCount)
{
    constexpr double spacing = 0.29; // nm within a layer: about the length of a hydrogen bond
    const double volume = moleculeCount / moleculeDensity;
    const auto side = static_cast<std::int64_t>(std::cbrt(volume) / spacing);
    const std::int64_t layerCount = (moleculeCount + side * side - 1) / (side * side);
    const std::int64_t siteCount = side * side * layerCount;
    const double layerHeight = volume / (siteCount * spacing * spacing);

    std::mt19937 random(2);
    std::vector<Vec3> senseOfRows(side * layerCount);
    for (Vec3& sense : senseOfRows)
        sense = {random() % 2 * 2.0 - 1, random() % 2 * 2.0 - 1, 0};

    // An O-H bond's parts along its own row and along the other, with the bisector on the diagonal.
    const double tilt = std::asin(hhLength / 2 / ohLength) - std::numbers::pi / 4;
    const double along = ohLength * std::cos(tilt), across = -ohLength * std::sin(tilt);

    Frame frame;
    frame.positions.reserve(3 * size_t(moleculeCount));
    for (int molecule = 0; molecule < moleculeCount; ++molecule) {
        const std::int64_t site = molecule * siteCount / moleculeCount;
        const std::int64_t i = site % side, j = site / side % side, k = site / (side * side);
        const Vec3 oxygen{spacing * i, spacing * j, layerHeight * k};
        const Vec3 x{senseOfRows[k * side + j].x, 0, 0}, y{0, senseOfRows[k * side + i].y, 0};
        frame.positions.insert(frame.positions.end(),
                               {oxygen, oxygen + along * x + across * y, oxygen + along * y + across * x});
    }
    putInBox(frame, {spacing * side, spacing * side, layerHeight * layerCount});
    return frame;
}

} // namespace

Topology waterTopology(int moleculeCount)
{
    Topology topology{.title = "SPC/E water",
                      .lennardJones = combineLjTypes({waterOxygen, {}}),
                      .names = {"OW", "HW1", "HW2", "SOL"}};
    InteractionList settles{.kind = Interaction::Settle, .parameterSets = {{ohLength, hhLength}}};
    Exclusions& exclusions = topology.exclusions;
    for (int molecule = 0; molecule < moleculeCount; ++molecule) {
        const int oxygen = 3 * molecule;
        addInteraction(settles, {oxygen, oxygen + 1, oxygen + 2});
        for (int n = 0; n < 3; ++n) {
            topology.atoms.push_back(n == 0 ? Atom{15.9994, -2 * hydrogenCharge, 0}
                                            : Atom{1.008, hydrogenCharge, 1});
            topology.labels.push_back({n, 3, molecule + 1});
            for (int other = 0; other < 3; ++other)
                if (other != n) exclusions.partners.push_back(oxygen + other);
            exclusions.starts.push_back(static_cast<int>(exclusions.partners.size()));
        }
    }
    topology.interactions.push_back(std::move(settles));
    return topology;
}

RunInput makeWater(int atomCount)
{
    const int moleculeCount = atomCount / 3;
    RunInput input{.topology = waterTopology(moleculeCount), .start = waterLattice(moleculeCount)};
    drawVelocities(input, 300);
    setUpLiquid(input, 1.0, 0.002, 300, 3 * moleculeCount);
    input.settings.nonbonded.coulomb = CoulombForm::ReactionField;
    return input;
}

} // namespace quadrille
