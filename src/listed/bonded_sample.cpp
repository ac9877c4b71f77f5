#include "forces/force_set.h"
#include "forces/kinds.h"

namespace quadrille {
namespace {

/// Only the interactions that involve one of `atoms`, which are in ascending order.
Topology around(std::span<const int> atoms, const Topology& whole)
{
    Topology part{.atoms = whole.atoms,
                  .coulomb14Scale = whole.coulomb14Scale,
                  .periodicMolecules = whole.periodicMolecules,
                  .correctionMaps = whole.correctionMaps,
                  .splinePieces = whole.splinePieces,
                  .energyGroups = whole.energyGroups};
    const auto isChosen = [&](int atom) { return std::ranges::binary_search(atoms, atom); };
    for (const InteractionList& list : whole.interactions) {
        InteractionList kept{
            .kind = list.kind, .parameterSets = list.parameterSets, .parameterSetsB = list.parameterSetsB};
        for (int n = 0; n < list.size(); ++n) {
            const std::span<const int> members = list.atomsOf(n);
            if (std::ranges::none_of(members, isChosen)) continue;
            kept.atoms.insert(kept.atoms.end(), members.begin(), members.end());
            kept.parameterSet.push_back(list.parameterSet[n]);
        }
        if (kept.size() > 0) part.interactions.push_back(std::move(kept));
    }
    return part;
}

/// A restraint that keeps an atom out of a region pushes hardest at the centre, where the atom often starts,
/// and rounding then picks the direction. This is by how much that can change the atom's force.
double jumpOfRestraints(int atom, const Topology& topology, const Frame& frame, double rounding)
{
    const InteractionList* list = topology.find(Interaction::FlatBottomedRestraint);
    double jump = 0;
    for (int n = 0; list != nullptr && n < list->size(); ++n) {
        const InteractionParameters& p = list->parametersOf(n);
        const double radius = p[springParameter], spring = p[springParameter + 1];
        if (list->atomsOf(n)[0] != atom || radius >= 0) continue;
        const Box& box = frame.box;
        const Vec3 centre = p[anchorParameter] * box.a + p[anchorParameter + 1] * box.b +
                            p[anchorParameter + 2] * box.c +
                            Vec3{p[offsetParameter], p[offsetParameter + 1], p[offsetParameter + 2]};
        Vec3 d = box.minimumImage(frame.positions[atom] - centre);
        for (int axis = 0; axis < 3; ++axis)
            d[axis] *= static_cast<int>(p.back()) >> axis & 1;
        jump += 2 * std::abs(spring * radius) * std::min(1.0, rounding / norm(d));
    }
    return jump;
}

} // namespace

void sampleListedForces(const RunInput& input, ForceSample& sample)
{
    const RunInput part{around(sample.atoms, input.topology), input.settings, {.box = sample.frame.box}};
    const std::vector<Vec3> forces = forcesOnHost(part, {&listedForces}, sample.frame);
    const bool hasForces = std::ranges::any_of(forces, [](Vec3 f) { return dot(f, f) != 0; });
    for (size_t n = 0; n < sample.atoms.size(); ++n) {
        const int atom = sample.atoms[n];
        // Two compilers round a bond's length differently, and its spring, in kJ/mol/nm^2, magnifies that.
        constexpr double stiffestSpring = 2e6;
        sample.forces[n] += forces[atom];
        sample.tolerances[n] +=
            (hasForces ? 1e-3 * norm(forces[atom]) + stiffestSpring * sample.rounding : 0) +
            jumpOfRestraints(atom, part.topology, sample.frame, sample.rounding);
    }
}

} // namespace quadrille
