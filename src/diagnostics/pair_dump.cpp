#include "diagnostics/pair_dump.h"

#include "context/health.h"
#include "core/errors.h"
#include "diagnostics/acceptance/report.h"
#include "diagnostics/pairs_alone.h"
#include "fileio/digest.h"
#include "nbnxm/reference/all_pairs.h"
#include "simulation/simulation.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace quadrille {
namespace {

/// Dumps that users keep have this digest, so it must never change.
std::string digestOfSystem(const Topology& topology)
{
    std::string bytes;
    const auto add = [&](auto value) { bytes.append(reinterpret_cast<const char*>(&value), sizeof value); };
    for (int atom = 0; atom < topology.atomCount(); ++atom) {
        add(static_cast<float>(topology.atoms[atom].charge));
        add(topology.atoms[atom].type);
        std::vector<int> partners(topology.exclusions.of(atom).begin(), topology.exclusions.of(atom).end());
        std::ranges::sort(partners);
        add(static_cast<int>(partners.size()));
        std::ranges::for_each(partners, add);
    }
    for (const auto [c6, c12] : topology.lennardJones.pairs) {
        add(static_cast<float>(c6));
        add(static_cast<float>(c12));
    }
    const std::string digest = digestOf(bytes);
    return fmt::format("{:02x}", fmt::join(std::vector<unsigned char>(digest.begin(), digest.end()), ""));
}

std::vector<std::array<float, 3>> toTriples(std::span<const Float4> vectors)
{
    std::vector<std::array<float, 3>> triples;
    triples.reserve(vectors.size());
    for (const Float4 v : vectors)
        triples.push_back({v.x, v.y, v.z});
    return triples;
}

/// Outputs that the device does not give stay NaN.
TakenDump take(Context& context, std::int64_t step)
{
    const auto& [device, input, kinds, domain, particles, forces, pairs] = context;
    const NonbondedSettings& settings = input.settings.nonbonded;
    const auto [coulomb, lj] = largestJumps(input.topology, settings);
    TakenDump taken{{.system = digestOfSystem(input.topology),
                     .device = device.traits().name,
                     .backend = std::string(acceptance::keyOf(device.traits().backend)),
                     .reproducible = device.traits().reproducible,
                     .step = step,
                     .box = particles.readBox(),
                     .cutoffs{{{settings.coulombCutoff, coulomb.energy, coulomb.force},
                               {settings.vdwCutoff, lj.energy, lj.force}}},
                     .positions = toTriples(particles.positions.read())}};
    constexpr double nan = std::numeric_limits<double>::quiet_NaN();
    constexpr Vec3 unknown{nan, nan, nan};
    Dump& dump = taken.dump;
    pairs.keepShiftForces();
    dump.forces = toTriples(computePairForces(context, /*energies=*/true));
    dump.lists = pairs.lists();
    dump.shiftForces.assign(dump.lists.shifts.size(), unknown);
    dump.coulomb = dump.lennardJones = nan;
    dump.virial = {{unknown, unknown, unknown}};
    try {
        checkHealth(particles.status.read()[0], step, input.topology);
        const PotentialEnergy energy = context.forces.energy(dump.box);
        dump.coulomb = energy.wholeShortRange().coulomb;
        dump.lennardJones = energy.wholeShortRange().lennardJones;
        dump.virial = energy.virial;
        std::ranges::transform(pairs.shiftForces(), dump.shiftForces.begin(), &ShiftForce::force);
    } catch (const SimulationError& fault) {
        taken.fault = fault.what();
    }
    return taken;
}

TakenDump dumpFrame(Device& device, RunInput input, Frame frame)
{
    const ListPlan plan = planPairList(input, device.traits());
    input.start = std::move(frame);
    PairsAlone context(device, input, plan.outerRadius, plan.innerRadius);
    return take(context, input.start.step);
}

} // namespace

TakenDump dumpStart(Device& device, const RunInput& input)
{
    return dumpFrame(device, input, startingFrame(input));
}

TakenDump dumpReplay(Device& device, const RunInput& input, const Dump& other)
{
    if (std::ssize(other.positions) != input.topology.atomCount())
        throw InputError("The dump to replay is of another system: it has {} atoms, and the run input {}.",
                         other.positions.size(), input.topology.atomCount());
    if (other.system != digestOfSystem(input.topology))
        throw InputError(
            "The dump to replay is of another system: its charges, LJ parameters or exclusions are "
            "not the run input's.");
    return dumpFrame(device, input, other.frame());
}

TakenDump dumpStep(Device& device, RunInput input, std::int64_t step)
{
    RunSettings& settings = input.settings;
    if (settings.minimises())
        throw InputError("-step needs dynamics, but this input is for an energy minimisation.");
    if (step < settings.firstStep)
        throw InputError("-step {} is before the input's first step, {}.", step, settings.firstStep);
    settings.stepCount = step - settings.firstStep;

    Frame frame;
    TakenDump taken;
    {
        Simulation simulation(device, input);
        Report report;
        while (!simulation.finished())
            report = simulation.advance();
        // The last step's frame is from before its update, and the lists are still as that step had them.
        frame = std::move(report.frame).value();
        Context& context = simulation.context();
        context.particles = Particles(device, frame);
        context.forces.dropAllButFirst();
        taken = take(context, step);
    }
    if (!taken.fault.empty()) return taken;

    // Some atoms have left the brick since the last search. Their pairs count towards other shifts than after
    // a fresh one, and the sums can't be converted.
    taken.dump.shiftForces = dumpFrame(device, input, frame).dump.shiftForces;
    return taken;
}

} // namespace quadrille
