#include "ewald/split_keeper.h"

#include "core/precise_math.h"
#include "domdec/first_rank.h"
#include "ewald/tuning.h"

namespace quadrille {
namespace {

/// The mesh is refined once a barostat has brought the split's error to this share of the input's.
constexpr double errorLimit = 1;

/// Each length and tilt to within a half per cent of the box's size.
Box coarsened(const Box& box)
{
    constexpr double step = std::numbers::ln2 / 70; // of the logarithm
    const auto rounded = [](double length) {
        return preciseExponential(step * std::rint(preciseLogarithm(length) / step));
    };
    const double x = rounded(box.a.x), y = rounded(box.b.y);
    const auto tilt = [](double part, double whole) { return std::rint(100 * part / whole) / 100; };
    return {{x, 0, 0},
            {x * tilt(box.b.x, box.a.x), y, 0},
            {x * tilt(box.c.x, box.a.x), y * tilt(box.c.y, box.b.y), rounded(box.c.z)}};
}

constexpr char splitHistory[] = "ewald-split";

/// What a stored split stands for.
std::vector<double> inputOfSplit(const NonbondedSettings& s)
{
    return {s.coulombCutoff,      s.mesh.coulombTolerance, 1.0 * s.mesh.order,
            1.0 * s.mesh.size[0], 1.0 * s.mesh.size[1],    1.0 * s.mesh.size[2]};
}

} // namespace

SplitKeeper::SplitKeeper(const RunInput& input, const Communicator& ranks)
    : settings_(input.settings.nonbonded),
      charges_(fromFirst(ranks, [&] { return ChargeSums::of(input.topology); })),
      split_(settings_.split.value())
{
}

bool SplitKeeper::followBox(const Box& box)
{
    if (std::exchange(checkedBox_, coarsened(box)) == coarsened(box)) return false;
    const ForceErrors allowed = MeshErrors::ofInput(charges_, checkedBox_, settings_);
    const auto errorOn = [&](const std::array<int, 3>& size) {
        return MeshErrors(charges_, checkedBox_, asVector(size), split_.order)
            .of(SplitShape(split_), split_.cutoff)
            .relativeTo(allowed);
    };
    if (errorOn(split_.meshSize) <= errorLimit) return false;

    // A box that has shrunk to a fraction of its size leaves the input's settings far more accurate than they
    // were meant to be, so the search ends at a mesh that is much finer than theirs.
    constexpr double mostRefinement = 8;
    const std::array<int, 3> present = split_.meshSize, given = settings_.mesh.size;
    for (const std::array<int, 3>& size :
         meshesFor(checkedBox_, mostRefinement * given[0] * given[1] * given[2])) {
        for (int axis = 0; axis < 3; ++axis)
            split_.meshSize[axis] = std::max(present[axis], size[axis]);
        if (split_.meshSize != present && errorOn(split_.meshSize) <= errorMargin) break;
    }
    return split_.meshSize != present;
}

void SplitKeeper::save(ForceHistory& history) const
{
    std::vector<double>& values = history[splitHistory] = inputOfSplit(settings_);
    const auto [x, y, z] = asVector(split_.meshSize);
    values.insert(values.end(),
                  {split_.cutoff, split_.bandwidth, 1.0 * split_.termCount, 1.0 * split_.order, x, y, z});
}

bool hadSplit(const ForceHistory& history)
{
    return history.contains(splitHistory);
}

std::optional<PolynomialSplit> storedSplit(const ForceHistory& history, const NonbondedSettings& settings)
{
    const std::vector<double> expected = inputOfSplit(settings);
    const auto found = history.find(splitHistory);
    if (!isTunable(settings) || found == history.end() || found->second.size() != expected.size() + 7 ||
        !std::equal(expected.begin(), expected.end(), found->second.begin()))
        return {};
    const std::span values = std::span(found->second).subspan(expected.size());
    const auto whole = [&](int n, int least, int most) {
        return static_cast<int>(std::clamp<double>(values[n], least, most));
    };
    const auto side = [&](int n) { return whole(n, fewestPoints, 1 << 20); };
    return PolynomialSplit{std::min(values[0], settings.coulombCutoff),
                           values[1],
                           whole(2, fewestSplitTerms, mostSplitTerms),
                           whole(3, lowestOrder, highestOrder),
                           {side(4), side(5), side(6)}};
}

} // namespace quadrille
