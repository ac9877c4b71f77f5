#include "fileio/tpr/parts.h"

namespace quadrille::tpr {
namespace {

/// Moves the list of that kind out of the topology, if it has one.
void takePairs(Topology& topology, InteractionList& pairs)
{
    const auto found = std::ranges::find(topology.interactions, pairs.kind, &InteractionList::kind);
    if (found == topology.interactions.end()) return;
    pairs = std::move(*found);
    pairs.parameterSetsB.clear();
    topology.interactions.erase(found);
}

/// Those of either kind, which have no effect without restraints.
void checkAveraging(const auto& options, const char* memoryName, const char* intervalName)
{
    if (options.pairs.size() == 0) return;
    requireOption(options.memory >= 0, memoryName, options.memory);
    requireOption(options.outputInterval >= 0, intervalName, options.outputInterval);
}

} // namespace

void readNmrRestraints(ParameterCursor& in, RunSettings& settings, Topology& topology, Refusals& refusals)
{
    const bool isEnsemble = in.choice({"No", "Simple", "Ensemble"}, "disre") == "Ensemble";
    DistanceRestraintSettings& distances = settings.distanceRestraints;
    distances = {in.choice({"Conservative", "Equal"}, "disre-weighting") == "Equal",
                 in.boolean("disre-mixed"), in.real("dr-fc"), in.real("dr-tau"), in.integer("nstdisreout")};
    takePairs(topology, distances.pairs);
    refusals.addIf(isEnsemble && distances.pairs.size() > 0, "disre = ensemble");
    checkAveraging(distances, "disre-tau", "nstdisreout");
    if (settings.minimises()) distances.memory = 0;
    in.noteAll("rri", {"orire-fc", "orire-tau", "nstorireout"});
    refusals.addIf(topology.find(Interaction::OrientationRestraint), "[ orientation_restraints ]");
}

} // namespace quadrille::tpr
