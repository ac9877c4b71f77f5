#include "dynamics/constraints/constraint_groups.h"

#include "core/errors.h"
#include "dynamics/kernels/lincs.h"

#include <set>

namespace quadrille {
namespace {

std::vector<DistanceConstraint> listConstraints(const Topology& topology, double bondedLambda)
{
    std::vector<DistanceConstraint> constraints;
    std::set<std::pair<int, int>> seen;
    const InteractionList* list = topology.find(Interaction::Constraint);
    for (int n = 0; list != nullptr && n < list->size(); ++n) {
        const DistanceConstraint own = constraintAt(*list, n, bondedLambda);
        const int from = own.from, to = own.to;
        const auto refuse = [&](const char* why) {
            throw InputError("The constraint between {} and {} {}.", topology.describe(from),
                             topology.describe(to), why);
        };
        if (from == to || !(own.ends.inA > 0 && own.ends.inA + own.ends.growth > 0)) refuse("has no length");
        if (!(topology.atoms[from].mass > 0 && topology.atoms[to].mass > 0))
            refuse("needs both to have a mass");
        if (!seen.insert(std::minmax(from, to)).second)
            refuse("is listed twice: remove one from the topology");
        constraints.push_back(own);
    }
    // LINCS sums in this order, which must not follow from how a rank came by its share.
    std::ranges::sort(constraints, {}, [&](const DistanceConstraint& constraint) {
        return std::pair(topology.globalNumber(constraint.from), topology.globalNumber(constraint.to));
    });
    return constraints;
}

std::vector<RigidWater> listWaters(const Topology& topology)
{
    std::vector<RigidWater> waters;
    const InteractionList* list = topology.find(Interaction::Settle);
    for (int n = 0; list != nullptr && n < list->size(); ++n) {
        const auto atoms = list->atomsOf(n);
        const RigidWater water{
            {atoms[0], atoms[1], atoms[2]}, list->parametersOf(n)[0], list->parametersOf(n)[1]};
        const auto mass = [&](int k) { return topology.atoms[atoms[k]].mass; };
        if (!(mass(0) > 0 && mass(1) > 0 && mass(1) == mass(2)))
            throw InputError("The SETTLE of {} needs three masses, the last two equal: use [ constraints ].",
                             topology.describe(atoms[0]));
        if (!(water.hhLength > 0 && water.hhLength < 2 * water.ohLength))
            throw InputError("The lengths in the SETTLE of {} don't form a triangle.",
                             topology.describe(atoms[0]));
        waters.push_back(water);
    }
    return waters;
}

} // namespace

DistanceConstraint constraintAt(const InteractionList& list, int n, double bondedLambda)
{
    const double inA = list.parametersOf(n)[0], inB = list.parametersInB(n)[0];
    return {list.atomsOf(n)[0],
            list.atomsOf(n)[1],
            between({inA, inB}, bondedLambda),
            {static_cast<float>(inA), static_cast<float>(inB - inA)}};
}

std::vector<std::vector<int>> constraintsByAtom(int atomCount,
                                                std::span<const DistanceConstraint> constraints)
{
    std::vector<std::vector<int>> byAtom(atomCount);
    for (int n = 0; n < std::ssize(constraints); ++n) {
        byAtom[constraints[n].from].push_back(n);
        byAtom[constraints[n].to].push_back(n);
    }
    return byAtom;
}

ConstraintGroups::ConstraintGroups(const Topology& topology, double bondedLambda)
    : waters(listWaters(topology))
{
    const std::vector<DistanceConstraint> constraints = listConstraints(topology, bondedLambda);
    const std::vector<std::vector<int>> byAtom = constraintsByAtom(topology.atomCount(), constraints);

    std::vector<bool> grouped(topology.atomCount());
    for (const RigidWater& water : waters)
        for (const int atom : water.atoms) {
            if (grouped[atom] || !byAtom[atom].empty())
                throw UnsupportedError(
                    "Quadrille can't combine [ settles ] with other constraints, as {} does: "
                    "use [ constraints ] for all of them.",
                    topology.describe(atom));
            grouped[atom] = true;
        }

    for (int atom = 0; atom < topology.atomCount(); ++atom) {
        if (grouped[atom]) continue;
        const std::vector<int>& own = byAtom[atom];
        const auto endsThere = [&](int n) { return byAtom[partnerIn(constraints[n], atom)].size() == 1; };
        if (own.empty()) {
            if (topology.atoms[atom].inverseMass() > 0 && atom < topology.homeCount())
                looseAtoms.push_back(atom);
        } else if (own.size() <= starArms && std::ranges::all_of(own, endsThere)) {
            grouped[atom] = true;
            stars.emplace_back();
            for (const int n : own) {
                stars.back().push_back(
                    {atom, partnerIn(constraints[n], atom), constraints[n].length, constraints[n].ends});
                grouped[stars.back().back().to] = true;
            }
        }
    }
    std::ranges::copy_if(constraints, std::back_inserter(network),
                         [&](const DistanceConstraint& constraint) { return !grouped[constraint.from]; });
    const auto isFrozen = [&](int atom) { return topology.atoms[atom].frozenAxes == allAxes; };
    std::erase_if(waters, [&](const RigidWater& water) {
        const auto frozenCount = std::ranges::count_if(water.atoms, isFrozen);
        if (frozenCount == 1 || frozenCount == 2) pinnedWaters.push_back(water);
        return frozenCount > 0;
    });
}

} // namespace quadrille
