// Small systems with PME, and what their first step gives.
#pragma once

#include "core/loose_exclusions.h"
#include "nbnxm/random_system.h"
#include "simulation/simulation.h"
#include "support/on_ranks.h"

namespace quadrille::test {

inline const Box skewedBox{{2.0, 0, 0}, {0.7, 1.9, 0}, {-0.8, 0.6, 1.8}};

inline NonbondedSettings pme(int order, DispersionMesh dispersion = DispersionMesh::None)
{
    return {.coulomb = CoulombForm::ShiftedEwald,
            .coulombCutoff = 0.8,
            .vdwCutoff = 0.8,
            .mesh = {.size = {40, 36, 35}, .order = order, .dispersion = dispersion}};
}

/// One step, in which nothing moves to speak of.
inline RunInput stillInput(RunInput input)
{
    for (Atom& atom : input.topology.atoms)
        atom.mass = 1e6;
    input.settings.thermostat.groups = {{.name = "System"}};
    input.settings.output.forces = 1;
    listLooseExclusions(input);
    return input;
}

/// It has a net charge, and excluded pairs at every distance.
inline RunInput mixture(const NonbondedSettings& settings, unsigned seed = 1)
{
    return stillInput(randomSystem({.seed = seed,
                                    .atomCount = 120,
                                    .box = skewedBox,
                                    .ljRule = ljLorentzBerthelot,
                                    .settings = settings}));
}

struct Outcome {
    Energies energies;
    std::vector<Vec3> forces; ///< on the first rank

    [[nodiscard]] double term(std::string_view name) const
    {
        const auto found = std::ranges::find(energies.terms, name, &EnergyTerm::name);
        return found == energies.terms.end() ? 0 : found->value;
    }
};

inline Outcome firstStep(Device& device, const RunInput& input, const Communicator& ranks = testRanks())
{
    const Report report = Simulation(device, input, {ranks}).advance();
    return {report.energies.value(), ranks.isFirst() ? report.frame.value().forces : std::vector<Vec3>()};
}

} // namespace quadrille::test
