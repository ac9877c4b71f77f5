#include "api/options.h"

#include "api/failure.h"
#include "comm/borrowed.h"
#include "hardware/forked_drivers.h"

#include <quadrille/quadrille.h>

#include <limits>

namespace quadrille::api {
namespace {

struct Rule {
    int option;
    const char* name;
    bool isReal, isOfPotential;
    double fallback, least, most;
    const char* unit = ""; ///< as it follows a number in a message
};

constexpr double leastInteger = std::numeric_limits<int>::min(),
                 mostInteger = std::numeric_limits<int>::max();

constexpr std::array rules{
    Rule{QDR_OPTION_COULOMB, "coulomb", false, true, QDR_COULOMB_PME, 0, QDR_COULOMB_PLAIN_CUTOFF},
    Rule{QDR_OPTION_LJ_MODIFIER, "lj_modifier", false, true, QDR_LJ_POTENTIAL_SHIFT, 0,
         QDR_LJ_POTENTIAL_SWITCH},
    Rule{QDR_OPTION_CUTOFF, "cutoff", true, true, 1, 1e-3, 1e3, " nm"},
    Rule{QDR_OPTION_LJ_CUTOFF, "lj_cutoff", true, true, 0, 0, 1e3, " nm"},
    Rule{QDR_OPTION_LJ_SWITCH, "lj_switch", true, true, 0, 0, 1e3, " nm"},
    Rule{QDR_OPTION_EPSILON_R, "epsilon_r", true, true, 1, 1e-6, 1e12},
    Rule{QDR_OPTION_EPSILON_RF, "epsilon_rf", true, true, 0, 0, 1e12},
    Rule{QDR_OPTION_PME_TOLERANCE, "pme_tolerance", true, true, 1e-4, 1e-7, 0.1},
    Rule{QDR_OPTION_PME_CUTOFF, "pme_cutoff", true, true, 0, 0, 1e3, " nm"},
    Rule{QDR_OPTION_PERIODIC_AXES, "periodic_axes", false, true, 3, 2, 3},
    Rule{QDR_OPTION_DISPERSION_CORRECTION, "dispersion_correction", false, true, 0, 0, 1},
    Rule{QDR_OPTION_PAIRS_14, "pairs_14", false, true, 0, 0, 1},
    Rule{QDR_OPTION_BACKEND, "backend", false, false, QDR_BACKEND_AUTO, 0, QDR_BACKEND_OPENCL},
    Rule{QDR_OPTION_DEVICE, "device", false, false, -1, -1, 1e6},
    Rule{QDR_OPTION_THREADS, "threads", false, false, 0, 0, 4096},
    Rule{QDR_OPTION_REPRODUCIBLE, "reproducible", false, false, 0, 0, 1},
    Rule{QDR_OPTION_COMMUNICATOR, "communicator", false, false, 0, leastInteger, mostInteger},
};

const Rule& ruleOf(int option)
{
    const auto* const found = std::ranges::find(rules, option, &Rule::option);
    if (found == rules.end())
        throw InputError("option is {}, which is no qdr_option of this release.", option);
    return *found;
}

} // namespace

void Options::setInteger(int option, int value)
{
    if (RunWishes::knows(option)) return run.set(option, value);
    if (const Rule& rule = ruleOf(option); rule.isReal)
        throw InputError("{} is a real number: use qdr_options_set_real.", rule.name);
    given_[option] = value;
}

void Options::setReal(int option, double value)
{
    if (RunWishes::knows(option)) return run.set(option, value);
    if (const Rule& rule = ruleOf(option); !rule.isReal)
        throw InputError("{} is a whole number: use qdr_options_set_int.", rule.name);
    given_[option] = value;
}

double Options::valueOf(int option) const
{
    const Rule& rule = ruleOf(option);
    const double value = given_.contains(option) ? given_.at(option) : rule.fallback;
    if (!(rule.least <= value && value <= rule.most))
        throw InputError("{0} is {1}{4}, but must be from {2:g}{4} to {3:g}{4}.", rule.name, value,
                         rule.least, rule.most, rule.unit);
    return value;
}

Communicator Options::ranks() const
{
    return given_.contains(QDR_OPTION_COMMUNICATOR) ? borrowRanks(integerOf(QDR_OPTION_COMMUNICATOR))
                                                    : Communicator();
}

bool Options::mayUseGpu() const
{
    return !given_.contains(QDR_OPTION_BACKEND) || given_.at(QDR_OPTION_BACKEND) != int{QDR_BACKEND_CPU};
}

DeviceRequest Options::deviceRequest(Environment& environment) const
{
    DeviceRequest request{.pinning = Pinning::Off};
    const int backend = integerOf(QDR_OPTION_BACKEND), id = integerOf(QDR_OPTION_DEVICE);
    if (backend == QDR_BACKEND_CPU && id >= 0)
        throw InputError("device is {}, which is a GPU's id, but backend is the CPU.", id);
    if (backend == QDR_BACKEND_CPU) request.processor = Processor::Cpu;
    if (backend == QDR_BACKEND_CUDA) request.backend = Backend::Cuda;
    if (backend == QDR_BACKEND_OPENCL) request.backend = Backend::OpenCL;
    if (request.backend || id >= 0) request.processor = Processor::Gpu;
    if (id >= 0) {
        request.gpuIds = fmt::format("{},", id);
        environment.gpuIds.clear();
    }
    request.threadCount = integerOf(QDR_OPTION_THREADS);
    request.reproducible = integerOf(QDR_OPTION_REPRODUCIBLE) != 0;
    return request;
}

Selection Options::openDevice(const Communicator& ranks) const
{
    DeviceRequest request;
    Environment environment;
    failTogether(ranks, [&] { request = deviceRequest(environment = callersEnvironment()); });
    requireSame(ranks, request.reproducible ? ~std::uint64_t{0} : 0, "reproducible");

    // Its one exchange comes before anything that may fail.
    const Communicator node = ranks.isAlone() ? ranks : ranks.onThisNode();
    Selection selection;
    failTogether(ranks, [&] {
        Seats seats(request, environment, node);
        selection = openSeat(seats, 0);
    });
    return selection;
}

std::unique_ptr<Seats> Options::shareHardware(int simulationCount) const
{
    Environment environment = callersEnvironment();
    const DeviceRequest request = deviceRequest(environment);
    return std::make_unique<Seats>(request, environment, Communicator(), simulationCount, /*atOnce=*/true);
}

Selection Options::openSeat(Seats& seats, int seat)
try {
    return seats.open(seat);
} catch (const DeviceError& error) {
    if (areGpusLostToFork()) throw DeviceError("{}", gpusAfterFork);
    // Its first line speaks of mdrun's flags, and the others list the hardware.
    const std::string_view report = error.what();
    throw DeviceError("No usable GPU matches the options backend and device.{}",
                      report.substr(std::min(report.find('\n'), report.size())));
}

NonbondedSettings Options::potential() const
{
    using enum CoulombForm;
    using enum VdwModifier;
    constexpr std::array forms{PlainEwald, ReactionField, ShiftedCutoff, PlainCutoff};
    constexpr std::array modifiers{PotentialShift, None, ForceSwitch, PotentialSwitch};
    const double cutoff = valueOf(QDR_OPTION_CUTOFF), ljCutoff = valueOf(QDR_OPTION_LJ_CUTOFF);
    NonbondedSettings settings{.coulomb = forms[integerOf(QDR_OPTION_COULOMB)],
                               .coulombCutoff = pinsPmeCutoff() ? valueOf(QDR_OPTION_PME_CUTOFF) : cutoff,
                               .epsilonR = valueOf(QDR_OPTION_EPSILON_R),
                               .epsilonRf = valueOf(QDR_OPTION_EPSILON_RF),
                               .vdwModifier = modifiers[integerOf(QDR_OPTION_LJ_MODIFIER)],
                               .vdwCutoff = ljCutoff > 0 ? ljCutoff : cutoff,
                               .vdwSwitch = valueOf(QDR_OPTION_LJ_SWITCH)};
    if (settings.vdwSwitch >= settings.vdwCutoff)
        throw InputError("lj_switch is {} nm, but must be below the Lennard-Jones cut-off of {} nm.",
                         settings.vdwSwitch, settings.vdwCutoff);
    if (settings.vdwSwitch > 0 && settings.vdwModifier != ForceSwitch &&
        settings.vdwModifier != PotentialSwitch)
        throw InputError("lj_switch is {} nm, but lj_modifier is not a switch.", settings.vdwSwitch);
    if (settings.epsilonRf > 0 && settings.coulomb != ReactionField)
        throw InputError("epsilon_rf is {}, but coulomb is not a reaction field.", settings.epsilonRf);
    if (pinsPmeCutoff() && !settings.hasCoulombMesh())
        throw InputError("pme_cutoff is {} nm, but coulomb is not PME.", settings.coulombCutoff);
    if (takesPairs14())
        throw InputError("pairs_14 is set, but is for a .tpr. Any other system brings its own scaled_pairs.");
    if (correctsDispersion() && settings.vdwSwitch == 0 &&
        (settings.vdwModifier == ForceSwitch || settings.vdwModifier == PotentialSwitch))
        throw InputError("dispersion_correction needs an lj_switch above zero, as lj_modifier is a switch.");
    settings.mesh.correctsSlab = periodicAxes() == 2;
    return settings;
}

bool Options::pinsPmeCutoff() const
{
    return valueOf(QDR_OPTION_PME_CUTOFF) > 0;
}

int Options::periodicAxes() const
{
    return integerOf(QDR_OPTION_PERIODIC_AXES);
}

bool Options::correctsDispersion() const
{
    return integerOf(QDR_OPTION_DISPERSION_CORRECTION) != 0;
}

bool Options::takesPairs14() const
{
    return integerOf(QDR_OPTION_PAIRS_14) != 0;
}

double Options::pmeTolerance() const
{
    return valueOf(QDR_OPTION_PME_TOLERANCE);
}

void Options::refusePotential(std::initializer_list<int> but) const
{
    for (const auto& [option, value] : given_)
        if (const Rule& rule = ruleOf(option); rule.isOfPotential && std::ranges::count(but, option) == 0)
            throw InputError("{} is set, but a system from a .tpr has the potential of that file.",
                             rule.name);
}

void Options::requireFitForBatch() const
{
    run.refuseAny();
    if (given_.contains(QDR_OPTION_COMMUNICATOR))
        throw UnsupportedError("communicator is set, but a batch is for one rank. Give each rank its own.");
    for (const auto& [option, value] : given_)
        if (const Rule& rule = ruleOf(option); rule.isOfPotential && value != rule.fallback &&
                                               option != QDR_OPTION_PME_TOLERANCE &&
                                               option != QDR_OPTION_EPSILON_R)
            throw UnsupportedError("{} is set, but a batch has only Ewald's sum, with cut-offs of its own.",
                                   rule.name);
}

Environment callersEnvironment()
{
    Environment environment = readEnvironment();
    environment.mayBeChanged = false;
    return environment;
}

int publicBackend(Backend backend)
{
    return backend == Backend::Host   ? QDR_BACKEND_CPU
           : backend == Backend::Cuda ? QDR_BACKEND_CUDA
                                      : QDR_BACKEND_OPENCL;
}

} // namespace quadrille::api
