#include "forces/kinds.h"
#include "listed/fixtures.h"

#include <valarray>

namespace quadrille {
namespace {

using NmrRestraints = OnEveryBackend;
ON_EVERY_BACKEND(NmrRestraints);

RunInput polymerOf(int atomCount)
{
    return {{.atoms = std::vector<Atom>(atomCount, {.mass = 12})},
            {},
            {.box = skewedBox, .positions = Dice(5).polymer(atomCount)}};
}

Vec3 vectorOfPair(const InteractionList& pairs, int n, const Frame& frame)
{
    return frame.box.minimumImage(frame.positions[pairs.atomsOf(n)[1]] -
                                  frame.positions[pairs.atomsOf(n)[0]]);
}

void expectGradientsOf(const auto& energyOf, Device& device, const RunInput& input, const ForceKind& kind)
{
    test::SomeForces own(device, input, {&kind});
    own.set.jump(own.particles);
    own.set.add(own.particles, {.energies = true});
    const PotentialEnergy energy = own.energy();
    EXPECT_NEAR(energy.total(), energyOf(input.start), 1e-5 * energy.total());
    const std::vector<Vec3> forces = forcesFrom(energyOf, input.start);
    expectNear(own.forces(), forces, 1e-4 * rootMeanSquare(forces));
    const Tensor virial = virialFrom(energyOf, input.start);
    expectNear(energy.virial.rows, virial.rows, 1e-4 * rootMeanSquare(virial.rows));
}

/// Each range of the potential has a restraint of one pair, and another of three.
RunInput restrainedDistances()
{
    RunInput input = polymerOf(16);
    input.settings.distanceRestraints.forceConstant = 1000;
    InteractionList& pairs = input.settings.distanceRestraints.pairs;
    for (const int count : {1, 3})
        for (const InteractionParameters& p : {InteractionParameters{0.6, 0.7, 0.8, 1, 1},
                                               {0, 0.9, 1, 1, 1},
                                               {0, 0.1, 0.9, 2, 1},
                                               {0, 0.1, 0.15, 3, 2}}) {
            const auto set = static_cast<int>(pairs.parameterSets.size());
            pairs.parameterSets.push_back(p);
            for (int n = 0; n < count; ++n) {
                pairs.atoms.insert(pairs.atoms.end(), {set + n, set + 2 * n + 2});
                pairs.parameterSet.push_back(set);
            }
        }
    return input;
}

TEST_P(NmrRestraints, OfDistancesHaveTheForcesAndVirialOfTheirEnergy)
{
    const RunInput input = restrainedDistances();
    const InteractionList& pairs = input.settings.distanceRestraints.pairs;
    const auto energyOf = [&](const Frame& frame) {
        std::vector<double> sums(pairs.parameterSets.size());
        for (int n = 0; n < pairs.size(); ++n)
            sums[pairs.parameterSet[n]] += std::pow(norm(vectorOfPair(pairs, n, frame)), -6);
        double energy = 0;
        for (size_t set = 0; set < sums.size(); ++set) {
            const InteractionParameters& p = pairs.parameterSets[set];
            const double r = std::pow(sums[set], -1.0 / 6);
            energy += 500 * p[3] *
                      (r > p[2] ? (p[2] - p[1]) * (2 * r - p[2] - p[1])
                                : std::pow(r - std::clamp(r, p[0], p[1]), 2));
        }
        return energy;
    };
    expectGradientsOf(energyOf, device(), input, distanceRestraints);
}

TEST_P(NmrRestraints, CountARepeatedStepOnce)
{
    RunInput input = restrainedDistances();
    input.settings.distanceRestraints.memory = 10 * input.settings.timeStep;
    test::SomeForces own(device(), input, {&distanceRestraints});
    own.set.jump(own.particles);
    for (const int step : {0, 0, 1, 2, 2, 2}) {
        own.particles.status.write(std::array{Status{.step = step}});
        own.set.add(own.particles, {});
    }
    // Step 2 has not been completed.
    EXPECT_NEAR(own.set.save().at(distanceHistoryName).at(0), std::exp(-0.2), 1e-6);
}

RunInput restrainedOrientations()
{
    RunInput input = polymerOf(20);
    input.settings.orientationRestraints.forceConstant = 3;
    InteractionList& pairs = input.settings.orientationRestraints.pairs;
    Dice dice(1);
    for (int n = 0; n < 18; ++n) {
        pairs.atoms.insert(pairs.atoms.end(), {n, n + 1 + n % 2});
        pairs.parameterSet.push_back(n);
        pairs.parameterSets.push_back(
            {2.0 * (n % 2), 3.0 * (n % 2), 0.1, dice.between(-5, 5), dice.between(1, 2)});
    }
    return input;
}

TEST_P(NmrRestraints, HaveTheBitsOfTheCpuIfReproducible)
{
    RunInput distances = restrainedDistances(), orientations = restrainedOrientations();
    distances.settings.distanceRestraints.mixesViolations = true;
    orientations.settings.orientationRestraints.fitAtoms = {0, 3, 7, 19};
    for (const double memory : {0.0, 0.02}) {
        distances.settings.distanceRestraints.memory = memory;
        orientations.settings.orientationRestraints.memory = memory;
        test::expectBitsOfCpu(GetParam(), distances, distanceRestraints);
        test::expectBitsOfCpu(GetParam(), orientations, orientationRestraints);
    }
}

TEST_P(NmrRestraints, OfOrientationsHaveTheForcesAndVirialOfTheirEnergy)
{
    const RunInput input = restrainedOrientations();
    const InteractionList& pairs = input.settings.orientationRestraints.pairs;
    // What is left of an experiment's values once each of the five harmonics has been projected out.
    const auto energyOf = [&](const Frame& frame) {
        double energy = 0;
        for (const int parity : {0, 1}) {
            std::array<std::valarray<double>, 6> columns;
            columns.fill(std::valarray<double>(9));
            for (int n = parity; n < 18; n += 2) {
                const InteractionParameters& p = pairs.parametersOf(n);
                const auto [x, y, z] = vectorOfPair(pairs, n, frame);
                const double scale = p[2] * std::pow(norm(Vec3{x, y, z}), -2 - p[1]);
                for (int k = 0;
                     const double term : {x * y, y * z, z * x, x * x - y * y, y * y - z * z, p[3] / scale})
                    columns[k++][n / 2] = std::sqrt(p[4]) * scale * term;
            }
            for (int k = 0; k < 5; ++k)
                for (int later = k + 1; later < 6; ++later)
                    columns[later] -=
                        (columns[later] * columns[k]).sum() / (columns[k] * columns[k]).sum() * columns[k];
            energy += 1.5 * (columns[5] * columns[5]).sum();
        }
        return energy;
    };
    expectGradientsOf(energyOf, device(), input, orientationRestraints);
}

} // namespace
} // namespace quadrille
