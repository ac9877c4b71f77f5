#include "awh/bias_force.h"
#include "awh/draws.h"
#include "awh/energy_blocks.h"
#include "core/pull_tables.h"
#include "forces/kinds.h"

#include <deque>

namespace quadrille {
namespace {

bool pullsWith(const AwhBiasSettings& bias)
{
    return !std::ranges::all_of(bias.dimensions, &AwhDimension::isLambda);
}

bool awhPulls(const RunInput& input)
{
    return std::ranges::any_of(input.settings.awh.value().biases, pullsWith);
}

/// The first from `step` on.
std::int64_t multipleFrom(std::int64_t step, std::int64_t interval)
{
    return (step + interval - 1) / interval * interval;
}

/// The device applies the biases, and notes the samples. The host learns from those once their steps have run
/// for good, and gives the device the new biases.
class AwhForces final : public ForceProvider {
public:
    explicit AwhForces(const ForceSetup& setup) : ForceProvider(setup)
    {
        for (int number = 0; number < std::ssize(settings_.biases); ++number) {
            Part& part = parts_.emplace_back(input_.settings, number, setup.links.walkers);
            if (pullsWith(settings_.biases[number]))
                part.force.emplace(device_, settings_, part.bias, number);
        }
        if (awhPulls(input_)) totals_.emplace(device_, awhEnergySlot + 1, "the energy of AWH");
    }

    void prepare(const Steps& steps) override
    {
        for (Part& part : parts_)
            if (part.force) part.force->prepare(steps);
    }

    void proceed(const ForceCall& call) override
    {
        if (!totals_) return;
        const bool wantsEnergy = call.work.energies && !call.work.skipsReport && domain_.ranks().isFirst();
        device_.onStream(Stream::Bias, [&] {
            if (wantsEnergy) totals_->zero();
            for (Part& part : parts_)
                if (part.force) part.force->apply(call, *totals_, wantsEnergy);
        });
    }

    [[nodiscard]] std::optional<VirialPart> sums() const override
    {
        return totals_ ? std::optional(VirialPart{&*totals_, 0}) : std::nullopt;
    }

    void report(const TotalValues& sums, const Box& /*box*/, PotentialEnergy& energy) override
    {
        if (totals_) energy.add(TermPlace::Bias, pullEnergyName, sums[awhEnergySlot]);
    }

    [[nodiscard]] std::int64_t nextDigest(std::int64_t step) const override
    {
        const int sampleCount =
            input_.settings.lambdasJump() ? 1 : std::min(settings_.samplesPerUpdate, awh::mostUnreadSamples);
        return std::min(multipleFrom(step, settings_.updateInterval()),
                        multipleFrom(step, std::int64_t{sampleCount} * settings_.sampleInterval));
    }

    void digest(const Steps& steps, const Energies* last, BiasReport& report) override
    {
        if (!std::exchange(isDescribed_, true))
            for (const Part& part : parts_)
                report.notes.push_back(part.bias.describe());
        for (Part& part : parts_) {
            if (part.force) part.force->fetchNotes();
            const int interval = settings_.sampleInterval;
            for (std::int64_t step = multipleFrom(steps.first, interval); step < steps.end; step += interval)
                takeSample(part, step, last, report);
        }
        if (last == nullptr || last->step % settings_.outputInterval != 0) return;
        for (const Part& part : parts_) {
            const std::vector<double> friction = part.bias.sharedFriction();
            if (domain_.ranks().isFirst())
                std::ranges::move(energyBlocksOf(part.bias, friction), std::back_inserter(report.awhBlocks));
        }
    }

    [[nodiscard]] std::optional<int> lambdaState() const override
    {
        for (const Part& part : parts_)
            if (part.hasLambda) return part.bias.state();
        return {};
    }

    void save(ForceHistory& history) const override
    {
        for (const Part& part : parts_)
            storeAwhHistory(history, part.number, part.bias.history());
        if (const std::optional<int> state = lambdaState()) storeLambdaState(history, *state);
    }

    void resume(const ForceHistory& history) override
    {
        for (Part& part : parts_) {
            part.bias.resume(loadAwhHistory(history, part.number));
            if (part.force) part.force->load();
        }
    }

private:
    struct Part {
        Part(const RunSettings& settings, int number, const Walkers* walkers)
            : number(number), bias(settings, number, walkers)
        {
        }

        int number;
        awh::Bias bias;
        bool hasLambda = bias.grid().lambdaAxis() != nullptr;
        std::optional<awh::BiasForce> force; ///< unless lambda is the only dimension
    };

    /// Step zero only has jumps. A step with an update or a jump of lambda is the last of its digest.
    void takeSample(Part& part, std::int64_t step, const Energies* last, BiasReport& report) const
    {
        auto& [number, bias, hasLambda, force] = part;
        const int state = bias.state();
        awh::Place place{static_cast<float>(state)};
        if (force) {
            const AwhNote& note = force->noteOf(step);
            place = force->placeOf(note);
            bias.followUmbrella(note.umbrella, static_cast<double>(note.offset) / TOTAL_SCALE);
        }
        const LambdaEnergies* lambdas = hasLambda ? &last->alchemy.value() : nullptr;
        if (step > 0) bias.sample(step, place, lambdas);
        // The device has used the first draw, if it has an umbrella to move.
        if (hasLambda) bias.drawState(*lambdas, awh::drawsAt(settings_.seed, step, number)[force ? 1 : 0]);
        const bool updates = step > 0 && step % settings_.updateInterval() == 0;
        if (updates) bias.update(step, report.notes);
        if (force && (updates || bias.state() != state)) force->load();
    }

    const AwhSettings& settings_ = input_.settings.awh.value();
    std::deque<Part> parts_;
    std::optional<Totals> totals_; ///< if any bias pulls
    bool isDescribed_ = false;
};

} // namespace

const ForceKind awhForces{.isIn = [](const RunInput& input) { return input.settings.awh.has_value(); },
                          .make = makeProvider<AwhForces>,
                          .nameTerms =
                              [](const RunInput& input, PotentialEnergy& energy) {
                                  if (awhPulls(input)) energy.add(TermPlace::Bias, pullEnergyName);
                              }};

} // namespace quadrille
