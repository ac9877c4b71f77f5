#include "dynamics/constraints/turn_log.h"

#include <numbers>

namespace quadrille {
namespace {

using TurnsByAtoms = std::map<std::pair<int, int>, Turn>;

ConstraintWarning warningAbout(std::int64_t step, const TurnsByAtoms& turns)
{
    constexpr int mostListed = 20;
    ConstraintWarning warning{step};
    for (const auto& [atoms, turn] : turns) {
        const double angle = std::acos(std::clamp<double>(turn.cosine, -1, 1)) * 180 / std::numbers::pi;
        warning.worst.push_back({atoms.first, atoms.second, angle, turn.previous, turn.current, turn.length});
    }
    std::ranges::stable_sort(warning.worst, std::greater(), &TurnedConstraint::angle);
    warning.othersCount = std::max(static_cast<int>(turns.size()) - mostListed, 0);
    warning.worst.resize(turns.size() - warning.othersCount);
    return warning;
}

} // namespace

TurnLog::TurnLog(Device& device, const Topology& whole, const Domain& domain)
    : domain_(domain), count_(device, 1),
      turns_(device, whole.find(Interaction::Constraint) != nullptr ? size_t{turnCapacity} : 0)
{
}

void TurnLog::fetch()
{
    const int count = count_.read()[0];
    if (count == 0) return;
    for (Turn turn : turns_.read(std::min<size_t>(count, turns_.size()))) {
        if (!globalNumbers_.empty()) {
            turn.from = globalNumbers_[turn.from];
            turn.to = globalNumbers_[turn.to];
        }
        fetched_.push_back(turn);
    }
    count_.zero();
}

void TurnLog::adopt()
{
    if (turns_.size() == 0) return;
    fetch();
    globalNumbers_ = domain_.topology().globalNumbers;
}

void TurnLog::rewind(std::int64_t step)
{
    if (turns_.size() > 0) fetch();
    std::erase_if(fetched_, [&](const Turn& turn) { return turn.step >= step; });
}

std::vector<ConstraintWarning> TurnLog::take(std::optional<std::int64_t> step)
{
    constexpr std::uint64_t stepsInFull = 10;
    if (turns_.size() == 0) return {};
    fetch();
    // A step that was run twice counts as it went the second time.
    std::map<std::int64_t, TurnsByAtoms> bySteps;
    for (const Turn& turn : joined(domain_.ranks().gather(std::exchange(fetched_, {}))))
        bySteps[step.value_or(turn.step)][std::minmax(turn.from, turn.to)] = turn;

    std::vector<ConstraintWarning> warnings;
    for (const auto& [when, turns] : bySteps) {
        if (++warnedStepCount_ > stepsInFull && !std::has_single_bit(warnedStepCount_)) continue;
        warnings.push_back(warningAbout(when, turns));
        warnings.back().isLastInFull = warnedStepCount_ == stepsInFull;
    }
    return warnings;
}

} // namespace quadrille
