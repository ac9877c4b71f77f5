#include "listed/kernels/distance_restraints.h"

#include "forces/kinds.h"
#include "listed/nmr_provider.h"

namespace quadrille {
namespace {

std::vector<DistanceBounds> boundsOf(const DistanceRestraintSettings& options)
{
    const std::vector<int>& sets = options.pairs.parameterSet;
    std::vector<DistanceBounds> all;
    for (int first = 0, end = 0; first < std::ssize(sets); first = end) {
        while (end < std::ssize(sets) && sets[end] == sets[first])
            ++end;
        const InteractionParameters& p = options.pairs.parametersOf(first);
        const bool isPlain = p[4] == 2, isAveraged = options.memory > 0 && !isPlain;
        all.push_back({float(p[0]), float(p[1]), float(p[2]), float(p[3]), isAveraged ? 1 : 0,
                       isAveraged && options.mixesViolations ? 1 : 0,
                       end - first > 1 && (isPlain || !options.weighsEqually) ? 1 : 0, first, end});
    }
    return all;
}

void addDistanceTerms(PotentialEnergy& energy, double value, double violation)
{
    energy.add(TermPlace::NmrRestraint, traitsOf(Interaction::DistanceRestraint).energyName, value);
    energy.add(TermPlace::NmrRestraint, "D.R.Viol. (nm)", violation, "nm");
}

class DistanceRestraints final : public NmrProvider {
public:
    explicit DistanceRestraints(const ForceSetup& setup)
        : NmrProvider(setup, setup.input.settings.distanceRestraints, distanceHistoryName,
                      setup.input.settings.distanceRestraints.pairs.atoms)
    {
    }

    void report(const TotalValues& sums, const Box& /*box*/, PotentialEnergy& energy) override
    {
        addDistanceTerms(energy, sums[nmrEnergySlot], sums[nmrDeviationSlot]);
    }

private:
    void restrain(const Buffer<Status>& status) override
    {
        kernels_.launch(NAMED(restrainDistances), static_cast<int>(bounds_.size()), task_, bounds_, links_,
                        history_, present_, means_, onLinks_, totals_.buffer(), status);
    }

    void sample(NmrSamples& samples) const override
    {
        samples.distances = present_.read();
        samples.inverseCubes = means_.read();
    }

    Program kernels_{device_, "listed/kernels/distance_restraints.h"};
    Buffer<DistanceBounds> bounds_{device_, boundsOf(input_.settings.distanceRestraints)};
};

} // namespace

const ForceKind distanceRestraints{
    .isIn = [](const RunInput& input) { return input.settings.distanceRestraints.pairs.size() > 0; },
    .make = makeProvider<DistanceRestraints>,
    .nameTerms = [](const RunInput&, PotentialEnergy& energy) { addDistanceTerms(energy, 0, 0); }};

} // namespace quadrille
