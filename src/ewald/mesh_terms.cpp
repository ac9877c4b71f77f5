#include "ewald/mesh_terms.h"

#include "ewald/kernels/mesh_piece.h"
#include "nbnxm/potential/ewald_split.h"
#include "nbnxm/potential/pair_model.h"
#include "nbnxm/potential/split_shape.h"

#include <numbers>

namespace quadrille {
namespace {

/// A point has room for the full source of eight atoms, and for a cell that is ten times as dense as water.
float scaleFor(std::span<const float> sources, double cellVolume)
{
    constexpr double atomsOnOnePoint = 8, greatestDensity = 1000; // 1/nm^3
    double largest = 0, sum = 0;
    for (const float source : sources) {
        largest = std::max<double>(largest, std::abs(source));
        sum += std::abs(source);
    }
    const double room = std::min(sum, largest * (atomsOnOnePoint + greatestDensity * cellVolume));
    return static_cast<float>(std::exp2(std::min(std::floor(std::log2(int{largestMeshSum} / room)), 100.0)));
}

/// Calls `add(coupling, sourceOf)` for terms whose energies sum to -C6 times the smooth part.
template <typename Add>
void addDispersionFields(const Topology& topology, DispersionMesh rule, const Add& add)
{
    std::vector<MeshDispersion> ofType;
    ofType.reserve(topology.lennardJones.typeCount);
    for (int type = 0; type < topology.lennardJones.typeCount; ++type)
        ofType.emplace_back(topology.lennardJones(type, type), rule);
    if (rule == DispersionMesh::Geometric)
        return add(-1, [&](const Atom& atom) { return ofType[atom.type].strength; });

    // The binomial expansion pairs the kth power of one radius with the (6 - k)th of the other, and each such
    // product is a difference of two squares. In units of a typical radius, little is lost in that.
    double weights = 0, unit = 0;
    for (const Atom& atom : topology.atoms) {
        const MeshDispersion& own = ofType[atom.type];
        weights += own.strength * std::pow(own.radius, 3);
        unit += own.strength * std::pow(own.radius, 4);
    }
    if (weights == 0) return;
    unit /= weights;
    const auto moment = [&](const Atom& atom, int k) {
        return ofType[atom.type].strength * std::pow(unit, 3) * std::pow(ofType[atom.type].radius / unit, k);
    };
    constexpr std::array binomials{1.0, 6.0, 15.0, 20.0};
    add(-binomials[3], [&](const Atom& atom) { return moment(atom, 3); });
    for (int k = 0; k < 3; ++k)
        for (const int sign : {1, -1})
            add(-sign * binomials[k] / 2,
                [&](const Atom& atom) { return moment(atom, k) + sign * moment(atom, 6 - k); });
}

SmoothTerm smoothTermOf(const EwaldSplit& gaussian, const std::optional<PolynomialSplit>& split,
                        double coupling)
{
    if (!split)
        return {gaussian.power == 1 ? gaussianCoulomb : gaussianDispersion, float(coupling),
                float(gaussian.beta)};
    const double atOrigin =
        -2 * std::numbers::pi * split->cutoff * split->cutoff * SplitShape(*split).secondMoment();
    return {polynomialCoulomb, float(coupling), 0, float(split->cutoff), float(atOrigin)};
}

} // namespace

std::vector<MeshTerm> meshTermsOf(const Topology& topology, const NonbondedSettings& settings,
                                  double cellVolume)
{
    std::vector<MeshTerm> terms;
    const auto adderFor = [&](const EwaldSplit& split) {
        return [&, split](double coupling, const auto& sourceOf) {
            std::vector<float> sources(topology.atoms.size());
            std::ranges::transform(topology.atoms, sources.begin(),
                                   [&](const Atom& atom) { return static_cast<float>(sourceOf(atom)); });
            if (coupling == 0 || std::ranges::count(sources, 0) == std::ssize(sources)) return;
            const float scale = scaleFor(sources, cellVolume);
            terms.push_back({smoothTermOf(split, settings.split, coupling), std::move(sources), scale});
        };
    };
    if (settings.hasCoulombMesh())
        adderFor(EwaldSplit::ofCoulomb(settings))(coulombFactor(settings),
                                                  [](const Atom& atom) { return atom.charge; });
    if (settings.hasDispersionMesh())
        addDispersionFields(topology, settings.mesh.dispersion, adderFor(EwaldSplit::ofDispersion(settings)));
    return terms;
}

} // namespace quadrille
