#include "nbnxm/plan/list_plan.h"

#include "core/moving_box.h"
#include "nbnxm/kernels/list_layout.h"
#include "nbnxm/plan/missed_pairs.h"

#include <limits>
#include <numbers>

namespace quadrille {
namespace {

/// The time of one pass over a list, in ns, for water at an inner radius of 1.02 nm and an outer one of 1.15.
struct PassCost {
    double perAtom;
    double oneRow = 0; ///< what a GPU takes to work along a row, however few there are
    double fixed = 0;  ///< the only part that does not grow with the rows' length
};

struct Costs {
    PassCost forces, prune, search;
};

// Only the ratios within a row matter. They are those of an H200, and of one Zen 4 core.
constexpr Costs gpuCosts{.forces{0.5}, .prune{0.32, 4e3, 3e3}, .search{1.3, 40e3, 130e3}};
constexpr Costs cpuCosts{.forces{200}, .prune{120}, .search{600}};

// On a reproducible device the forces cost more. Most of a GPU's wait for a pruning is hidden, and its
// searches also bear the cost of the lists that go stale.
constexpr Costs exactGpuCosts{.forces{0.75}, .prune{0.27, 1e3}, .search{2.4, 40e3, 100e3}};
constexpr Costs exactCpuCosts{.forces{300}, .prune = cpuCosts.prune, .search = cpuCosts.search};

/// Of the lists. They leave the rest of 2 kB for the state, and on the host for the input and the outputs
/// too. Watched lists may take twice as much.
constexpr double mostGpuBytesPerAtom = 1300, mostHostBytesPerAtom = 1100;

/// The tolerance bounds the gross drift. GROMACS's users are used to a real drift this much smaller. With
/// the same share, a large system would drift faster under a polynomial split than under the Gaussian.
double netDriftShare(const NonbondedSettings& settings)
{
    return settings.split ? 0.03 : 0.06;
}

constexpr std::array intervals{1, 2, 4, 5, 8, 10, 20, 25, 40, 50, 100, 125, 200, 250, 500, 1000};
constexpr double unusable = std::numeric_limits<double>::infinity();

class Planner {
public:
    Planner(const RunInput& input, const DeviceTraits& device, Workers workers, const SeenMotion& seen)
        : missed_(input, seen.temperature), seen_(seen), accuracy_(input.settings.listAccuracy),
          netShare_(netDriftShare(input.settings.nonbonded)), timeStep_(std::abs(input.settings.timeStep)),
          cutoff_(input.settings.nonbonded.cutoff()), longestRadius_(0.98 * input.start.box.smallestHeight()),
          atomCount_(input.topology.atomCount()), workers_(workers), clusterSize_(device.clusterSize),
          onGpu_(device.backend != Backend::Host), isExact_(device.reproducible),
          missesNoPair_(isExact_ || seen.isViolent || boxMayShear(input.settings)),
          inner_(missed_.atomsNearCluster(clusterSize_)), outer_(missed_.outerList(device)),
          searched_(missed_.boxesNearBox(clusterSize_))
    {
        inner_.narrowing = input.settings.nonbonded.narrowing();
        if (onGpu_) outer_.narrowing = inner_.narrowing;
    }

    [[nodiscard]] ListPlan cheapest() const
    {
        ListPlan best{1, cutoff_, 1, cutoff_};
        for (const ListPlan& plan : missesNoPair_                  ? watchedPlans()
                                    : accuracy_.driftTolerance > 0 ? plansWithinTolerance()
                                                                   : plansLikeTheUsers())
            if (fits(plan) && costPerStep(plan) < costPerStep(best)) best = plan;
        best.missesNoPair = missesNoPair_;
        if (missesNoPair_) best.pruneInterval = best.searchInterval;
        if (!best.needsGuard()) return best;

        // The box of a small liquid hardly ever shrinks by this much in a list's life.
        best.shrinkage = 0.02;
        best.outerMove = longestMove(best.outerRadius, best.searchInterval);
        best.innerMove = longestMove(best.innerRadius, best.pruneInterval);
        best.isCoarse = isCoarse(outer_, best.outerRadius, best.searchInterval) ||
                        isCoarse(inner_, best.innerRadius, best.pruneInterval);
        return best;
    }

private:
    /// A move that heat can't explain, or one that could bring a missed pair to half the cut-off. The margin
    /// is wide because the levers of virtual sites are only estimated.
    [[nodiscard]] double longestMove(double radius, int interval) const
    {
        constexpr double deviations = 12, rounding = 1e-3;
        const double harmless = (radius - cutoff_) / 2;
        const double thermal = deviations * missed_.widestSpread(interval * timeStep_) + rounding;
        return std::clamp(thermal, harmless, radius - (cutoff_ + inner_.narrowing) / 2);
    }

    [[nodiscard]] bool isCoarse(const ListShape& shape, double radius, int interval) const
    {
        constexpr double mostDrift = 0.1; // kJ/mol/ps per atom, 20 times the default tolerance
        const double age = finalAge(interval);
        return radius < missed_.leastRadius(age) ||
               missed_.losses(shape, radius, age).grossEnergy > mostDrift * interval * timeStep_;
    }

    /// In ps. A force that is missed at one step acts for half a step either side of it.
    [[nodiscard]] double finalAge(int interval) const
    {
        return interval > 1 ? (interval - 0.5) * timeStep_ : 0;
    }

    /// The least radius from `low` on, to 0.0001 nm, that is `enough`.
    template <typename Predicate>
    [[nodiscard]] double leastRadius(double low, const Predicate& enough) const
    {
        double high = longestRadius_;
        if (!(low <= high) || !enough(high)) return unusable;
        if (enough(low)) return low;
        while (high - low > 1e-4) {
            const double middle = (low + high) / 2;
            (enough(middle) ? high : low) = middle;
        }
        return high;
    }

    /// Each of the two lists gets half of each tolerance.
    [[nodiscard]] double radiusFor(const ListShape& shape, int interval, double mostNetDrift) const
    {
        const double age = finalAge(interval), life = interval * timeStep_;
        return leastRadius(missed_.leastRadius(age), [&](double radius) {
            const Losses last = missed_.losses(shape, radius, age);
            // It grows from nothing at least in proportion to age.
            const double meanPressure = last.pressure / 2;
            return last.grossEnergy <= accuracy_.driftTolerance / 2 * life &&
                   last.netEnergy <= mostNetDrift * life &&
                   (accuracy_.pressureTolerance <= 0 || meanPressure <= accuracy_.pressureTolerance / 2);
        });
    }

    [[nodiscard]] std::vector<ListPlan> plansWithinTolerance() const
    {
        std::vector<ListPlan> plans;
        std::map<int, double> innerRadii;
        for (const int search : intervals) {
            // An outer list outlives free flight, so its real drift is already far below the gross estimate.
            const double outer = radiusFor(outer_, search, accuracy_.driftTolerance);
            if (outer == unusable) break;
            innerRadii[search] = radiusFor(inner_, search, netShare_ * accuracy_.driftTolerance);
            for (const auto& [prune, inner] : innerRadii)
                if (search % prune == 0) plans.push_back({search, std::max(outer, inner), prune, inner});
        }
        return plans;
    }

    /// Whoever sets rlist may know of motion that is not thermal, so no list is older than theirs, and none
    /// has less buffer for each step of its life. It is longer by what makes up for GROMACS's tiles, taken at
    /// their widest.
    [[nodiscard]] std::vector<ListPlan> plansLikeTheUsers() const
    {
        constexpr int largestTile = 8;
        constexpr double innerShare = 0.25; // of the missed pairs, where there are two lists
        const double given = std::max(accuracy_.radius, cutoff_), age = finalAge(accuracy_.interval);
        const double allowed = missed_.losses(missed_.boxesNearBox(largestTile), given, age).pairs;
        const auto radiusFor = [&](const ListShape& shape, double least, double life, double share) {
            return leastRadius(
                least, [&](double r) { return missed_.losses(shape, r, life).pairs <= share * allowed; });
        };
        std::vector<ListPlan> plans;
        for (const int search : intervals) {
            if (search > accuracy_.interval) break;
            // A list that is too long for the box may still do at a shorter life.
            double life = age;
            if (radiusFor(inner_, given, life, 1) == unusable) life = finalAge(search);
            const double alone = radiusFor(inner_, given, life, 1),
                         outer = radiusFor(outer_, given, life, 1 - innerShare);
            if (alone == unusable) continue;
            plans.push_back({search, alone, search, alone});
            for (const int prune : intervals) {
                if (prune >= search || search % prune != 0) continue;
                const double least = cutoff_ + (given - cutoff_) * finalAge(prune) / age;
                const double inner = radiusFor(inner_, least, finalAge(prune), innerShare);
                plans.push_back({search, std::max(outer, inner), prune, inner});
            }
        }
        return plans;
    }

    /// Each radius leaves room for two atoms that move furthest. An early pruning costs little, but an early
    /// search costs a GPU the steps that it had been given.
    [[nodiscard]] std::vector<ListPlan> watchedPlans() const
    {
        constexpr double speedMargin = 1.1, widening = 1.15, leastBuffer = 1e-3;
        // On a reproducible device the outer radius is only a first guess: see ListPlanner::followMoves.
        const double outerMargin = isExact_ ? 0 : 1.1;
        // A rank that is alone prunes at the positions that the atoms are heading for.
        const double innerShare = workers_.rankCount == 1 ? 0.8 : 1;
        const auto buffer = [&](int interval, double margin) {
            // In a liquid, flight turns into diffusion. In a gas it does not, and stale lists then widen the
            // buffer.
            constexpr double flightTime = 0.1; // ps
            const double age = (interval - 1) * timeStep_;
            const double thermal = missed_.furthestMove(age / std::sqrt(1 + age / flightTime), margin);
            return 2 * std::max(thermal, speedMargin * seen_.topSpeed * age) + leastBuffer;
        };
        std::vector<ListPlan> plans;
        for (const int search : intervals) {
            const double outer = cutoff_ + buffer(search, outerMargin) * std::pow(widening, seen_.widenings);
            for (int prune = 1; prune <= search; prune += 1 + prune / 8)
                plans.push_back({search, outer, prune, cutoff_ + innerShare * buffer(prune, 0)});
        }
        return plans;
    }

    /// The atoms in a row of a list. Each pair is in one row only.
    [[nodiscard]] static double rowLength(const ListShape& shape, double radius, double density)
    {
        return 2 * std::numbers::pi / 3 * std::pow(radius + shape.reach, 3) * density;
    }

    [[nodiscard]] bool fits(const ListPlan& plan) const
    {
        // A GPU has room for each j-atom that the search finds, and packs a second copy of its outer list.
        // The host's threads copy the cluster pairs, and pack only the inner list.
        const double perFoundAtom =
            static_cast<double>(sizeof(ClusterPair)) / clusterSize_ + (onGpu_ ? sizeof(UInt) : 1.25);
        const auto bytes = [&](double radius) {
            constexpr double headroom = 1.0625;
            const double packed = rowLength(inner_, onGpu_ ? radius : plan.innerRadius, missed_.density());
            return headroom * missed_.activeAtomCount() / clusterSize_ *
                   (perFoundAtom * rowLength(searched_, radius, missed_.density()) + sizeof(UInt) * packed);
        };
        // Where the cut-off alone takes nearly all, a search at every step would save little memory.
        constexpr double fixedBase = 16e6, leastGrowth = 1.25;
        const double limit = std::max(fixedBase + (onGpu_ ? mostGpuBytesPerAtom : mostHostBytesPerAtom) *
                                                      (missesNoPair_ ? 2 : 1) * atomCount_,
                                      leastGrowth * bytes(cutoff_));
        return plan.outerRadius <= longestRadius_ && bytes(plan.outerRadius) <= limit;
    }

    [[nodiscard]] double costPerStep(const ListPlan& plan) const
    {
        constexpr double waterDensity = 100;
        const auto cost = [&](PassCost pass, const ListShape& shape, double radius, double radiusInWater) {
            const ListShape inWater{shape.reach * std::cbrt(missed_.density() / waterDensity)};
            const double length =
                rowLength(shape, radius, missed_.density()) / rowLength(inWater, radiusInWater, waterDensity);
            return pass.fixed +
                   (pass.oneRow + pass.perAtom * missed_.activeAtomCount() / workers_.deviceCount) * length;
        };
        const Costs& costs =
            isExact_ ? (onGpu_ ? exactGpuCosts : exactCpuCosts) : (onGpu_ ? gpuCosts : cpuCosts);
        // An estimate of the waits and messages that a search takes between ranks.
        const double haloSetUp = workers_.rankCount > 1 ? 2e5 : 0;
        return cost(costs.forces, inner_, plan.innerRadius - inner_.narrowing / 2, 1.02) +
               cost(costs.prune, outer_, plan.outerRadius, 1.15) / plan.pruneInterval +
               (cost(costs.search, searched_, plan.outerRadius, 1.15) + haloSetUp) / plan.searchInterval;
    }

    MissedPairs missed_;
    SeenMotion seen_;
    ListAccuracy accuracy_;
    double netShare_;
    double timeStep_, cutoff_, longestRadius_;
    int atomCount_;
    Workers workers_;
    int clusterSize_;
    bool onGpu_, isExact_, missesNoPair_;
    ListShape inner_, outer_, searched_;
};

/// A wait leaves a GPU idle for a fraction of a millisecond, so there should be tens of them between two.
int waitIntervalFor(const ListPlan& plan, const RunInput& input, const DeviceTraits& device, Workers workers)
{
    constexpr double leastAtomSteps = 4e7;
    // The halo is planned for as far as atoms may stray in between. Replicas all wait at once, and have
    // meetings of their own at which to stop.
    const int mostSteps = workers.rankCount > 1 ? 250 : input.settings.exchangeInterval > 0 ? 1000 : 500;
    // A barostat must not bring the box down to the list's radius unseen.
    const bool fitsEasily = input.settings.barostat.kind == BarostatKind::None ||
                            plan.outerRadius < 0.8 * input.start.box.smallestHeight();
    const bool runsAhead =
        plan.needsGuard() || (device.reproducible && workers.rankCount == 1 && plan.searchInterval > 1);
    int wait = plan.searchInterval;
    for (const int interval : intervals)
        if (runsAhead && fitsEasily && interval % plan.searchInterval == 0 && interval <= mostSteps &&
            1.0 * wait * input.topology.atomCount() < leastAtomSteps * workers.rankCount)
            wait = interval;
    return wait;
}

} // namespace

ListPlan planPairList(const RunInput& input, const DeviceTraits& device, Workers workers,
                      const SeenMotion& seen)
{
    input.start.box.check(input.settings.nonbonded.cutoff());
    ListPlan plan = Planner(input, device, workers, seen).cheapest();
    plan.waitInterval = waitIntervalFor(plan, input, device, workers);
    plan.temperature = std::max(expectedTemperature(input), seen.temperature);
    return plan;
}

} // namespace quadrille
