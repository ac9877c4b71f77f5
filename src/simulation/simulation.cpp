#include "simulation/simulation.h"

#include "simulation/forces.h"
#include "simulation/health.h"

#include <fmt/format.h>

namespace quadrille {

class Simulation::Run {
public:
    Run(Device& device, const RunInput& input, const Decomposition& decomposition)
        : device_(device), input_(input), domain_(device, input, decomposition),
          particles_(device, domain_.select(input.start)), integrator_(device, input, domain_, particles_),
          plan_(planPairList(input, device.traits())), schedule_(input.settings, plan_, integrator_),
          forces_(device, input, domain_, plan_),
          tail_(input.topology, input.settings.nonbonded, input.settings.dispersionCorrection),
          nextStep_(input.settings.firstStep)
    {
        checkDevice();
        if (device.traits().backend != Backend::Host) forces_.prove(particles_);
    }

    Report advance(std::int64_t untilStep)
    {
        Report report;
        StepWork last;
        while (nextStep_ < untilStep && !last.energies && !last.frame) {
            const std::vector<StepWork> batch = nextBatch(untilStep);
            last = batch.back();
            integrator_.prepare(nextStep_, nextStep_ + std::ssize(batch));
            if (last.needsHost()) {
                checkDevice();
                step(last, report);
            } else {
                runBatch(batch, report);
            }
            nextStep_ += std::ssize(batch);
        }
        checkDevice();
        report.step = nextStep_ - 1;
        report.due = schedule_.outputsAt(report.step);
        if (last.energies) report.energies = readEnergies(report.step);
        return report;
    }

private:
    friend class Simulation;

    void step(const StepWork& work, Report& report)
    {
        if (work.wrap) integrator_.wrap(particles_);
        if (work.search && forces_.halo().wantsMigration(nextStep_)) repartition();
        forces_.compute(particles_, work);
        if (work.frame) report.frame = readFrame(nextStep_);
        integrator_.advance(particles_, work.integrator);
    }

    void repartition()
    {
        domain_.migrate(particles_, std::array{&integrator_.velocities()}, forces_.halo().work());
        integrator_.adopt();
        forces_.adopt(nextStep_);
    }

    /// Exchanges between ranks need the host, and so can't be replayed.
    void runBatch(std::span<const StepWork> batch, Report& report)
    {
        const auto run = [&] {
            for (const StepWork& work : batch)
                step(work, report);
        };
        if (domain_.ranks().isAlone())
            device_.replay(keyOf(batch), run);
        else
            run();
    }

    /// One step that needs the host, or else steps that don't, up to the first with energies. Batches also
    /// end at fixed step numbers, so that the same few keep coming back wherever the caller stops.
    [[nodiscard]] std::vector<StepWork> nextBatch(std::int64_t untilStep) const
    {
        constexpr int longestBatch = 50;
        static_assert(longestBatch <= Thermostat::lookAhead);
        std::vector<StepWork> batch{schedule_.workAt(nextStep_)};
        for (std::int64_t step = nextStep_ + 1; step < untilStep && step % longestBatch != 0; ++step) {
            const StepWork work = schedule_.workAt(step);
            if (batch.back().needsHost() || batch.back().energies || work.needsHost()) break;
            batch.push_back(work);
        }
        return batch;
    }

    /// Other runs may share the device.
    [[nodiscard]] std::string keyOf(std::span<const StepWork> batch) const
    {
        static_assert(std::has_unique_object_representations_v<StepWork>);
        const std::string_view bytes(reinterpret_cast<const char*>(batch.data()), batch.size_bytes());
        return fmt::format("{}{}", fmt::ptr(this), bytes);
    }

    /// Waits for the device, unless no step has been given to it since the last check.
    void checkDevice()
    {
        if (std::exchange(checkedStep_, nextStep_) != nextStep_)
            checkHealth(particles_.status.read()[0], nextStep_, domain_.topology(), domain_.ranks());
    }

    [[nodiscard]] double timeAt(std::int64_t step) const
    {
        return input_.settings.timeAtStepZero + static_cast<double>(step) * input_.settings.timeStep;
    }

    [[nodiscard]] Frame readFrame(std::int64_t step) const
    {
        const DueOutputs due = schedule_.outputsAt(step);
        Frame frame{.step = step, .time = timeAt(step), .box = input_.start.box};
        if (due.positions || due.compressed || due.last)
            frame.positions = domain_.gather(particles_.positions);
        if (due.velocities || due.last) frame.velocities = domain_.gather(integrator_.velocities());
        if (due.forces) frame.forces = domain_.gather(particles_.forces);
        return frame;
    }

    [[nodiscard]] Energies readEnergies(std::int64_t step) const
    {
        StepSums sums = forces_.sums();
        sums.kinetic = integrator_.energies();
        Energies energies = observe(sums, input_.settings, tail_, input_.start.box.volume());
        energies.step = step;
        energies.time = timeAt(step);
        return energies;
    }

    Device& device_;
    const RunInput& input_;
    Domain domain_;
    Particles particles_;
    Integrator integrator_;
    ListPlan plan_;
    Schedule schedule_;
    Forces forces_;
    DispersionTail tail_;
    std::int64_t nextStep_;
    std::optional<std::int64_t> checkedStep_;
};

Simulation::Simulation(Device& device, const RunInput& input, const Decomposition& decomposition)
    : run_(std::make_unique<Run>(device, input, decomposition))
{
}

Simulation::~Simulation() = default;

Report Simulation::advance(std::int64_t untilStep)
{
    assert(!finished() && untilStep > nextStep());
    return run_->advance(untilStep);
}

std::int64_t Simulation::nextStep() const
{
    return run_->nextStep_;
}

bool Simulation::finished() const
{
    return run_->nextStep_ > run_->schedule_.lastStep();
}

const ListPlan& Simulation::plan() const
{
    return run_->plan_;
}

const Nonbonded& Simulation::nonbonded() const
{
    return run_->forces_.nonbonded();
}

const Domain& Simulation::domain() const
{
    return run_->domain_;
}

const PairHalo& Simulation::halo() const
{
    return run_->forces_.halo();
}

} // namespace quadrille
