#include "alchemy/kernels/perturbed_forces.h"
#include "alchemy/perturbed_list.h"
#include "alchemy/term_forms.h"
#include "forces/kinds.h"
#include "gpu_utils/lambda_forecast.h"
#include "listed/kernel_forms.h"
#include "nbnxm/potential/ewald_split.h"
#include "nbnxm/potential/pair_model.h"

namespace quadrille {
namespace {

using packed::foreignEnergies, packed::perturbedForces;

SoftCoreConstants constantsOf(const SoftCore& s, const NonbondedSettings& settings)
{
    const auto sixthPower = [](double sigma) { return static_cast<float>(std::pow(sigma, 6)); };
    if (s.kind == SoftCoreKind::Beutler)
        return {.coulombAlpha = s.softensCoulomb ? float(s.alpha) : 0,
                .vdwAlpha = float(s.alpha),
                .defaultSigma6 = sixthPower(s.sigma),
                .leastSigma6 = s.softensCoulomb ? sixthPower(s.leastSigma) : 0,
                .isSquared = s.power == 2 ? 1 : 0};
    const double factor = coulombFactor(settings);
    return {.coulombAlpha = float(s.coulombScale),
            .vdwAlpha = float(s.vdwScale),
            .defaultSigma6 = sixthPower(s.gapsysSigma),
            .inverseCoulombFactor = factor > 0 ? float(1 / factor) : 0,
            .coulombCutoff = float(settings.coulombCutoff)};
}

PerturbedTask taskOf(const RunInput& input)
{
    const NonbondedSettings& settings = input.settings.nonbonded;
    const SoftCore& softCore = input.settings.alchemy.value().softCore;
    const PairConstants constants = pairConstants(settings);
    return {.constants = constants,
            .softCore = constantsOf(softCore, settings),
            .form = {softCore.kind == SoftCoreKind::Gapsys ? 1 : 0, ljEndingOf(settings.vdwModifier),
                     constants.smoothCoulomb.termCount, constants.smoothDispersion.termCount,
                     constants.split.termCount, input.settings.lambdasJump() ? 1 : 0},
            .coulombBeta = settings.hasCoulombMesh() ? float(EwaldSplit::ofCoulomb(settings).beta) : 0,
            .dispersionBeta =
                settings.hasDispersionMesh() ? float(EwaldSplit::ofDispersion(settings).beta) : 0,
            .groupCount = std::max(static_cast<int>(input.topology.energyGroups.size()), 1)};
}

/// Their directions follow, if the slopes are needed.
std::vector<StepLambdas> statesOf(const AlchemySettings& settings)
{
    std::vector<StepLambdas> states(settings.states.size());
    std::ranges::transform(settings.states, states.begin(),
                           [](const Lambdas& own) { return toStepLambdas(own, own); });
    for (int state = 0; settings.jumpInterval > 0 && state < std::ssize(settings.states); ++state)
        states.push_back(toStepLambdas(settings.directionAt(state), {}));
    return states;
}

double sumOfTiers(const TotalValues& sums, int firstSlot)
{
    double sum = 0;
    for (int tier = TIER_COUNT - 1; tier >= 0; --tier)
        sum = sum * TOTAL_SCALE + sums[firstSlot + tier];
    return sum;
}

class PerturbedForces final : public ForceProvider {
public:
    explicit PerturbedForces(const ForceSetup& setup) : ForceProvider(setup), list_(setup) {}

    void adopt() override
    {
        const Topology& share = domain_.topology();
        const std::vector<PerturbedTerm> terms = perturbedTermsOf(share, firstTermSlot_);
        std::vector<int> groups(share.atomCount());
        std::ranges::transform(share.atoms, groups.begin(), &Atom::energyGroup);
        list_.adopt();
        terms_.store(terms);
        groupOfAtom_.store(groups);
        sums_.makeRoom(scatteredCount(share.atomCount()) + threadCount_ * list_.perturbedCount());
        task_.termCount = static_cast<int>(terms.size());
        task_.fixedPackCount = list_.fixedCount();
        task_.atomCount = share.atomCount();
        task_.perturbedCount = list_.perturbedCount();
    }

    void prepare(const Steps& steps) override { lambdas_.prepare(steps.first, steps.end, steps.lambdaState); }

    void arrange(ForceCall& call) override
    {
        list_.update(call);
        if (call.offersToAdd) call.beside.sums = &sums_;
    }

    void start(const ForceCall& call) override
    {
        device_.fork(Stream::Perturbed);
        device_.onStream(Stream::Perturbed, [&] { compute(call.particles, call.work); });
    }

    void add(const ForceCall& call) override
    {
        if (call.beside.sums == &sums_) return;
        device_.join(Stream::Perturbed);
        program_.launch(NAMED(takePerturbedSums), task_.atomCount, task_.atomCount, task_.perturbedCount,
                        threadCount_, list_.placeOfAtom(), sums_, call.sums != nullptr,
                        call.sums != nullptr ? *call.sums : noSums_, call.particles.forces);
        if (call.sums != nullptr) domain_.returnForces(call.particles);
    }

    [[nodiscard]] std::optional<VirialPart> sums() const override
    {
        return VirialPart{&totals_, perturbedVirialSlot};
    }

    void report(const TotalValues& sums, const Box& /*box*/, PotentialEnergy& energy) override
    {
        reportPairs(sums, energy);
        completeVirial(energy.virial, sums, perturbedAsymmetrySlot);
        for (const InteractionList& list : input_.topology.interactions)
            if (const char* name = traitsOf(list.kind).energyName;
                name != nullptr && !list.parameterSetsB.empty())
                energy.add(TermPlace::Bonded, name, sums[firstTermSlot_ + static_cast<int>(list.kind)]);

        LambdaEnergies& alchemy = energy.alchemy.value();
        alchemy.derivatives[LambdaKind::Coulomb] += sumOfTiers(sums, byCoulombSlot);
        alchemy.derivatives[LambdaKind::Vdw] += sumOfTiers(sums, byVdwSlot);
        alchemy.derivatives[LambdaKind::Bonded] += sums[byBondedSlot];
        alchemy.derivatives[LambdaKind::Restraint] += sums[byRestraintSlot];
        int slot = firstStateSlot_;
        for (double& difference : alchemy.differences)
            difference += sumOfTiers(sums, slot += TIER_COUNT) - sumOfTiers(sums, firstStateSlot_);
        for (double& slope : alchemy.slopes)
            slope += sumOfTiers(sums, slot += TIER_COUNT);
    }

private:
    void compute(Particles& particles, const ForceWork& work)
    {
        PerturbedTask task = task_;
        task.packRoom = list_.mostPacks();
        task.wantVirial = work.energies ? 1 : 0;
        task.wantEnergies = work.energies && !work.skipsReport ? 1 : 0;
        const int itemCount = task.termCount + task.packRoom * (threadCount_ > 0 ? 1 : packSize);
        if (work.energies) totals_.zero();
        program_.launch(NAMED(perturbedForces), itemCount, task, lambdas_.ring(), terms_, list_.packs(),
                        list_.foundCount(), groupOfAtom_, list_.placeOfAtom(), particles.box,
                        particles.positions, sums_, totals_.buffer(), particles.status, splinePieces_);
        if (!work.foreignEnergies) return;
        constexpr int itemsThatFillAGpu = 1 << 18;
        const auto stateCount = static_cast<int>(input_.settings.alchemy.value().states.size());
        const int shareCount =
            threadCount_ > 0 ? 1 : std::clamp(itemsThatFillAGpu / (itemCount + 1), 1, stateCount + 1);
        program_.launch(NAMED(foreignEnergies), shareCount * itemCount, task, shareCount, stateCount,
                        firstStateSlot_, states_, lambdas_.ring(), terms_, list_.packs(), list_.foundCount(),
                        particles.box, particles.positions, totals_.buffer(), particles.status,
                        splinePieces_);
    }

    void reportPairs(const TotalValues& sums, PotentialEnergy& energy) const
    {
        const int groupCount = task_.groupCount;
        GroupPairEnergy whole;
        std::vector<GroupPairEnergy> byGroup(groupPairCount(groupCount));
        for (int n = 0, slot = firstGroupSlot; n < groupCount * groupCount; ++n, slot += slotsOfGroupPair) {
            const int pair = groupPairIndex(n / groupCount, n % groupCount, groupCount);
            byGroup[pair] += {sums[slot], sums[slot + 1]};
            whole += {sums[slot], sums[slot + 1]};
            if (energy.pairs14.empty()) continue;
            energy.pairs14[pair] += {sums[slot + 2], sums[slot + 3]};
            energy.add(TermPlace::Bonded, "Coulomb-14", sums[slot + 2]);
            energy.add(TermPlace::Bonded, "LJ-14", sums[slot + 3]);
        }
        energy.addShortRange(whole, byGroup);
        if (input_.settings.nonbonded.split) energy.addCoulombMesh(sums[perturbedExcessSlot]);
    }

    PerturbedTask task_ = taskOf(input_);
    int threadCount_ =
        device_.traits().backend == Backend::Host ? hostThreadCount(device_) : 0; ///< none on a GPU
    int firstTermSlot_ = firstGroupSlot + slotsOfGroupPair * task_.groupCount * task_.groupCount;
    int firstStateSlot_ = firstTermSlot_ + static_cast<int>(interactionKinds.size());
    Program program_{device_,
                     "alchemy/kernels/perturbed_forces.h",
                     {{"IS_GAPSYS", task_.form.isGapsys},
                      {"LJ_ENDING", task_.form.ljEnding},
                      {"COULOMB_TERMS", task_.form.coulombTerms},
                      {"DISPERSION_TERMS", task_.form.dispersionTerms},
                      {"SPLIT_TERMS", task_.form.splitTerms},
                      {"HAS_SLOPES", task_.form.hasSlopes},
                      {"HAS_RARE_FORMS", hasRareForms(input_.topology) ? 1 : 0}}};
    Buffer<Float4> splinePieces_{device_, splinePiecesOf(input_.topology)};
    LambdaForecast lambdas_{device_, input_.settings};
    Buffer<StepLambdas> states_{device_, statesOf(input_.settings.alchemy.value())};
    PerturbedList list_;
    Buffer<PerturbedTerm> terms_{device_, 0};
    Buffer<int> groupOfAtom_{device_, 0};
    Buffer<ForceSum> sums_{device_, 0}, noSums_{device_, 0}; ///< see kernels/perturbed_sums.h
    Totals totals_{device_, firstStateSlot_ + TIER_COUNT*(static_cast<int>(states_.size()) + 1),
                   "the perturbed energy"};
};

} // namespace

const ForceKind perturbedForceKind{
    .isIn = [](const RunInput& input) { return input.topology.hasPerturbedForces(); },
    .make = makeProvider<PerturbedForces>};

} // namespace quadrille
