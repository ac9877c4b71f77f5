// The forces and energies of a perturbed system agree with each other, and at either end with a plain
// system's.
#include "alchemy/hybrid.h"
#include "alchemy/kernels/soft_core.h"
#include "cli/results.h"
#include "context/observables.h"
#include "ewald/tuning.h"
#include "forces/kinds.h"
#include "gpu_utils/conversions.h"
#include "nbnxm/potential/pair_model.h"
#include "simulation/evaluation.h"

#include <gmock/gmock.h>

namespace quadrille::test {
namespace {

using enum LambdaKind;

struct Variant {
    const char* name;
    std::string mdp;
    enum { None, Default, Narrow } split = None;
    bool isOnEveryDevice = false; ///< each takes OpenCL seconds to compile
};

// Gapsys's radii are so wide that they reach the first neighbours.
const std::string pme = "coulombtype = pme\n", gapsys =
                                                   "sc-function = gapsys\nsc-gapsys-scale-linpoint-q = 0.45\n"
                                                   "sc-gapsys-scale-linpoint-lj = 1.2\n";
const std::string ljPme = pme + "vdwtype = pme\nfourierspacing = 0.15\n";

const std::vector<Variant> variants = {
    {"reaction field", "epsilon-rf = 5\n"},
    {"cut-off, squared", "coulombtype = cut-off\nsc-power = 2\n"},
    {"PME, force switch", pme + "vdw-modifier = force-switch\nrvdw-switch = 0.5\n"},
    {"PME, longer than LJ, by groups", pme + "rcoulomb = 0.9\nenergygrps = Water\n"},
    {"default split", pme, Variant::Default, true},
    {"narrow split, Gapsys, potential switch",
     pme + gapsys + "vdw-modifier = potential-switch\nrvdw-switch = 0.3\n", Variant::Narrow, true},
    {"reaction field, Gapsys, force switch", gapsys + "vdw-modifier = force-switch\nrvdw-switch = 0.3\n"},
    {"geometric LJ-PME", ljPme},
    {"Lorentz-Berthelot LJ-PME, Gapsys", ljPme + gapsys + "lj-pme-comb-rule = lorentz-berthelot\n"},
};

struct Result {
    Energies energies;
    std::vector<Vec3> forces;
    Tensor virial;

    [[nodiscard]] double potential() const
    {
        return std::ranges::find(energies.terms, "Potential", &EnergyTerm::name)->value;
    }
};

class Perturbed : public OnEveryBackend {
protected:
    void forEachVariant(const std::function<void(RunInput&)>& test)
    {
        for (const Variant& variant : variants) {
            if (GetParam() == Backend::OpenCL && !variant.isOnEveryDevice) continue;
            SCOPED_TRACE(variant.name);
            RunInput input = readTpr(gromppHybrid(folder_, halfway, variant.mdp, "nstfout = 1\n"));
            std::optional<PolynomialSplit>& split = input.settings.nonbonded.split;
            if (variant.split == Variant::Default)
                split = chooseSplit(input, input.start.box, device().traits()).value();
            if (variant.split == Variant::Narrow) split = PolynomialSplit{0.7, 12, 4, 4, {20, 20, 20}};
            test(input);
        }
    }

    Result evaluated(const RunInput& input)
    {
        Context context(device(), input);
        Report report = evaluate(context, input.start, true);
        return {report.energies.value(), report.frame.value().forces,
                context.forces.energy(input.start.box).virial};
    }

private:
    ScratchFolder folder_;
};
ON_EVERY_BACKEND(Perturbed);

void expectNear(std::span<const EnergyTerm> found, std::span<const EnergyTerm> expected)
{
    for (const EnergyTerm& term : expected) {
        const auto own = std::ranges::find(found, term.name, &EnergyTerm::name);
        ASSERT_NE(own, found.end()) << term.name;
        EXPECT_NEAR(own->value, term.value, 0.05 + 5e-6 * std::abs(term.value)) << term.name;
    }
}

TEST_P(Perturbed, IsThePlainSystemAtEitherEnd)
{
    forEachVariant([&](RunInput& input) {
        // An exclusion across the box, which the mesh has to give back.
        std::vector<std::array<int, 2>> excluded{{1, 17}, {1, 25}, {7, 23}};
        for (int atom = 0; atom < input.topology.atomCount(); ++atom)
            for (const int other : input.topology.exclusions.of(atom))
                excluded.push_back({atom, other});
        input.topology.exclusions = Exclusions::fromPairs(input.topology.atomCount(), excluded);
        for (const int state : {0, 1}) {
            input.settings.alchemy.value().state = 2 * state;
            const Result found = evaluated(input), plain = evaluated(plainState(input, state));
            EXPECT_LT(relativeError(found.forces, plain.forces), 5e-6) << state;
            expectNear(found.energies.terms, plain.energies.terms);
            expectNear(found.energies.groupEnergies, plain.energies.groupEnergies);
            for (int row = 0; row < 3; ++row)
                EXPECT_LT(norm(found.virial[row] - plain.virial[row]), 0.1) << state;
        }
    });
}

TEST_P(Perturbed, HasTheDerivativesAndDifferencesOfItsOwnEnergy)
{
    forEachVariant([&](RunInput& input) {
        constexpr double h = 0.004;
        AlchemySettings& alchemy = input.settings.alchemy.value();
        const Lambdas own = alchemy.states[1];
        for (const LambdaKind kind : {Coulomb, Vdw, Bonded, Restraint})
            for (const double change : {-h, h})
                alchemy.states.emplace_back(own)[kind] += change;
        const Result result = evaluated(input);
        const LambdaEnergies& found = result.energies.alchemy.value();
        EXPECT_EQ(found.differences[1], 0);

        int state = 3;
        for (const LambdaKind kind : {Coulomb, Vdw, Bonded, Restraint}) {
            const double slope = (found.differences[state + 1] - found.differences[state]) / (2 * h);
            EXPECT_GT(std::abs(slope), 1) << quadrille::nameOf(kind);
            EXPECT_NEAR(found.derivatives[kind], slope, 0.05 + 2e-4 * std::abs(slope))
                << quadrille::nameOf(kind);
            state += 2;
        }

        // Those differences are what whole runs in the other states would give, far and near.
        alchemy.states[0].values.fill(0.1);
        alchemy.states[2].values.fill(0.9);
        const std::vector<double> differences = evaluated(input).energies.alchemy.value().differences;
        for (const int other : {0, 2, 3, 6}) {
            alchemy.state = other;
            EXPECT_NEAR(evaluated(input).potential() - result.potential(), differences[other],
                        0.02 + 2e-6 * std::abs(differences[other]))
                << other;
        }
    });
}

/// Exactly, in the units that the device has.
Vec3 rounded(Vec3 x)
{
    return toVec3(toFloat4(x));
}

TEST_P(Perturbed, HasTheForcesOfItsOwnEnergy)
{
    forEachVariant([&](RunInput& input) {
        const Result result = evaluated(input);

        // The perturbed atoms of one chain move along their forces, a little way.
        const std::vector<Vec3> start = input.start.positions;
        std::array<double, 2> energies{};
        double work = 0;
        for (const int side : {0, 1}) {
            for (int atom = 0; atom < 8; ++atom) {
                const Vec3 force = result.forces[atom];
                input.start.positions[atom] =
                    rounded(start[atom] + (side - 0.5) * 6e-4 / norm(force) * force);
                work += (2 * side - 1) * dot(force, input.start.positions[atom] - start[atom]);
            }
            energies[side] = evaluated(input).potential();
        }
        EXPECT_GT(work, 1);
        EXPECT_NEAR(energies[0] - energies[1], work, 0.02 + 1e-3 * work);
    });
}

/// The perturbed forces by themselves, and then all their sums.
std::vector<double> perturbedResults(Device& device, const RunInput& input, double listRadius)
{
    Domain domain(device, input);
    Particles particles(device, input.start);
    const std::unique_ptr<ForceProvider> provider = perturbedForceKind.make({device, input, domain});
    ForceCall call{.particles = particles,
                   .work = {.energies = true, .foreignEnergies = true},
                   .listRadius = listRadius};
    provider->adopt();
    provider->prepare({0, 1});
    provider->arrange(call);
    provider->start(call);
    provider->add(call);
    std::vector<double> results = provider->sums().value().totals->read().values;
    for (const Float4 force : particles.forces.read())
        results.insert(results.end(), {force.x, force.y, force.z});
    return results;
}

using ReproduciblyPerturbed = OnEveryBackend;
ON_EVERY_BACKEND(ReproduciblyPerturbed);

TEST_P(ReproduciblyPerturbed, HasTheBitsOfTheCpuWithAnyList)
{
    const ScratchFolder folder;
    const std::unique_ptr<Device> own = openTestDevice(GetParam(), 0, 0, /*reproducible=*/true),
                                  cpu = openTestDevice(Backend::Host, 0, 0, /*reproducible=*/true);
    // The runs compare Beutler's soft core under PME.
    for (const Variant& variant :
         std::span(variants).last(GetParam() == Backend::OpenCL ? 1 : variants.size())) {
        const RunInput input = readTpr(gromppHybrid(folder, halfway, variant.mdp));
        EXPECT_EQ(perturbedResults(*own, input, 1.5), perturbedResults(*cpu, input, 0)) << variant.name;
    }
}

/// A CPU evaluates such a pair if its pack has others, and a GPU never does.
TEST(SoftCore, BringsNoPairIntoRangeByRounding)
{
    const SoftCoreConstants softCore{.coulombAlpha = 0.5F};
    for (int n = 0; n < 1000; ++n) {
        const float r2 = 1 + 1e-3F * static_cast<float>(n), r = std::sqrt(r2);
        const PairConstants constants{.coulombCutoff2 = r2};
        const packed::SoftPair pair{r2, r, 1 / r, packed::maskOf(0)};
        const packed::FadingTerm term =
            packed::softCoulomb(&constants, softCore, {}, pair, 1.0F, 1e-3F, 1e-3F);
        ASSERT_EQ(packed::inLane(term.forceOverR, 0), 0) << r2;
    }
}

/// Otherwise it could come into range of a perturbed atom without the lists being made again.
TEST(PerturbedPartner, IsInThePairListEvenIfItMeetsNoOtherAtom)
{
    Topology topology{.atoms = {{.type = 0, .perturbation = 0}, {.type = 1}, {.type = 0}}};
    topology.perturbations.push_back({.type = {0, 2}});
    topology.lennardJones = {.typeCount = 3, .pairs = std::vector<LennardJones>(9)};
    topology.lennardJones.pairs[5] = topology.lennardJones.pairs[7] = {0, 1e-6};
    EXPECT_THAT(PairModel(topology, {}).activeAtoms, testing::ElementsAre(0, 1));
}

using Vanished = OnEveryBackend;
ON_EVERY_BACKEND(Vanished);

TEST_P(Vanished, AtomsMayCoincideWithOthers)
{
    const ScratchFolder folder;
    for (const std::string& core : {std::string(), gapsys}) {
        RunInput input = readTpr(gromppHybrid(folder, halfway, core, "init-lambda-state = 2\n"));
        std::vector<Vec3>& x = input.start.positions;
        x[68] = x[0]; // the cation
        Context context(device(), input);
        const LambdaEnergies found = evaluate(context, input.start, true).energies.value().alchemy.value();
        EXPECT_GT(found.differences[0], 1e20);
        EXPECT_LT(found.differences[0], 1e30);
        EXPECT_LT(std::abs(found.derivatives[Vdw]), 1e8);
    }
}

} // namespace
} // namespace quadrille::test
