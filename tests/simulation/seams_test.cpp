// Forces and integrators that the engine knows nothing of, and simulations that share a device.
#include "applied/kernels/electric_field.h"
#include "context/observables.h"
#include "gpu_utils/host_device.h"
#include "minimise/minimiser.h"
#include "simulation/evaluation.h"
#include "simulation/simulation.h"
#include "support/on_every_backend.h"
#include "systems/systems.h"

#include <gmock/gmock.h>

namespace quadrille {
namespace {

constexpr double pushPerAtom = 40, tension = 2000; // kJ/mol/nm and kJ/mol nm^3

/// Pushes the first atom along x, has a constant energy and a virial, and remembers how often it was
/// reported.
class Push final : public ForceProvider {
public:
    using ForceProvider::ForceProvider;

    void add(const ForceCall& call) override
    {
        program_.launch(NAMED(addFieldForces), 1, field_, one_, call.particles.forces, call.particles.status);
    }
    [[nodiscard]] double uniformVirial() const override { return tension; }
    void report(const TotalValues& /*sums*/, const Box& /*box*/, PotentialEnergy& energy) override
    {
        energy.add(TermPlace::Restraint, "Push", ++reportCount_);
    }
    void save(ForceHistory& history) const override { history["push"] = {reportCount_}; }
    void resume(const ForceHistory& history) override { reportCount_ = history.at("push").at(0); }

private:
    Program program_{device_, "applied/kernels/electric_field.h"};
    Buffer<Float4> field_{device_, std::vector(forecastRows, toFloat4({pushPerAtom, 0, 0}))};
    Buffer<float> one_{device_, std::vector{1.0F}};
    double reportCount_ = 0;
};

const ForceKind push{
    .isIn = [](const RunInput&) { return true; },
    .make = makeProvider<Push>,
    .nameTerms = [](const RunInput&, PotentialEnergy& energy) { energy.add(TermPlace::Restraint, "Push"); }};

ForceKinds withKind(const ForceKind& kind)
{
    ForceKinds kinds = allForces();
    kinds.push_back(&kind);
    return kinds;
}

RunInput water(int stepCount)
{
    RunInput input = makeWater(fewestBuiltInAtoms);
    input.settings.stepCount = stepCount;
    return input;
}

double termOf(const Report& report, std::string_view name)
{
    return termNamed(report.energies.value().terms, name);
}

Report runOut(Simulation& simulation)
{
    Report report;
    while (!simulation.finished())
        report = simulation.advance();
    return report;
}

using NewForce = OnEveryBackend;
ON_EVERY_BACKEND(NewForce);

TEST_P(NewForce, EntersTheForcesEnergiesAndVirialOfDynamicsRerunsAndMinimisations)
{
    RunInput input = water(0);
    input.settings.output.forces = 1;
    const Report plain = Simulation(device(), input).advance();
    // A GPU has to prove itself here, with the new force.
    const Report pushed = Simulation(device(), input, {}, {withKind(push)}).advance();
    EXPECT_NEAR(pushed.frame->forces[0].x - plain.frame->forces[0].x, pushPerAtom, 1e-3);
    EXPECT_NEAR(termOf(pushed, "Potential") - termOf(plain, "Potential"), 1, 1e-6);
    EXPECT_NEAR(pushed.energies->virial[2].z - plain.energies->virial[2].z,
                tension / input.start.box.volume(), 0.1);

    Context context(device(), input, {}, withKind(push));
    const Report again = evaluate(context, *pushed.frame, /*placesSites=*/false);
    EXPECT_NEAR(again.frame->forces[0].x, pushed.frame->forces[0].x, 0.1);
    EXPECT_EQ(termOf(again, "Push"), 1);

    input.settings.integrator = IntegratorKind::SteepestDescent;
    adaptToMinimisation(input);
    Context minimised(device(), input, {}, withKind(push));
    EXPECT_EQ(termOf(Minimiser(minimised).descend(false).report, "Push"), 1);
}

TEST_P(NewForce, ShowsTheBarostatThePressureThatIsReported)
{
    RunInput input = water(0);
    input.settings.barostat = {.kind = BarostatKind::Berendsen,
                               .interval = 1,
                               .compressibility = {1e-5, 1e-5, 1e-5},
                               .shape = input.start.box};
    Simulation simulation(device(), input, {}, {withKind(push)});
    const Report report = simulation.advance();
    EXPECT_NEAR(simulation.state().coupling.previousPressure.trace() / 3, termOf(report, "Pressure"), 0.1);
}

TEST_P(NewForce, KeepsItsHistoryAcrossARestart)
{
    RunInput input = water(4);
    input.settings.energyInterval = 1;
    Simulation first(device(), input, {}, {withKind(push)}), second(device(), input, {}, {withKind(push)});
    first.advance();
    first.advance();
    second.resume(first.state());
    EXPECT_EQ(termOf(runOut(second), "Push"), 5);
}

TEST(Forces, MayReportOnlyTheTermsThatTheirKindHasNamed)
{
    const ForceKind nameless{push.isIn, push.make};
    const RunInput input = water(0);
    EXPECT_THROW(Simulation(*makeHostDevice(1), input, {}, {withKind(nameless)}).advance(), std::logic_error);
}

TEST(Forces, AreRefusedAStartThatIsNotFinite)
{
    RunInput input = water(0);
    const auto host = makeHostDevice(1);
    input.start.positions[6].y = std::nan("");
    EXPECT_THROW(Context(*host, input), InputError);
    input.start.positions[6].y = 0;
    input.start.velocities[6].y = std::numeric_limits<double>::infinity();
    EXPECT_THROW(Context(*host, input), InputError);
}

/// Leap-frog, which notes each of its two halves of a step.
class Noting final : public Integrator {
public:
    using Integrator::Integrator;
    static inline std::string halves;

    void beforeForces(const IntegratorWork& work) override
    {
        halves += '<';
        Integrator::beforeForces(work);
    }
    void move(TimeStep step, bool isOddStep) override
    {
        halves += '>';
        constraints_.move(velocities_, kinetics_.totals(), step, {.isOddStep = isOddStep});
    }
};

TEST(NewIntegrator, DoesEachHalfOfAStepOnceEvenIfStaleListsRepeatItsForces)
{
    RunInput input = water(59);
    input.settings.continuation = true;
    for (Vec3& velocity : input.start.velocities)
        velocity = 3 * velocity;
    const auto host = makeHostDevice(1);
    const auto make = [](const IntegratorSetup& setup) -> std::unique_ptr<Integrator> {
        return std::make_unique<Noting>(setup);
    };
    Simulation plain(*host, input), noting(*host, input, {}, {.integrator = make});
    // The plan was made for the velocities of the input, and these are hotter.
    RunState hot = plain.state();
    for (Vec3& velocity : hot.frame.velocities)
        velocity = 2 * velocity;
    plain.resume(hot);
    noting.resume(hot);

    Noting::halves.clear();
    EXPECT_EQ(runOut(noting).frame->positions, runOut(plain).frame->positions);
    ASSERT_TRUE(noting.state().motion.isViolent);
    EXPECT_THAT(Noting::halves, testing::MatchesRegex("(<>){60}"));
}

using SharedDevice = OnEveryBackend;
ON_EVERY_BACKEND(SharedDevice);

TEST_P(SharedDevice, GivesEachSimulationTheBitsThatItHasAlone)
{
    const RunInput one = water(60);
    RunInput other = makePolyCh2(fewestBuiltInAtoms);
    other.settings.stepCount = 60;
    Simulation first(device(), one), second(device(), other);
    std::array<Report, 2> last;
    for (int until = 15; !first.finished(); until += 15)
        while (first.nextStep() < std::min(until, 61)) {
            first.submit(until);
            second.submit(until);
            last = {first.collect(), second.collect()};
        }
    ASSERT_TRUE(second.finished());
    Simulation firstAlone(device(), one), secondAlone(device(), other);
    EXPECT_EQ(last[0].frame.value().positions, runOut(firstAlone).frame->positions);
    EXPECT_EQ(last[1].frame.value().positions, runOut(secondAlone).frame->positions);
}

} // namespace
} // namespace quadrille
