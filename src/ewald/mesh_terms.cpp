#include "ewald/mesh_terms.h"

#include "core/precise_math.h"
#include "ewald/kernels/mesh_piece.h"
#include "nbnxm/potential/ewald_split.h"
#include "nbnxm/potential/pair_model.h"
#include "nbnxm/potential/split_shape.h"

#include <numbers>

namespace quadrille {
namespace {

/// A point has room for the full source of eight atoms, and for a cell that is ten times as dense as water.
/// Empty if all sources are zero.
std::optional<float> scaleFor(const MeshTerm& term, const Topology& topology, double cellVolume,
                              double chargeBound)
{
    constexpr double atomsOnOnePoint = 8, greatestDensity = 1000; // 1/nm^3
    double largest = 0, sum = 0;
    for (const Atom& atom : topology.atoms) {
        const auto [inA, inB] = term.endsOf(topology.endsOf(atom));
        const float size = std::max({std::abs(inA), std::abs(inB), std::abs(inB - inA),
                                     term.isDispersion() ? 0 : static_cast<float>(chargeBound)});
        largest = std::max<double>(largest, size);
        sum += size;
    }
    if (sum == 0) return {};
    const double room = std::min(sum, largest * (atomsOnOnePoint + greatestDensity * cellVolume));
    return std::ldexp(1.0F, std::min(std::ilogb(int{largestMeshSum} / room), 100));
}

/// Calls `add(coupling, sourceOfType)` for terms whose energies sum to -C6 times the smooth part.
template <typename Add>
void addDispersionFields(const Topology& topology, DispersionMesh rule, const Add& add)
{
    std::vector<MeshDispersion> ofType;
    ofType.reserve(topology.lennardJones.typeCount);
    for (int type = 0; type < topology.lennardJones.typeCount; ++type)
        ofType.emplace_back(topology.lennardJones(type, type), rule);
    if (rule == DispersionMesh::Geometric) return add(-1, [&](int type) { return ofType[type].strength; });

    // The binomial expansion pairs the kth power of one radius with the (6 - k)th of the other, and each such
    // product is a difference of two squares. In units of a typical radius, little is lost in that.
    double weights = 0, unit = 0;
    for (const Atom& atom : topology.atoms) {
        const MeshDispersion& own = ofType[topology.atItsStrongest(atom).type];
        weights += own.strength * wholePower(own.radius, 3);
        unit += own.strength * wholePower(own.radius, 4);
    }
    if (weights == 0) return;
    unit /= weights;
    const auto moment = [&](int type, int k) {
        return ofType[type].strength * wholePower(unit, 3) * wholePower(ofType[type].radius / unit, k);
    };
    constexpr std::array binomials{1.0, 6.0, 15.0, 20.0};
    add(-binomials[3], [&](int type) { return moment(type, 3); });
    for (int k = 0; k < 3; ++k)
        for (const int sign : {1, -1})
            add(-sign * binomials[k] / 2,
                [&](int type) { return moment(type, k) + sign * moment(type, 6 - k); });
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
    const auto add = [&](const EwaldSplit& split, double coupling, std::vector<float> sourceOfType) {
        MeshTerm term{.sourceOfType = std::move(sourceOfType)};
        const std::optional<float> scale = scaleFor(term, topology, cellVolume, settings.chargeBound);
        if (coupling == 0 || !scale) return;
        term.smooth = smoothTermOf(split, settings.split, coupling);
        term.scale = *scale;
        term.changes = std::ranges::any_of(topology.perturbations, [&](const Perturbation& atom) {
            const auto [inA, inB] = term.endsOf(atom);
            return inA != inB;
        });
        terms.push_back(std::move(term));
    };
    if (settings.hasCoulombMesh()) add(EwaldSplit::ofCoulomb(settings), coulombFactor(settings), {});
    if (!settings.hasDispersionMesh()) return terms;
    const EwaldSplit split = EwaldSplit::ofDispersion(settings);
    addDispersionFields(topology, settings.mesh.dispersion, [&](double coupling, const auto& sourceOf) {
        std::vector<float> sourceOfType(topology.lennardJones.typeCount);
        for (int type = 0; type < std::ssize(sourceOfType); ++type)
            sourceOfType[type] = static_cast<float>(sourceOf(type));
        add(split, coupling, std::move(sourceOfType));
    });
    return terms;
}

} // namespace quadrille
