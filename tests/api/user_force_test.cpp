#include "support/gromacs.h"

#include <gmock/gmock.h>

#include <numeric>

// Last, as it brings the public names.
#include "api/on_each_backend.h"

using namespace quadrille::test;
using testing::AllOf, testing::HasSubstr, testing::ThrowsMessage;

namespace {

using Call = qdr::UserCall<double>;

constexpr double barPerPressureUnit = 16.6053906717;

qdr::Tpr argon(const std::string& mdp = "")
{
    const ScratchFolder folder;
    return qdr::Tpr(grompp(folder, "argon", {.mdp = mdp}));
}

double nothing(Call& /*call*/)
{
    return 0;
}

/// Between two atoms, in a rectangular box.
double spring(Call& call)
{
    constexpr double stiffness = 200;
    std::array<double, 3> d{};
    for (size_t i = 0; i < 3; ++i)
        d[i] = std::remainder(call.positions[3 + i] - call.positions[i], call.box[4 * i]);
    for (size_t i = 0; i < 3; ++i) {
        call.forces[i] = stiffness * d[i];
        call.forces[3 + i] = -stiffness * d[i];
        for (size_t j = 0; j < 3; ++j)
            call.virial[3 * i + j] = stiffness * d[i] * d[j] / 2;
    }
    return call.virial[0] + call.virial[4] + call.virial[8];
}

using UserForces = OnEachBackend;
ON_EACH_BACKEND(UserForces);

TEST_P(UserForces, KickTheirOwnAtomsAndAddTheirOwnTerms)
{
    const qdr::Tpr tpr = argon("comm-mode = none");
    qdr::Simulation plain(tpr, execution), pushed(tpr, execution);
    const std::vector start = pushed.positions();
    const std::vector some{200, 7};
    std::vector<double> seen;
    pushed.addForce({.name = "Some", .numbers = some}, [&](Call& call) {
        seen.assign(call.positions.begin(), call.positions.end());
        std::iota(call.forces.begin(), call.forces.end(), 1000);
        return 12.5;
    });
    pushed.addForce({.name = "All"}, [](Call& call) {
        std::ranges::fill(call.forces, -300);
        return -2.25;
    });
    plain.advance(1);
    pushed.advance(1);

    std::vector expected = plain.velocities();
    const double kick = 0.001 / tpr.masses()[0];
    for (double& velocity : expected)
        velocity -= 300 * kick;
    for (int n = 0; n < 6; ++n) {
        const int place = 3 * some[n / 3] + n % 3;
        expected[place] += (1000 + n) * kick;
        EXPECT_EQ(seen.at(n), start[place]);
    }
    EXPECT_THAT(pushed.velocities(), testing::Pointwise(testing::DoubleNear(2e-7), expected));
    const auto terms = pushed.energies();
    EXPECT_NEAR(terms.at("Some"), 12.5, 1e-6);
    EXPECT_NEAR(terms.at("All"), -2.25, 1e-6);
    EXPECT_NEAR(terms.at("Potential"), plain.energies().at("Potential") + 10.25, 1e-3);
    EXPECT_TRUE(std::isnan(terms.at("Pressure"))) << "They have no virial.";
}

TEST_P(UserForces, SeeEachStepOnceWithItsTime)
{
    qdr::Simulation simulation(argon("init-step = 100\ntinit = 2\nnsteps = 60"), execution);
    std::int64_t next = 100;
    simulation.addForce({.name = "Clock"}, [&](Call& call) {
        EXPECT_EQ(call.step, next++);
        EXPECT_NEAR(call.time, 2 + 0.001 * static_cast<double>(call.step), 1e-9);
        EXPECT_EQ(call.wantsEnergy, call.step % 10 == 0);
        EXPECT_THAT(std::vector(call.forces.begin(), call.forces.end()), testing::Each(0));
        call.forces[0] = 1;
        return call.time;
    });
    // The library has the callback's address, which a move must keep good.
    qdr::Simulation moved = std::move(simulation);
    while (!moved.finished()) {
        moved.advance(7);
        EXPECT_EQ(next, moved.step());
        EXPECT_NEAR(moved.energies().at("Clock"), 2 + 0.001 * static_cast<double>(moved.energyStep()), 1e-6);
    }
    EXPECT_EQ(next, 161);
}

TEST_P(UserForces, ConserveEnergy)
{
    qdr::Simulation simulation(argon("nsteps = 400\nverlet-buffer-tolerance = 1e-5"), execution);
    const std::vector ends{0, 215};
    simulation.addForce({.name = "Spring", .numbers = ends, .hasVirial = true}, spring);
    std::vector<double> totals, springs;
    while (!simulation.finished()) {
        simulation.advance(10);
        totals.push_back(simulation.energies().at("Total Energy"));
        springs.push_back(simulation.energies().at("Spring"));
    }
    EXPECT_GT(std::ranges::max(springs) - std::ranges::min(springs), 10);
    EXPECT_LT(std::ranges::max(totals) - std::ranges::min(totals), 0.02);
}

TEST_P(UserForces, ActOnABarostatByTheirVirial)
{
    // The energy pV has no forces, and does what raising the barostat's own pressure by p does.
    const std::string mdp = "nsteps = 200\ntcoupl = v-rescale\ntc-grps = System\ntau-t = 1\nref-t = 100\n"
                            "pcoupl = C-rescale\ntau-p = 1\nnstpcouple = 5\ncompressibility = 1e-4\nref-p = ";
    qdr::Simulation loaded(argon(mdp + "1"), execution), raised(argon(mdp + "1001"), execution);
    EXPECT_THAT([&] { loaded.addForce({.name = "Load"}, nothing); },
                ThrowsMessage<qdr::ArgumentError>(AllOf(HasSubstr("has_virial"), HasSubstr("barostat"))));
    loaded.addForce({.name = "Load", .hasVirial = true}, [](Call& call) {
        const double energy = 1000 / barPerPressureUnit * call.box[0] * call.box[4] * call.box[8];
        call.virial[0] = call.virial[4] = call.virial[8] = energy / 2;
        return energy;
    });
    loaded.advance(201);
    raised.advance(201);
    EXPECT_LT(raised.box()[0], 2.195);
    EXPECT_NEAR(loaded.box()[0], raised.box()[0], 1e-5);
    EXPECT_NEAR(loaded.energies().at("Pressure"), raised.energies().at("Pressure") - 1000, 0.5);
}

TEST_P(UserForces, EndTheRunWithWhatTheyThrow)
{
    struct Mine {
        std::int64_t step;
    };
    for (const std::int64_t last : {0, 13, 20}) {
        qdr::Simulation simulation(argon(), execution);
        simulation.addForce({.name = "Good"}, nothing);
        simulation.addForce({.name = "Bad"},
                            [&](Call& call) { return call.step < last ? 0.0 : throw Mine{call.step}; });
        EXPECT_THAT([&] { simulation.advance(100); },
                    testing::Throws<Mine>(testing::Field(&Mine::step, last)));
        EXPECT_EQ(simulation.step(), last);
        EXPECT_FALSE(simulation.finished());
        EXPECT_LT(simulation.energyStep(), last);
        const auto isRefused = ThrowsMessage<qdr::ArgumentError>(HasSubstr("failed in an earlier step"));
        EXPECT_THAT([&] { simulation.advance(1); }, isRefused);
        EXPECT_THAT([&] { return simulation.positions(); }, isRefused);
    }
}

TEST(UserForce, ThatIsNotFiniteIsNamed)
{
    const qdr::Tpr tpr = argon();
    constexpr double bad = std::numeric_limits<double>::quiet_NaN();
    const std::vector<std::pair<const char*, qdr::UserCallback<double>>> cases{
        {"a force", [](Call& call) { return call.forces[4] = bad, 0.0; }},
        {"a virial", [](Call& call) { return call.virial[1] = bad, 0.0; }},
        {"an energy", [](Call&) { return bad; }}};
    for (const auto& [what, callback] : cases) {
        qdr::Simulation simulation(tpr, onCpu);
        simulation.addForce({.name = "Broken", .hasVirial = true}, callback);
        EXPECT_THAT([&] { simulation.advance(1); },
                    ThrowsMessage<qdr::NumericalError>(AllOf(HasSubstr("Broken"), HasSubstr(what))));
    }
}

TEST(UserForce, MustWriteIntoItsArray)
{
    qdr::Simulation simulation(argon(), onCpu);
    std::vector<double> own(648);
    simulation.addForce({.name = "Elsewhere"}, [&](Call& call) { return call.forces = own, 0.0; });
    EXPECT_THAT([&] { simulation.advance(1); },
                ThrowsMessage<qdr::ArgumentError>(HasSubstr("write into forces")));
}

TEST(UserForce, WithABadArgumentIsLeftOut)
{
    qdr::Simulation simulation(argon(), onCpu);
    simulation.addForce({.name = "First"}, nothing);
    const auto expectRefusal = [&](const qdr::UserForce& force, const char* cause,
                                   const qdr::UserCallback<double>& callback = nothing) {
        EXPECT_THAT([&] { simulation.addForce(force, callback); },
                    ThrowsMessage<qdr::ArgumentError>(HasSubstr(cause)));
    };
    expectRefusal({}, "name is empty");
    for (const char* name : {"First", "LJ (SR)", "Potential", "T-rest"})
        expectRefusal({.name = name}, "another term");
    expectRefusal({.name = "Next", .numbers = std::vector{3, 216}}, "numbers[1] is 216");
    expectRefusal({.name = "Next", .numbers = std::vector{3, 4, 3}}, "atom 3 twice");
    expectRefusal({.name = "Next"}, "callback is null", nullptr);
    EXPECT_THAT([&] { simulation.addCudaForce({.name = "Next"}, [](auto&) { return 0.0; }); },
                ThrowsMessage<qdr::UnsupportedError>(HasSubstr("backend CUDA")));
    simulation.advance(1);
    expectRefusal({.name = "Next"}, "before the first step");
    simulation.advance(10);
    EXPECT_EQ(simulation.energies().count("Next"), 0);
}

TEST(UserForce, MayUseACalculatorButNotItsSimulation)
{
    // The calculator misses no pair, and so the simulation must miss none either.
    const qdr::Tpr tpr = argon("verlet-buffer-tolerance = 1e-8");
    qdr::Calculator calculator(tpr, onCpu);
    qdr::Simulation simulation(tpr, onCpu);
    // This takes all the other forces away again, which leaves an ideal gas.
    simulation.addForce({.name = "Undone", .hasVirial = true}, [&](Call& call) {
        const auto isRefused = ThrowsMessage<qdr::ArgumentError>(HasSubstr("its own callbacks"));
        EXPECT_THAT([&] { simulation.advance(1); }, isRefused);
        EXPECT_THAT([&] { return simulation.positions(); }, isRefused);
        EXPECT_THAT([&] { return simulation.step(); }, isRefused);
        EXPECT_THAT([&] { simulation.addForce({.name = "More", .numbers = std::vector{0}}, nothing); },
                    isRefused);
        const qdr::Energies energies = calculator.compute(call.positions, call.box, call.forces);
        std::ranges::transform(call.forces, call.forces.begin(), std::negate());
        std::ranges::transform(energies.virial, call.virial.begin(), std::negate());
        return -energies.total;
    });
    simulation.advance(21);
    const auto terms = simulation.energies();
    EXPECT_NEAR(terms.at("Potential"), 0, 0.01);
    EXPECT_NEAR(terms.at("Pressure"),
                barPerPressureUnit * 2 * terms.at("Kinetic En.") / (3 * std::pow(2.2, 3)), 0.05);
}

TEST(UserForce, InCGetsOnlyTheOutputsThatAreUsedAndFailsByItsCode)
{
    const ScratchFolder folder;
    const auto system =
        qdr::detail::make(qdr_system_destroy, qdr_system_read_tpr, grompp(folder, "argon").c_str());
    const auto simulation = qdr::detail::make(qdr_simulation_destroy, qdr_simulation_create, system.get(),
                                              qdr::detail::toHandle(onCpu).get());
    const qdr_force_callback callback = [](void* data, int64_t step, double, int atomCount, const double*,
                                           const double*, double*, double* energy, double* virial) {
        EXPECT_EQ(atomCount, 5);
        EXPECT_EQ(energy != nullptr, step % 10 == 0);
        EXPECT_EQ(virial, nullptr);
        return step == *static_cast<int*>(data) ? -42 : 0;
    };
    int last = 12;
    const auto add = [&](const char* name, int atomCount, int hasVirial) {
        return qdr_simulation_add_force(simulation.get(), name, atomCount, nullptr, hasVirial, callback,
                                        &last);
    };
    for (const int status : {add(nullptr, 5, 0), add("C", 0, 0), add("C", 217, 0), add("C", 5, 2)})
        EXPECT_EQ(status, QDR_ERROR_ARGUMENT);
    ASSERT_EQ(add("C", 5, 0), QDR_OK);
    EXPECT_EQ(qdr_simulation_advance(simulation.get(), 20), QDR_ERROR_CALLBACK);
    EXPECT_STREQ(qdr_last_error(), "The callback of \"C\" failed at step 12, with the code -42.");
}

} // namespace
