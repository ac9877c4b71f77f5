#include "nbnxm/plan/missed_pairs.h"

#include "core/units.h"
#include "nbnxm/plan/density.h"
#include "nbnxm/potential/pair_model.h"
#include "nbnxm/potential/radial_terms.h"

#include <map>
#include <numbers>

namespace quadrille {
namespace {

using std::numbers::pi;

/// Gaussian tails are followed for this many standard deviations.
constexpr double tailLength = 5;

struct AtomClass {
    Mobility mobility; ///< that of the most mobile
    double count = 0, netCharge = 0, grossCharge = 0;
    std::map<int, double> countOfType;
};

/// Atoms whose mobilities are within a factor of 1.4 share a class, which keeps the classes few.
std::vector<AtomClass> classify(const PairModel& model, const std::vector<Mobility>& mobility)
{
    const auto bin = [](double variance) {
        return variance > 0 ? std::floor(2 * std::log2(variance)) : -1e9;
    };
    std::map<std::pair<double, double>, AtomClass> byBins;
    for (const int atom : model.activeAtoms) {
        const Mobility& own = mobility[atom];
        AtomClass& kind = byBins[{bin(own.flight), bin(own.rotation)}];
        kind.mobility = {std::max(kind.mobility.flight, own.flight),
                         std::max(kind.mobility.rotation, own.rotation),
                         std::max(kind.mobility.arm, own.arm)};
        kind.count += 1;
        kind.netCharge += model.charges[atom];
        kind.grossCharge += std::abs(model.charges[atom]);
        kind.countOfType[model.types[atom]] += 1;
    }
    std::vector<AtomClass> classes;
    classes.reserve(byBins.size());
    for (auto& [bins, kind] : byBins)
        classes.push_back(std::move(kind));
    return classes;
}

/// The chance that a pair now `depth` inside the radius is not in the list: the integral, over its distance x
/// beyond the radius at the time, of the share absent at x times a Gaussian in depth + x.
double chanceOfAbsence(const ListShape& shape, double depth, double spread)
{
    const double z = depth / spread;
    const double tail = 0.5 * std::erfc(z / std::numbers::sqrt2),
                 peak = std::exp(-z * z / 2) / std::sqrt(2 * pi);
    const double x = spread * (peak - z * tail), x2 = spread * spread * ((1 + z * z) * tail - z * peak);
    return std::clamp(shape.absent[0] * tail + shape.absent[1] * x + shape.absent[2] * x2, 0.0, tail);
}

/// Cuts what lies inside `cutoff` into shells, and calls `visit(r, volume)` with the part of each one's
/// volume that the list misses.
template <typename Visit>
void forEachShell(const ListShape& shape, double radius, double cutoff, double spread, const Visit& visit)
{
    constexpr int shellCount = 16;
    const double buffer = radius - cutoff;
    const double thickness =
        std::min(std::hypot(buffer, tailLength * spread) - buffer, cutoff / 2) / shellCount;
    for (int shell = 0; shell < shellCount; ++shell) {
        const double r = cutoff - (shell + 0.5) * thickness;
        visit(r, 4 * pi * r * (radius + spread) * thickness * chanceOfAbsence(shape, radius - r, spread));
    }
}

PairModel strongestModelOf(const Topology& topology, const NonbondedSettings& settings)
{
    if (topology.perturbations.empty()) return {topology, settings};
    Topology strongest{.atoms = topology.atoms, .lennardJones = topology.lennardJones};
    for (Atom& atom : strongest.atoms)
        atom = topology.atItsStrongest(atom);
    return {strongest, settings};
}

} // namespace

MissedPairs::MissedPairs(const RunInput& input, double leastTemperature)
    : settings_(input.settings.nonbonded), constants_(pairConstants(settings_)),
      atomCount_(input.topology.atomCount())
{
    const PairModel model = strongestModelOf(input.topology, settings_);
    activeAtomCount_ = static_cast<int>(model.activeAtoms.size());
    ljShare_ = ljShare(model);
    density_ = localDensity(model, input.start, settings_.cutoff());

    const std::vector<AtomClass> classes = classify(model, mobilities(input, leastTemperature));
    for (size_t first = 0; first < classes.size(); ++first)
        for (size_t second = 0; second <= first; ++second) {
            const AtomClass &a = classes[first], &b = classes[second];
            const double once = first == second ? 0.5 : 1;
            ClassPair pair{.first = a.mobility,
                           .second = b.mobility,
                           .count = once * a.count * b.count,
                           .netCharges = once * a.netCharge * b.netCharge,
                           .grossCharges = once * a.grossCharge * b.grossCharge};
            for (const auto& [typeA, countA] : a.countOfType)
                for (const auto& [typeB, countB] : b.countOfType) {
                    const Float2 lj =
                        model.ljTable[static_cast<size_t>(typeA) * model.variant.typeCount + typeB];
                    pair.c6 += once * countA * countB * lj.x / 6;
                    pair.c12 += once * countA * countB * lj.y / 12;
                }
            classPairs_.push_back(pair);
        }
}

/// The edge of the bounding box of so many random points in their share of the volume. Sparse atoms may be
/// clumped in ways that the density doesn't tell, so their wide boxes are not relied on.
double MissedPairs::clusterWidth(int clusterSize) const
{
    return std::min(std::cbrt(clusterSize / density_) * (clusterSize - 1) / (clusterSize + 1),
                    settings_.cutoff());
}

/// A few clusters are partly filled, and in a tiny system those are all there is.
double MissedPairs::unshelteredShare(int clusterSize) const
{
    return static_cast<double>(clusterSize) / std::max(activeAtomCount_, clusterSize);
}

ListShape MissedPairs::atomsNearCluster(int clusterSize) const
{
    // A pair just beyond the radius is absent only if no other atom of the cluster is nearer to the j-atom.
    // The others lie evenly behind the nearest.
    const double reach = 0.6 * clusterWidth(clusterSize);
    const double nearest = std::pow(1 + reach / settings_.cutoff(), 2) / clusterSize;
    return {reach, {nearest + unshelteredShare(clusterSize), 1 / (2 * reach), 0}};
}

ListShape MissedPairs::boxesNearBox(int clusterSize) const
{
    // A fit to clusters of random points. The linear term is from atoms that lie on a face of their box.
    const double width = clusterWidth(clusterSize);
    const double onFace = 0.3 / clusterSize + 0.12 * width / settings_.cutoff();
    return {1.4 * width, {unshelteredShare(clusterSize), onFace / width, 0.25 / (width * width)}};
}

double MissedPairs::leastRadius(double age) const
{
    double radius = settings_.cutoff();
    for (const ClassPair& pair : classPairs_)
        radius = std::max(radius,
                          (settings_.cutoff() + settings_.narrowing()) / 2 + tailLength * pair.spread(age));
    return radius;
}

double MissedPairs::widestSpread(double age) const
{
    double variance = 0;
    for (const ClassPair& pair : classPairs_)
        variance = std::max(variance, pair.first.variance(age));
    return std::sqrt(variance);
}

double MissedPairs::furthestMove(double age, double margin) const
{
    return widestSpread(age) * (std::sqrt(2 * std::log(activeAtomCount_ + 1.0)) + margin);
}

Losses MissedPairs::losses(const ListShape& shape, double radius, double age) const
{
    if (classPairs_.empty()) return {};
    const int ending = ljEndingOf(settings_.vdwModifier);
    // In a narrowed list, only the i-atoms with LJ bring a j-atom in at the full radius.
    ListShape forLj = shape;
    for (double& share : forLj.absent)
        share /= shape.narrowing > 0 ? ljShare_ : 1;
    double pairs = 0, net = 0, gross = 0, virial = 0;
    for (const ClassPair& pair : classPairs_) {
        const double spread = pair.spread(age);
        if (!(spread > 0)) continue;
        // The energy lost is the work of the force since the cut-off, whatever the potential is there.
        const auto addTerm = [&](const ListShape& own, double reach, double cutoff, double netFactor,
                                 double grossFactor, const auto& termAt) {
            const double atCutoff = termAt(cutoff).energy;
            forEachShell(own, reach, cutoff, spread, [&](double r, double volume) {
                const radial::PairTerm term = termAt(r);
                net += netFactor * volume * (term.energy - atCutoff);
                gross += grossFactor * volume * std::abs(term.energy - atCutoff);
                virial += netFactor * volume * term.forceOverR * r * r;
            });
        };
        addTerm(forLj, radius, settings_.vdwCutoff, 1, 1,
                [&](double r) { return radial::lennardJonesAt(constants_, ending, pair.c6, pair.c12, r); });
        if (pair.grossCharges > 0)
            addTerm(shape, radius - shape.narrowing,
                    settings_.split ? settings_.split->cutoff : settings_.coulombCutoff, pair.netCharges,
                    pair.grossCharges, [&](double r) { return radial::coulombAt(constants_, 1, r); });
        forEachShell(shape, radius, settings_.cutoff(), spread,
                     [&](double /*r*/, double volume) { pairs += pair.count * volume; });
    }
    const double occupiedVolume = activeAtomCount_ / density_, perAtom = 1 / (occupiedVolume * atomCount_);
    return {pairs * perAtom, std::abs(net) * perAtom, gross * perAtom,
            barPerPressureUnit * std::abs(virial) / (3 * occupiedVolume * occupiedVolume)};
}

} // namespace quadrille
