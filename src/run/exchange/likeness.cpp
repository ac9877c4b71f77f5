#include "run/exchange/likeness.h"

#include "core/slab_cell.h"
#include "fileio/digest.h"

namespace quadrille {
namespace {

/// Numbers, or ranges of them, of which only a digest is wanted.
class Fingerprint {
public:
    template <typename... Values>
    Fingerprint& add(const Values&... values)
    {
        (addOne(values), ...);
        return *this;
    }

    [[nodiscard]] std::string digest() const
    {
        return digestOf({reinterpret_cast<const char*>(numbers_.data()), numbers_.size() * sizeof(float)});
    }

private:
    /// In single precision, as the replicas' inputs may come from either build of grompp.
    template <typename T>
    void addOne(const T& value)
    {
        if constexpr (std::ranges::range<T>)
            for (const auto& one : value)
                addOne(one);
        else if constexpr (std::is_enum_v<T>)
            addOne(static_cast<int>(value));
        else
            numbers_.push_back(static_cast<float>(value) + 0.0F); // which gives zero one sign
    }

    std::vector<float> numbers_;
};

using Fingerprints = std::map<std::string, Fingerprint>;

void addInteractions(Fingerprint& print, const InteractionList& list)
{
    print.add(list.kind, list.atoms);
    for (int n = 0; n < list.size(); ++n)
        print.add(list.parametersOf(n), list.parametersInB(n));
}

void addPulling(Fingerprint& print, const PullSettings& pulling)
{
    const auto componentsOf = [](Vec3 v) { return std::array{v.x, v.y, v.z}; };
    for (const PullGroup& group : pulling.groups)
        print.add(group.atoms.size(), group.atoms, group.weights, group.pbcAtom);
    for (const PullCoordinate& one : pulling.coordinates)
        print.add(one.type, one.geometry, one.groups, one.axes, componentsOf(one.origin),
                  componentsOf(one.direction), one.start, one.rate, one.forceConstant, one.expression);
    print.add(pulling.cylinderRadius);
}

/// What the positions and velocities of one replica must fit in another.
void addMechanics(Fingerprints& prints, const RunInput& input, bool evaluates)
{
    const Topology& topology = input.topology;
    const RunSettings& settings = input.settings;
    Fingerprint &masses = prints["masses"], &frozen = prints["frozen atoms"];
    // The differences between lambda states allow for masses and constraints, but an evaluation does not.
    for (const Atom& atom : topology.atoms) {
        if (atom.isPerturbed() && !evaluates)
            masses.add(topology.perturbations[atom.perturbation].mass);
        else
            masses.add(atom.mass);
        frozen.add(atom.frozenAxes);
    }
    Fingerprint& constraints = prints["constraints"];
    for (const InteractionList& list : topology.interactions) {
        if (!isConstraint(list.kind)) continue;
        addInteractions(constraints, list);
        if (evaluates && settings.alchemy && !list.parameterSetsB.empty())
            constraints.add(settings.alchemy->lambdasAt(0)[LambdaKind::Bonded]);
    }
    if (settings.pulling && settings.pulling->has(PullType::Constraint))
        addPulling(constraints, *settings.pulling);
    prints["time steps"].add(settings.timeStep);
    prints["periodic boundaries"].add(unwrappedAxes(settings), cellStretch(settings));
    const BarostatSettings& barostat = settings.barostat;
    Fingerprint& coupling = prints["kinds of pressure coupling"].add(barostat.kind);
    if (barostat.kind != BarostatKind::None) coupling.add(static_cast<int>(barostat.type));
}

void addTopology(Fingerprints& prints, const Topology& topology)
{
    Fingerprint &charges = prints["charges"], &lennardJones = prints["Lennard-Jones parameters"];
    for (const Atom& atom : topology.atoms) {
        charges.add(atom.charge);
        lennardJones.add(atom.type);
        if (!atom.isPerturbed()) continue;
        charges.add(topology.perturbations[atom.perturbation].charge);
        lennardJones.add(topology.perturbations[atom.perturbation].type);
    }
    for (const auto [c6, c12] : topology.lennardJones.pairs)
        lennardJones.add(c6, c12);
    prints["exclusions"].add(topology.exclusions.starts, topology.exclusions.partners);

    Fingerprint &bonded = prints["bonded terms"], &restraints = prints["position restraints"];
    bonded.add(topology.coulomb14Scale);
    for (const InteractionList& list : topology.interactions)
        if (!isConstraint(list.kind))
            addInteractions(
                traitsOf(list.kind).role == InteractionRole::PositionRestraint ? restraints : bonded, list);
    for (const CorrectionMap& map : topology.correctionMaps)
        for (const CorrectionMap::Point& point : map.points)
            bonded.add(point.energy);
    bonded.add(topology.splinePieces);
}

/// The size of the mesh is left out, as grompp takes it from each replica's box.
void addPotential(Fingerprints& prints, const RunSettings& settings)
{
    const NonbondedSettings& pairs = settings.nonbonded;
    prints["cut-offs or forms of the pair forces"].add(
        pairs.coulomb, pairs.coulombCutoff, pairs.epsilonR, pairs.epsilonRf, pairs.vdwModifier,
        pairs.vdwCutoff, pairs.vdwSwitch, pairs.mesh.dispersion, settings.dispersionCorrection,
        settings.correctsRepulsion);
    prints["Ewald sums"].add(pairs.mesh.correctsSlab, pairs.mesh.surfacePermittivity, pairs.mesh.waveCounts);
    const auto [walls, kind, linearBelow, stretch] = settings.slab.value_or(SlabSettings());
    prints["walls"].add(settings.slab.has_value(), kind, linearBelow, walls[0].type, walls[0].density,
                        walls[1].type, walls[1].density);
    for (const FieldComponent& field : settings.electricField)
        prints["electric fields"].add(field.amplitude, field.frequency, field.peakTime, field.width);
    const DistanceRestraintSettings& distances = settings.distanceRestraints;
    Fingerprint& restraints = prints["distance restraints"];
    addInteractions(restraints, distances.pairs);
    if (distances.pairs.size() > 0) restraints.add(distances.forceConstant, distances.weighsEqually);
    Fingerprint& pulls = prints["pull coordinates"];
    if (settings.pulling) addPulling(pulls, *settings.pulling);

    Fingerprint &lambdas = prints["lambda vectors or init-lambda"], &softCore = prints["soft cores"];
    if (!settings.alchemy) return;
    for (const Lambdas& state : settings.alchemy->states)
        lambdas.add(state.values);
    lambdas.add(settings.alchemy->state < 0 ? settings.alchemy->start : -1);
    const SoftCore& core = settings.alchemy->softCore;
    softCore.add(core.kind, core.alpha, core.power, core.sigma, core.leastSigma, core.softensCoulomb,
                 core.vdwScale, core.coulombScale, core.gapsysSigma);
}

} // namespace

std::map<std::string, std::string> likenessOf(const RunInput& input, bool evaluates)
{
    Fingerprints prints;
    addMechanics(prints, input, evaluates);
    if (!evaluates) {
        addTopology(prints, input.topology);
        addPotential(prints, input.settings);
    }
    std::map<std::string, std::string> digests;
    for (const auto& [name, print] : prints)
        digests[name] = print.digest();
    return digests;
}

} // namespace quadrille
