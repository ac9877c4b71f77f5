#include "pull/kernels/pull.h"
#include "domdec/first_rank.h"
#include "forces/kinds.h"
#include "gpu_utils/lambda_forecast.h"
#include "pull/centres.h"
#include "pull/journal.h"
#include "pull/references.h"
#include "pull/troubles.h"

#include <set>

namespace quadrille {
namespace {

bool hasPotential(const PullSettings& settings)
{
    return std::ranges::any_of(settings.coordinates,
                               [](const PullCoordinate& one) { return one.type != PullType::Constraint; });
}

std::vector<PullConstraint> constraintsOf(const PullPlan& plan)
{
    std::vector<PullConstraint> constraints;
    for (int number = 0; number < plan.coordinateCount(); ++number)
        if (plan.coordinates[number].type == constraintPull) constraints.push_back({.coordinate = number});
    return constraints;
}

/// The first velocities must lead to the first positions from a step before, at which the constraints held
/// too.
CentreMove moveOf(Correction what, const RunSettings& settings)
{
    const auto dt = static_cast<float>(settings.timeStep);
    const auto tolerance = static_cast<float>(settings.pulling.value().constraintTolerance);
    if (what == Correction::FirstPositions) return {.positionShare = 1, .tolerance = tolerance};
    if (what == Correction::FirstVelocities)
        return {.end = -dt, .stepsToEnd = -1, .inverseDt = -1 / dt, .tolerance = tolerance};
    return {.start = -dt, .positionShare = 1, .inverseDt = 1 / dt, .isStep = 1, .tolerance = tolerance};
}

/// All but the last kernel of a step run on Stream::Bias, beside the pair forces.
class Pull final : public ForceProvider {
public:
    using ForceProvider::ForceProvider;

    void adopt() override { centres_.adopt(); }

    /// A GPU has been proved on the input's start, whose troubles are not those of a checkpoint or a rerun.
    void jump(Particles& particles) override
    {
        troubles_.zero();
        centres_.anchor(particles);
    }

    void prepare(const Steps& steps) override
    {
        references_.prepare(steps);
        lambdas_.prepare(steps.first, steps.end, steps.lambdaState);
    }

    void arrange(ForceCall& call) override { call.pulled = {&values_, &forces_}; }

    void start(const ForceCall& call) override
    {
        device_.fork(Stream::Bias);
        device_.onStream(Stream::Bias, [&] {
            if (call.work.energies) totals_.zero();
            centres_.start(call.particles);
        });
    }

    void proceed(const ForceCall& call) override
    {
        device_.onStream(Stream::Bias, [&] { measure(call.particles, taskOf(call.work.energies)); });
    }

    void add(const ForceCall& call) override
    {
        Particles& particles = call.particles;
        const PullTask task = taskOf(call.work.energies);
        device_.onStream(Stream::Bias, [&] { findForcesOnCentres(particles, task); });
        device_.join(Stream::Bias);
        if (!hasPotential_) return;
        const auto& [count, starts, members] = centres_.atoms;
        program_.launch(NAMED(addPullForces), count, task.inverseRadius2, starts, members, centres_.plans,
                        centres_.centres, particles.positions, particles.box, particles.forces);
    }

    void constrain(Particles& particles, Buffer<Float4>& velocities, Correction what) override
    {
        if (constraints_.size() == 0) return;
        const CentreMove move = moveOf(what, input_.settings);
        centres_.start(particles);
        centres_.finish(particles, &velocities);
        program_.launch(NAMED(constrainCentres), 1, taskOf(what == Correction::StepWithVirial), move,
                        static_cast<int>(constraints_.size()), constraints_, plans_, references_.ring(),
                        particles.box, centres_.centres, journal_.ring(), totals_.buffer(), troubles_,
                        particles.status);
        const auto& [count, starts, members] = centres_.atoms;
        program_.launch(NAMED(shiftPulledAtoms), count, move, starts, members, centres_.plans,
                        centres_.centres, particles.box, particles.positions, velocities, particles.status);
    }

    [[nodiscard]] std::int64_t nextDigest(std::int64_t step) const override
    {
        return journal_.nextDigest(step);
    }

    void digest(const Steps& steps, const Energies* /*last*/, BiasReport& report) override
    {
        reviewTroubles(report.notes);
        journal_.digest(steps, report);
        nextStep_ = steps.end;
    }

    [[nodiscard]] std::optional<VirialPart> sums() const override
    {
        return VirialPart{&totals_, pullVirialSlot};
    }

    void report(const TotalValues& sums, const Box& /*box*/, PotentialEnergy& energy) override
    {
        if (hasPotential_) energy.add(TermPlace::Bias, pullEnergyName, sums[pullEnergySlot]);
        energy.linearSlopes[LambdaKind::Restraint] += sums[pullSlopeSlot];
        for (int axis = 0; axis < 3; ++axis) {
            const int row = (axis + 1) % 3, column = (axis + 2) % 3;
            energy.virial[row][column] += sums[pullTorqueSlot + axis] / 4;
            energy.virial[column][row] -= sums[pullTorqueSlot + axis] / 4;
        }
    }

    void save(ForceHistory& history) const override
    {
        if (settings_.followsCentres) history[pullAnchorsName] = centres_.anchorsAt(nextStep_);
        journal_.save(history);
    }

    void resume(const ForceHistory& history) override
    {
        if (settings_.followsCentres && history.contains(pullAnchorsName))
            centres_.setAnchors(history.at(pullAnchorsName));
        journal_.resume(history);
    }

private:
    [[nodiscard]] PullTask taskOf(bool wantsEnergies) const
    {
        return {.coordinateCount = plan_.coordinateCount(),
                .groupCount = plan_.groupCount(),
                .wantsEnergies = wantsEnergies && domain_.ranks().isFirst() ? 1 : 0,
                .followsCentres = settings_.followsCentres ? 1 : 0,
                .inverseRadius2 = static_cast<float>(std::pow(settings_.cylinderRadius, -2)),
                .journal = journal_.shape()};
    }

    /// Up to the value of each coordinate, and the force of its own potential.
    void measure(const Particles& particles, PullTask task)
    {
        centres_.finish(particles);
        centres_.findCylinders(particles, task, plans_, references_.ring());
        program_.launch(NAMED(measureCoordinates), task.coordinateCount, task, plans_, references_.ring(),
                        lambdas_.ring(), centres_.centres, particles.box, measurements_, values_, forces_,
                        totals_.buffer(), troubles_, particles.status);
        if (plan_.tape.empty()) return;
        program_.launch(NAMED(transformCoordinates), 1, task, plans_, references_.ring(), lambdas_.ring(),
                        tape_, scratch_, values_, forces_, totals_.buffer(), troubles_, particles.status);
    }

    void findForcesOnCentres(const Particles& particles, PullTask task)
    {
        if (!plan_.tape.empty())
            program_.launch(NAMED(passForcesBack), 1, task, plans_, tape_, scratch_, forces_, troubles_,
                            particles.status);
        program_.launch(NAMED(concludePulling), task.groupCount + task.coordinateCount, task, centres_.plans,
                        uses_, plans_, measurements_, values_, forces_, centres_.centres, centres_.anchors,
                        journal_.ring(), totals_.buffer(), particles.status);
    }

    /// Throws InputError for the earliest that is more than a warning, as the others may follow from that.
    void reviewTroubles(std::vector<std::string>& warnings)
    {
        std::map<std::int64_t, std::string> errors;
        const std::vector<Trouble> all = troubles_.read();
        for (int group = 0; group < plan_.groupCount(); ++group) {
            const Trouble& trouble = all[plan_.coordinateCount() + group];
            if (trouble.kind == noTrouble) continue;
            std::string words = describeGroupTrouble(trouble, group, plan_, settings_);
            if (trouble.kind != groupTouchesImage)
                errors.emplace(trouble.step, std::move(words));
            else if (groupsWarnedOf_.insert(group).second)
                warnings.push_back(std::move(words));
        }
        for (int number = 0; number < plan_.coordinateCount(); ++number)
            if (all[number].kind != noTrouble)
                errors.emplace(all[number].step, describeCoordinateTrouble(all[number], number, settings_));
        if (!errors.empty()) throw InputError("{}", errors.begin()->second);
    }

    const PullSettings& settings_ = input_.settings.pulling.value();
    bool hasPotential_ = hasPotential(settings_);
    PullPlan plan_ = fromFirst(domain_.ranks(), [this] { return planPulling(input_); });
    Program program_{device_, "pull/kernels/pull.h"};
    Buffer<Trouble> troubles_{device_, plan_.coordinates.size() + plan_.groups.size()}; ///< in that order
    Centres centres_{device_, domain_, plan_, settings_.followsCentres, troubles_};
    References references_{device_, input_.settings};
    LambdaForecast lambdas_{device_, input_.settings};
    Journal journal_{device_, input_.settings};
    Buffer<CoordinatePlan> plans_{device_, plan_.coordinates};
    Buffer<int> uses_{device_, plan_.uses};
    Buffer<Operation> tape_{device_, plan_.tape};
    Buffer<Float2> scratch_{device_, plan_.tape.size()};
    Buffer<Measurement> measurements_{device_, plan_.coordinates.size()};
    Buffer<float> values_{device_, plan_.coordinates.size()}, forces_{device_, plan_.coordinates.size()};
    Buffer<PullConstraint> constraints_{device_, constraintsOf(plan_)};
    Totals totals_{device_, pullSlotCount, "the energy of pulling"};
    std::int64_t nextStep_ = input_.settings.firstStep; ///< of which only the parity matters
    std::set<int> groupsWarnedOf_;
};

} // namespace

const ForceKind pullForces{.isIn = [](const RunInput& input) { return input.settings.pulling.has_value(); },
                           .make = makeProvider<Pull>,
                           .nameTerms =
                               [](const RunInput& input, PotentialEnergy& energy) {
                                   if (hasPotential(input.settings.pulling.value()))
                                       energy.add(TermPlace::Bias, pullEnergyName);
                               },
                           .slowAs = SlowPull};

} // namespace quadrille
