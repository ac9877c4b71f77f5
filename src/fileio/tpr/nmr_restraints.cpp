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

void readNmrRestraints(ParameterCursor& in, const Grouping& fit, RunSettings& settings, Topology& topology,
                       Refusals& refusals)
{
    const bool isEnsemble = in.choice({"No", "Simple", "Ensemble"}, "disre") == "Ensemble";
    DistanceRestraintSettings& distances = settings.distanceRestraints;
    distances = {in.choice({"Conservative", "Equal"}, "disre-weighting") == "Equal",
                 in.boolean("disre-mixed"), in.real("dr-fc"), in.real("dr-tau"), in.integer("nstdisreout")};
    takePairs(topology, distances.pairs);
    refusals.addIf(isEnsemble && distances.pairs.size() > 0, "disre = ensemble");
    checkAveraging(distances, "disre-tau", "nstdisreout");
    if (settings.minimises()) distances.memory = 0;

    OrientationRestraintSettings& orientations = settings.orientationRestraints;
    orientations = {in.real("orire-fc"), in.real("orire-tau"), in.integer("nstorireout")};
    takePairs(topology, orientations.pairs);
    checkAveraging(orientations, "orire-tau", "nstorireout");
    constexpr int mostExperiments = 10000, highestPower = 100;
    for (const InteractionParameters& p : orientations.pairs.parameterSets) {
        requireOption(p[0] >= 0 && p[0] < mostExperiments, "an orientation restraint's experiment", p[0] + 1);
        requireOption(p[1] >= 0 && p[1] <= highestPower, "an orientation restraint's alpha", p[1]);
    }
    for (int atom = 0; orientations.pairs.size() > 0 && atom < topology.atomCount(); ++atom)
        if (fit.groupOfAtom.empty() || fit.groupOfAtom[atom] == 0) orientations.fitAtoms.push_back(atom);
}

} // namespace quadrille::tpr
