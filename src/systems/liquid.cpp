#include "systems/liquid.h"

#include "core/units.h"

#include <random>

namespace quadrille {

LennardJonesTable combineLjTypes(const std::vector<LjType>& types)
{
    LennardJonesTable table{.typeCount = static_cast<int>(types.size())};
    for (const LjType& a : types) {
        for (const LjType& b : types) {
            const double sigma2 = a.sigma * b.sigma, sigma6 = sigma2 * sigma2 * sigma2;
            const double c6 = 4 * std::sqrt(a.epsilon * b.epsilon) * sigma6;
            table.pairs.push_back({c6, c6 * sigma6});
        }
    }
    return table;
}

void addInteraction(InteractionList& list, std::initializer_list<int> atoms)
{
    list.atoms.insert(list.atoms.end(), atoms);
    list.parameterSet.push_back(0);
}

void putInBox(Frame& frame, Vec3 edges)
{
    frame.box = {{edges.x, 0, 0}, {0, edges.y, 0}, {0, 0, edges.z}};
    for (Vec3& position : frame.positions)
        for (int axis = 0; axis < 3; ++axis)
            position[axis] -= edges[axis] * std::floor(position[axis] / edges[axis]);
}

void drawVelocities(RunInput& input, double temperature)
{
    std::mt19937 random(1);
    std::normal_distribution<double> normal;
    input.start.velocities.reserve(input.topology.atoms.size());
    for (const Atom& atom : input.topology.atoms) {
        Vec3& velocity = input.start.velocities.emplace_back();
        if (atom.mass > 0)
            velocity = std::sqrt(boltzmann * temperature / atom.mass) *
                       Vec3{normal(random), normal(random), normal(random)};
    }
}

void setUpLiquid(RunInput& input, double cutoff, double timeStep, double temperature, int constraintCount)
{
    const double massiveCount =
        std::ranges::count_if(input.topology.atoms, [](const Atom& atom) { return atom.mass > 0; });
    const double degreesOfFreedom = 3 * massiveCount - constraintCount - 3;

    RunSettings& settings = input.settings;
    settings.timeStep = timeStep;
    settings.comRemovalInterval = 100;
    settings.nonbonded.coulombCutoff = settings.nonbonded.vdwCutoff = settings.listAccuracy.radius = cutoff;
    settings.thermostat = {.kind = ThermostatKind::VelocityRescale,
                           .seed = 1,
                           .groups = {{"System", degreesOfFreedom, temperature, 1}}};
    settings.output.log = 0;
}

} // namespace quadrille
