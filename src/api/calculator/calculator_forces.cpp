#include "api/calculator/calculator_forces.h"

#include "api/calculator/scaled_pairs.h"
#include "api/calculator/slab.h"
#include "api/options.h"
#include "api/system.h"
#include "ewald/tuning.h"
#include "forces/kinds.h"
#include "nbnxm/nonbonded.h"
#include "nbnxm/potential/dispersion_correction.h"

namespace quadrille::api {
namespace {

void excludeToo(Topology& topology, std::span<const ScaledPair> pairs)
{
    std::vector<std::array<int, 2>> excluded;
    std::ranges::transform(pairs, std::back_inserter(excluded), &ScaledPair::atoms);
    for (int atom = 0; atom < topology.atomCount(); ++atom)
        for (const int partner : topology.exclusions.of(atom))
            excluded.push_back({atom, partner});
    topology.exclusions = Exclusions::fromPairs(topology.atomCount(), excluded);
}

NonbondedSettings potentialOfTpr(const RunSettings& settings)
{
    const MeshSettings& mesh = settings.nonbonded.mesh;
    if (settings.slab || (mesh.hasDipoleTerms() && !mesh.correctsSlab))
        throw UnsupportedError("A calculator can't take a .tpr with walls or epsilon-surface.");
    if (mesh.correctsSlab && !isTunable(settings.nonbonded))
        throw UnsupportedError(
            "A calculator takes ewald-geometry = 3dc only with coulombtype = PME, and without LJ-PME.");
    return settings.nonbonded;
}

} // namespace

NonbondedSettings potentialOf(const System& system, const Options& options)
{
    if (system.isFromTpr()) options.refusePotential({QDR_OPTION_DISPERSION_CORRECTION, QDR_OPTION_PAIRS_14});
    const NonbondedSettings potential =
        system.isFromTpr() ? potentialOfTpr(system.input().settings) : options.potential();
    if (options.correctsDispersion() && periodicAxesOf(potential) == 2)
        throw UnsupportedError("dispersion_correction is for a uniform fluid, and so not for a slab.");
    return potential;
}

ForceKinds calculatorForces()
{
    return {&checkedShortRangeForces, &scaledPairForces, &looseExclusionForces, &meshForces, &slabForces,
            &dispersionCorrection};
}

Topology nonbondedPartOf(const System& system, const NonbondedSettings& settings, bool withPairs)
{
    const Topology& whole = system.input().topology;
    Topology part{.atoms = whole.atoms, .lennardJones = whole.lennardJones, .exclusions = whole.exclusions};
    for (Atom& atom : part.atoms)
        atom = {.charge = atom.charge, .type = atom.type};
    const std::vector<ScaledPair> pairs = withPairs ? scaledPairsOf(whole) : std::vector<ScaledPair>();
    assignScaledPairs(part, pairs);
    if (!pairs.empty() && !system.isFromTpr()) excludeToo(part, pairs);

    // No bond is known to hold an excluded pair within the cut-off, so under PME they are all loose.
    InteractionList loose{.kind = Interaction::LooseExclusion, .parameterSets = {{}}};
    for (int atom = 0; atom < part.atomCount() && settings.hasMesh(); ++atom)
        for (const int partner : part.exclusions.of(atom)) {
            if (partner < atom) continue;
            loose.atoms.insert(loose.atoms.end(), {atom, partner});
            loose.parameterSet.push_back(0);
        }
    // Even an empty list keeps a domain from leaving the copies of the pairs' atoms to the bonded terms.
    if (loose.size() > 0 || !pairs.empty()) part.interactions.push_back(std::move(loose));
    return part;
}

std::vector<float> chargesOf(const Topology& topology)
{
    std::vector<float> charges(topology.atoms.size());
    std::ranges::transform(topology.atoms, charges.begin(),
                           [](const Atom& atom) { return static_cast<float>(atom.charge); });
    return charges;
}

} // namespace quadrille::api
