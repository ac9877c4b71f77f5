// What the reference positions in a file mean depends on refcoord-scaling, which comes long after them.
#include "fileio/tpr/parts.h"

#include <fmt/format.h>

#include <utility>

namespace quadrille::tpr {

void readRestraintScaling(ParameterCursor& in, Topology& topology, std::span<const int> groupOfAtom,
                          int periodicAxisCount)
{
    const std::string_view scaling = in.choice({"No", "All", "COM"}, "refcoord-scaling");
    // The centres of mass, in fractions of the box vectors. Newer files have one for each of comm-grps.
    const bool byGroup = in.version >= since::severalRestraintCentres;
    const std::vector<Vec3> centres = in.rows("posres-com", byGroup ? in.count("rrr rrr") : 1);
    const std::vector<Vec3> centresB = in.rows("posres-comB", centres.size());
    if (!byGroup && (scaling != "COM" || !topology.has(isPositionRestraint)))
        for (const char* name : {"posres-com", "posres-comB"}) { // GROMACS drops those that are unused
            in.forget({name});
            in.startRow(name, fmt::format("   {} (0x3):", name));
        }
    if (scaling == "No") return;

    const auto anchor = [&](InteractionParameters& p, std::span<const Vec3> ofGroups, int group) {
        for (int axis = 0; axis < periodicAxisCount; ++axis)
            p[anchorParameter + axis] =
                scaling == "All"
                    ? std::exchange(p[offsetParameter + axis], 0)
                    : ofGroups[in.checkIndex(group, ofGroups.size(), "the centre of a restraint")][axis];
    };
    for (InteractionList& list : topology.interactions)
        for (int n = 0; isPositionRestraint(list.kind) && n < list.size(); ++n) {
            const int set = list.parameterSet[n]; // which no other shares
            const int group = byGroup && !groupOfAtom.empty() ? groupOfAtom[list.atomsOf(n)[0]] : 0;
            anchor(list.parameterSets[set], centres, group);
            anchor(list.parameterSetsB[set], list.kind == Interaction::PositionRestraint ? centresB : centres,
                   group);
        }
}

} // namespace quadrille::tpr
