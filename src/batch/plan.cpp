#include "batch/plan.h"

#include "core/errors.h"
#include "core/lattice.h"

#include <limits>
#include <numbers>

namespace quadrille {
namespace {

using std::numbers::pi;

Float4 rounded(Vec3 v, double w = 0)
{
    return makeFloat4(static_cast<float>(v.x), static_cast<float>(v.y), static_cast<float>(v.z),
                      static_cast<float>(w));
}

struct Lattice {
    Basis basis; ///< reduced. A slab's third vector is its unit normal
    int periodicAxes = 0;
};

Lattice latticeOf(std::span<const double> box, size_t structure)
{
    Lattice lattice;
    Basis& basis = lattice.basis;
    for (size_t n = 0; n < box.size(); n += 3) {
        const Vec3 vector{box[n], box[n + 1], box[n + 2]};
        if (!std::isfinite(dot(vector, vector)))
            throw InputError("boxes has a number for structure {} that is not finite.", structure);
        if (vector != Vec3()) basis[lattice.periodicAxes++] = vector;
    }
    if (lattice.periodicAxes == 0) return lattice;
    if (lattice.periodicAxes == 1)
        throw UnsupportedError("boxes has one vector for structure {}, but a batch takes crystals, slabs and "
                               "molecules, and no wires.",
                               structure);

    const Vec3 normal = cross(basis[0], basis[1]);
    const bool isSlab = lattice.periodicAxes == 2;
    if (isSlab ? !(norm(normal) > 1e-9 * norm(basis[0]) * norm(basis[1])) : !spansSpace(basis))
        throw InputError("boxes has a flat cell for structure {}.", structure);
    reduceBasis(basis);
    constexpr double shortest = 1e-4, longest = 1e4; // nm
    for (int axis = 0; axis < lattice.periodicAxes; ++axis)
        if (const double length = norm(basis[axis]); length < shortest || length > longest)
            throw InputError(
                "boxes repeats structure {} after {:g} nm, but that must be from {:g} nm to {:g} nm.",
                structure, length, shortest, longest);
    if (isSlab) basis[2] = 1 / norm(normal) * normal;
    return lattice;
}

} // namespace

/// Kolafa and Perram, Mol. Simul. 9, 351 (1992), give each sum an error of 2 sqrt(d / rc) exp(-depth^2) times
/// the force between neighbours, which are d apart. The margin is for crystals, whose errors add up shell by
/// shell, and costs little.
BatchPlan::BatchPlan(double tolerance) : depth_(std::sqrt(std::log(20 / tolerance))) {}

void BatchPlan::make(std::span<const int> atomCounts, std::span<const double> boxes)
{
    // Shares are there to fill a GPU with a few large structures. Each costs memory.
    constexpr int partnersPerShare = 32, mostShares = 8;
    structures_.clear();
    duals_.clear();
    counts_ = {};
    for (size_t n = 0; n < atomCounts.size(); ++n) {
        const int atomCount = atomCounts[n];
        if (atomCount < 0) throw InputError("atom_counts[{}] is {}.", n, atomCount);
        Structure& s = structures_.emplace_back(
            Structure{.atomCount = atomCount,
                      .sharesPerAtom = std::min((atomCount - 1) / partnersPerShare + 1, mostShares),
                      .cutoff2 = std::numeric_limits<float>::max()});
        duals_.emplace_back();
        if (!boxes.empty()) planCell(boxes.subspan(9 * n, 9));

        const std::array<Int64, itemKinds> items{atomCount, s.waveCount, Int64{atomCount} * s.sharesPerAtom};
        for (int kind = 0; kind < itemKinds; ++kind) {
            s.first[kind] = counts_[kind];
            if (counts_[kind] + items[kind] > mostBatchAtoms ||
                n >= size_t{mostBatchAtoms} / totalsPerStructure)
                throw UnsupportedError("The batch is too large for one call from structure {} on. Split it.",
                                       n);
            counts_[kind] += static_cast<int>(items[kind]);
        }
    }
}

/// Of the last structure.
void BatchPlan::planCell(std::span<const double> box)
{
    const size_t number = structures_.size() - 1;
    Structure& s = structures_.back();
    const auto [basis, periodicAxes] = latticeOf(box, number);
    if (periodicAxes == 0 || s.atomCount == 0) return;
    const Basis dual = dualBasis(basis);
    const double size = std::abs(signedVolume(basis));

    // The split gives the images and the waves equal costs. A slab has both for each pair.
    const double beta =
        std::sqrt(periodicAxes == 3 ? pi * std::cbrt(3.0 * s.atomCount / (size * size)) : pi / size);
    const double cutoff = depth_ / beta, waveCutoff = 2 * depth_ * beta;
    double imageCount = 1, waveCount = 1;
    for (int axis = 0; axis < periodicAxes; ++axis) {
        const double reach = cutoff * norm(dual[axis]);
        const double highest = std::floor(waveCutoff * norm(basis[axis]) / (2 * pi));
        s.basis[axis] = rounded(basis[axis], reach);
        s.waves[axis] = rounded(2 * pi * dual[axis]);
        s.highestWave[axis] = static_cast<int>(highest);
        imageCount *= 2 * reach + 1;
        waveCount *= 2 * highest + 1;
    }
    constexpr double mostTerms = 1e6;
    if (std::max(imageCount, waveCount) > mostTerms)
        throw UnsupportedError(
            "Structure {} needs {:.0f} images and {:.0f} waves, but {:.0f} is the most: its cell "
            "is too thin, or it has too many atoms for a batch.",
            number, imageCount, waveCount, mostTerms);

    if (periodicAxes == 2) s.normal = rounded(basis[2]);
    s.periodicAxes = periodicAxes;
    s.waveCount = static_cast<int>(waveCount + 1) / 2;
    s.beta = static_cast<float>(beta);
    s.cutoff2 = static_cast<float>(cutoff * cutoff);
    s.waveCutoff2 = static_cast<float>(waveCutoff * waveCutoff);
    s.inverseSize = static_cast<float>(1 / size);
    duals_.back() = std::bit_cast<DualBasis>(dual);
}

} // namespace quadrille
