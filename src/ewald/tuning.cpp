#include "ewald/tuning.h"

#include "core/precise_math.h"
#include "domdec/first_rank.h"
#include "ewald/split_costs.h"
#include "nbnxm/plan/density.h"
#include "nbnxm/potential/ewald_split.h"
#include "nbnxm/potential/pair_model.h"

#include <fmt/ranges.h>

#include <numbers>

namespace quadrille {
namespace {

/// The time of the parts of a step that depend on the split.
struct StepCost {
    SplitCosts costs;
    double atomCount = 0, density = 0; ///< of the atoms with a charge or LJ; 1/nm^3
    double ljShare = 0;                ///< of those
    double fullCutoff = 0;             ///< nm
    int energyInterval = 1;

    [[nodiscard]] double withoutPoints(double cutoff, int termCount, int order) const
    {
        const auto pairsWithin = [&](double radius) {
            return atomCount * density * 2 * std::numbers::pi / 3 *
                   wholePower(radius + costs.clusterReach, 3);
        };
        // A list that is narrower than the input's cut-off is pruned twice more for each step with energies.
        const double all = pairsWithin(fullCutoff),
                     prunings = cutoff < fullCutoff ? 2.0 * all / energyInterval : 0;
        const double pairs = ljShare * all + (1 - ljShare) * pairsWithin(cutoff) + prunings;
        return pairs * costs.ofPair(termCount) + atomCount * costs.ofAtom(order);
    }
};

StepCost stepCostOf(const RunInput& input, const Box& box, const DeviceTraits& device,
                    const Communicator& ranks)
{
    const NonbondedSettings& settings = input.settings.nonbonded;
    const PairModel model(input.topology, settings);
    StepCost cost{.costs = SplitCosts::on(device, ranks, box.volume()),
                  .atomCount = static_cast<double>(model.activeAtoms.size()),
                  .density = localDensity(model, input.start, settings.cutoff()) * input.start.box.volume() /
                             box.volume(),
                  .ljShare = ljShare(model),
                  .fullCutoff = settings.coulombCutoff,
                  .energyInterval = RunSettings().energyInterval};
    if (!device.reproducible) cost.energyInterval = std::max(input.settings.energyInterval, 1);
    return cost;
}

/// Gives the split its best bandwidth, by golden sections, and returns its error relative to `allowed`.
double fitBandwidth(PolynomialSplit& split, const MeshErrors& mesh, const ForceErrors& allowed)
{
    const auto errorAt = [&](double bandwidth) {
        return mesh.of(SplitShape(split.termCount, bandwidth), split.cutoff).relativeTo(allowed);
    };
    constexpr double section = std::numbers::phi - 1;
    double near = 2, far = 5.0 * split.termCount, best = near + section * (far - near), least = errorAt(best);
    while (std::abs(far - near) > 0.25) {
        const double other = near + far - best, error = errorAt(other);
        if (error < least)
            far = std::exchange(best, other), least = error;
        else
            near = std::exchange(far, other);
    }
    split.bandwidth = std::rint(16 * best) / 16;
    return errorAt(split.bandwidth);
}

std::optional<PolynomialSplit> cheapestSplit(const NonbondedSettings& settings, const ChargeSums& charges,
                                             const Box& box, const ForceErrors& allowed, const StepCost& cost)
{
    const int inputTerms = EwaldSplit::ofCoulomb(settings).fit().termCount;
    double leastCost = cost.withoutPoints(cost.fullCutoff, inputTerms, settings.mesh.order) +
                       cost.costs.ofMesh(settings.mesh.size);
    const auto meshes = meshesFor(box, std::min(leastCost / cost.costs.point, mostMeshPoints / 2));

    std::optional<PolynomialSplit> cheapest;
    for (const auto& [order, termCount] : {std::pair{4, 4}, {5, 4}, {5, 5}, {6, 6}, {6, 8}})
        for (const double share : {1.0, 0.9, 0.85, 0.8, 0.75, 0.7, 0.65, 0.6}) {
            PolynomialSplit split{
                .cutoff = share * settings.coulombCutoff, .termCount = termCount, .order = order};
            const double fixedCost = cost.withoutPoints(share * cost.fullCutoff, termCount, order);
            const auto isTooCoarse = [&](const std::array<int, 3>& size) {
                split.meshSize = size;
                return !(fitBandwidth(split, MeshErrors(charges, box, asVector(size), split.order),
                                      allowed) <= errorMargin);
            };
            const auto end = std::ranges::partition_point(meshes, [&](const std::array<int, 3>& size) {
                return fixedCost + cost.costs.ofMesh(size) < leastCost;
            });
            if (end == meshes.begin() || isTooCoarse(end[-1])) continue;
            std::ignore = isTooCoarse(*std::partition_point(meshes.begin(), end - 1, isTooCoarse));
            leastCost = fixedCost + cost.costs.ofMesh(split.meshSize);
            cheapest = split;
        }
    return cheapest;
}

} // namespace

bool isTunable(const NonbondedSettings& settings)
{
    return settings.hasCoulombMesh() && !settings.hasDispersionMesh() && coulombFactor(settings) != 0 &&
           settings.mesh.waveCounts[0] == 0;
}

std::vector<std::array<int, 3>> meshesFor(const Box& box, double mostPoints)
{
    const Vec3 lengths{norm(box.a), norm(box.b), norm(box.c)};
    std::vector<std::array<int, 3>> meshes{{fewestPoints, fewestPoints, fewestPoints}};
    for (std::array size = meshes.back(); 1.0 * size[0] * size[1] * size[2] <= mostPoints;
         meshes.push_back(size)) {
        const Vec3 spacings{lengths.x / size[0], lengths.y / size[1], lengths.z / size[2]};
        for (int axis = 0; axis < 3; ++axis)
            if (spacings[axis] > 0.99 * std::max({spacings.x, spacings.y, spacings.z}))
                size[axis] = smoothMeshSize(size[axis] + 1);
    }
    return meshes;
}

int smoothMeshSize(double least)
{
    constexpr int mostPoints = 1 << 20;
    for (auto size = static_cast<int>(std::clamp<double>(std::ceil(least), fewestPoints, mostPoints));;
         ++size) {
        int rest = size;
        for (const int prime : {2, 3, 5, 7})
            while (rest % prime == 0)
                rest /= prime;
        if (rest == 1 && size % 2 == 0) return size;
    }
}

std::optional<PolynomialSplit> chooseSplit(const RunInput& input, const Box& box, const DeviceTraits& device,
                                           const Communicator& ranks)
{
    const NonbondedSettings& settings = input.settings.nonbonded;
    const ChargeSums charges = ChargeSums::of(input.topology);
    if (!isTunable(settings) || !fromFirst(ranks, [&] { return charges.fourthPowers > 0; })) return {};
    box.check(settings.cutoff());

    // The ranks may have different kinds of device.
    const std::optional<PolynomialSplit> split = fromFirst(ranks, [&] {
        return cheapestSplit(settings, charges, box, MeshErrors::ofInput(charges, box, settings),
                             stepCostOf(input, box, device, ranks));
    });
    // Under mts, the mesh's forces must vary no faster than the input's. This is the window's own beta.
    const double beta = split ? std::sqrt(split->bandwidth / 2) / split->cutoff : 0;
    const bool isSlow = (input.settings.multipleTimeSteps.slowForces & SlowMesh) != 0;
    return isSlow && beta > EwaldSplit::ofCoulomb(settings).beta ? std::nullopt : split;
}

std::string describeEwaldSum(const RunInput& input, const Box& box)
{
    const NonbondedSettings& settings = input.settings.nonbonded;
    const ChargeSums charges = ChargeSums::of(input.topology);
    if (!settings.hasCoulombMesh() || !(charges.fourthPowers > 0)) return {};
    if (const MeshSettings& mesh = settings.mesh; mesh.waveCounts[0] > 0)
        return fmt::format(
            "Note: the Ewald sum over the waves up to {} is computed by PME of order {}, on a\n"
            "mesh of {}. The two agree to about 1e-5.\n",
            fmt::join(mesh.waveCounts, ", "), mesh.order, fmt::join(mesh.size, " x "));
    const auto line = [&](const char* label, const std::string& kind, double cutoff, int order,
                          const std::array<int, 3>& size, const ForceErrors& errors) {
        return fmt::format("  {:7} {:31} cut-off {:.3f} nm, order {}, mesh {}, error {:.3g}\n", label,
                           kind + ',', cutoff, order, fmt::join(size, " x "),
                           coulombFactor(settings) * errors.ofRandomCharges());
    };
    std::string text =
        "Ewald sum, with the RMS error of the force on charges at random places, in kJ/mol/nm:\n" +
        line("input:", fmt::format("Gaussian, ewald-rtol {:.3g}", settings.mesh.coulombTolerance),
             settings.coulombCutoff, settings.mesh.order, settings.mesh.size,
             MeshErrors::ofInput(charges, box, settings));
    const std::optional<PolynomialSplit>& split = settings.split;
    if (!split) return text + "  The input's settings are used.\n";
    return text + line("chosen:",
                       fmt::format("polynomial, {} terms, c = {:.2f}", split->termCount, split->bandwidth),
                       split->cutoff, split->order, split->meshSize,
                       MeshErrors(charges, box, asVector(split->meshSize), split->order)
                           .of(SplitShape(*split), split->cutoff));
}

} // namespace quadrille
