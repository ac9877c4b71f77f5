// A file describes state B whether or not it is used, and says only after the topology whether it is.
#include "core/errors.h"
#include "fileio/tpr/parts.h"

namespace quadrille::tpr {
namespace {

void forgetStateB(Topology& topology)
{
    for (Atom& atom : topology.atoms)
        atom.perturbation = -1;
    topology.perturbations.clear();
    for (InteractionList& list : topology.interactions)
        list.parameterSetsB = std::vector<InteractionParameters>();
}

/// Returns its number.
int addTypeWithoutLennardJones(LennardJonesTable& table)
{
    const int count = table.typeCount;
    LennardJonesTable wider{.typeCount = count + 1};
    for (int a = 0; a <= count; ++a)
        for (int b = 0; b <= count; ++b)
            wider.pairs.push_back(a < count && b < count ? table(a, b) : LennardJones{});
    table = std::move(wider);
    return count;
}

void setPerturbedAtomsApart(const Cursor& in, Topology& topology, double massLambda, Refusals& refusals)
{
    for (const Perturbation& states : topology.perturbations) {
        in.checkIndex(states.type[1], topology.lennardJones.typeCount, "an atom type");
        in.require(states.mass[1] >= 0, "a mass is negative");
        refusals.addIf((states.mass[0] == 0) != (states.mass[1] == 0),
                       "a particle that has mass in only one of the states A and B");
    }
    const int blankType = addTypeWithoutLennardJones(topology.lennardJones);
    for (Atom& atom : topology.atoms) {
        if (!atom.isPerturbed()) continue;
        atom.mass = between(topology.perturbations[atom.perturbation].mass, massLambda);
        atom.charge = 0;
        atom.type = blankType;
        if (atom.mass < 0)
            throw InputError("With a mass-lambda of {:g}, an atom has a negative mass. Keep it from 0 to 1.",
                             massLambda);
    }
}

void checkStateB(const Cursor& in, const InteractionList& list, Refusals& refusals)
{
    // GROMACS has no formula for these between the states.
    refusals.addIf(list.kind == Interaction::RestrictedBending,
                   "[ angles ] function 10 (restricted bending) with another state B");
    refusals.addIf(list.kind == Interaction::RestrictedDihedral,
                   "[ dihedrals ] function 10 (restricted) with another state B");
    refusals.addIf(list.kind == Interaction::BendingTorsion,
                   "[ dihedrals ] function 11 (combined bending-torsion) with another state B");
    if (list.kind != Interaction::Constraint) return;
    for (const InteractionParameters& p : list.parameterSetsB) {
        in.require(p[0] >= 0, "a constraint has a negative length");
        refusals.addIf(p[0] == 0, "[ constraints ] of length 0 in state B");
    }
}

/// Neither has an energy by which to weigh a jump.
void refuseJumpsOfMotion(const AlchemySettings& alchemy, const Topology& topology, Refusals& refusals)
{
    const auto varies = [&](LambdaKind kind) {
        return std::ranges::any_of(
            alchemy.states, [&](const Lambdas& state) { return state[kind] != alchemy.states[0][kind]; });
    };
    const InteractionList* constraints = topology.find(Interaction::Constraint);
    refusals.addIf(topology.hasPerturbedMasses() && varies(LambdaKind::Mass),
                   "AWH on a lambda that changes masses (make mass-lambdas constant)");
    refusals.addIf(constraints != nullptr && !constraints->parameterSetsB.empty() &&
                       varies(LambdaKind::Bonded),
                   "AWH on a lambda that changes the lengths of constraints");
}

} // namespace

void settleStates(const Cursor& in, const RunSettings& settings, Topology& topology, Refusals& refusals)
{
    if (!settings.alchemy) return forgetStateB(topology);
    const AlchemySettings& alchemy = *settings.alchemy;
    in.require(alchemy.state >= -1 && alchemy.state < std::ssize(alchemy.states),
               "init-lambda-state is none of its lambda states");
    if (!topology.perturbations.empty())
        setPerturbedAtomsApart(in, topology, alchemy.lambdasAt(settings.firstStep)[LambdaKind::Mass],
                               refusals);
    for (InteractionList& list : topology.interactions) {
        if (list.parameterSetsB == list.parameterSets)
            list.parameterSetsB = std::vector<InteractionParameters>();
        else
            checkStateB(in, list, refusals);
    }
    if (settings.lambdasJump()) refuseJumpsOfMotion(alchemy, topology, refusals);
}

} // namespace quadrille::tpr
