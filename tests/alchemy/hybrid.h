// The mixture of tests/data, with a state B.
#pragma once

#include "core/loose_exclusions.h"
#include "fileio/tpr.h"
#include "support/gromacs.h"

namespace quadrille::test {

const std::string hybrid =
    "define = -DHYBRID -DNO_ONE_ATOM_SITE\nfree-energy = yes\nsc-alpha = 0.5\nsc-coul = yes\n"
    "dispcorr = enerpres\nrefcoord-scaling = com\nnstdhdl = 10\n";

/// Each lambda has another value.
const std::string halfway = "init-lambda-state = 1\ncalc-lambda-neighbors = -1\nmass-lambdas = 0 0.2 1\n"
                            "coul-lambdas = 0 0.3 1\nvdw-lambdas = 0 0.6 1\nbonded-lambdas = 0 0.4 1\n"
                            "restraint-lambdas = 0 0.7 1\n";

/// A run input of the hybrid mixture, with these further lines of options.
template <typename... Lines>
std::filesystem::path gromppHybrid(const ScratchFolder& folder, const Lines&... lines)
{
    return grompp(folder, "mixture", {.mdp = (hybrid + ... + lines)});
}

/// The system in state A or B, without free energy.
inline RunInput plainState(RunInput input, int state)
{
    Topology& topology = input.topology;
    for (Atom& atom : topology.atoms) {
        const auto [mass, charge, type] = topology.endsOf(atom);
        atom = {mass[state], charge[state], type[state], atom.energyGroup, atom.comGroup, atom.frozenAxes};
    }
    topology.perturbations.clear();
    std::erase_if(topology.interactions,
                  [](const InteractionList& list) { return list.kind == Interaction::LooseExclusion; });
    for (InteractionList& list : topology.interactions) {
        if (state == 1 && !list.parameterSetsB.empty()) list.parameterSets = list.parameterSetsB;
        list.parameterSetsB.clear();
    }
    input.settings.alchemy.reset();
    listLooseExclusions(input);
    return input;
}

} // namespace quadrille::test
