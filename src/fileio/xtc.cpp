#include "fileio/xtc.h"

#include "core/errors.h"
#include "fileio/xdr.h"
#include "fileio/xtc_grid.h"

#include <limits>

namespace quadrille {
namespace {

using namespace xtc;

class BitStream {
public:
    /// Appends up to 32 bits, the highest first.
    void put(std::uint32_t value, int width)
    {
        pending_ = pending_ << width | value;
        for (pendingCount_ += width; pendingCount_ >= 8; pendingCount_ -= 8)
            bytes_.push_back(static_cast<char>(pending_ >> (pendingCount_ - 8)));
    }

    /// Appends three digits of a mixed radix as one number, its lowest byte first.
    void putDigits(const Point& digits, const Point& radices, int width)
    {
        Uint128 number = (Uint128(digits[0]) * radices[1] + digits[1]) * radices[2] + digits[2];
        for (; width > 0; width -= 8, number >>= 8)
            put(static_cast<std::uint8_t>(number), std::min(width, 8));
    }

    std::string finish()
    {
        if (pendingCount_ > 0) put(0, 8 - pendingCount_);
        return std::move(bytes_);
    }

private:
    std::string bytes_;
    std::uint64_t pending_ = 0;
    int pendingCount_ = 0;
};

Bounds boundsOf(std::span<const Point> points)
{
    Point lowest = points[0], highest = points[0];
    for (const Point& point : points)
        for (int axis = 0; axis < 3; ++axis) {
            lowest[axis] = std::min(lowest[axis], point[axis]);
            highest[axis] = std::max(highest[axis], point[axis]);
        }
    return {lowest, highest};
}

void putInFull(BitStream& out, const Bounds& bounds, const Point& point)
{
    const Point& lowest = bounds.lowest;
    const Point offset = {point[0] - lowest[0], point[1] - lowest[1], point[2] - lowest[2]};
    if (!bounds.isHuge) return out.putDigits(offset, bounds.sizes, bounds.bits);
    for (int axis = 0; axis < 3; ++axis)
        out.put(offset[axis], bounds.bitsAlong(axis));
}

/// A run visits its first two atoms in reverse, so that both hydrogens of a water are a step from the oxygen.
struct Run {
    static constexpr int mostSteps = 8;
    Point start;
    int stepCount = 0;
    std::array<Point, mostSteps> steps; ///< raised by half the range, so as not to be negative

    /// The longest run from the first of `points`.
    Run(std::span<const Point> points, int range) : start(points[0])
    {
        const auto visit = [&](int n) -> const Point& { return points[n < 2 ? 1 - n : n]; };
        for (; stepCount < mostSteps && stepCount + 1 < std::ssize(points); ++stepCount) {
            Point& step = steps[stepCount];
            for (int axis = 0; axis < 3; ++axis)
                step[axis] = visit(stepCount + 1)[axis] - visit(stepCount)[axis] + range / 2;
            if (std::ranges::any_of(step, [&](int digit) { return digit < 0 || digit >= range; })) break;
        }
        if (stepCount > 0) start = points[1];
    }
};

/// The width of a step that packs a sample of the frame most tightly.
int chooseStepBits(std::span<const Point> points, int bitsInFull)
{
    constexpr size_t windowCount = 16, windowSize = 64;
    const size_t stride = std::max(windowSize, points.size() / windowCount);
    std::pair<int, int> best = {std::numeric_limits<int>::max(), fewestStepBits};
    constexpr int mostStepBits = 60;
    const int limit = std::min(bitsInFull, mostStepBits + 1);
    for (int bits = fewestStepBits; bits < limit; ++bits) {
        int cost = 0;
        for (size_t first = 0; first < points.size(); first += stride) {
            std::span<const Point> rest = points.subspan(first, std::min(windowSize, points.size() - first));
            for (int previous = 0; !rest.empty(); rest = rest.subspan(previous + 1)) {
                const int stepCount = Run(rest, stepRanges[bits - fewestStepBits]).stepCount;
                cost += bitsInFull + 1 + (stepCount == previous ? 0 : runLengthBits) + stepCount * bits;
                previous = stepCount;
            }
        }
        best = std::min(best, {cost, bits});
    }
    return best.second;
}

void compress(XdrEncoder& out, std::span<const Point> points)
{
    const Bounds bounds = boundsOf(points);
    const int stepBits = chooseStepBits(points, bounds.bits);
    const int range = stepRanges[stepBits - fewestStepBits];
    BitStream stream;
    for (int previous = -1; !points.empty(); points = points.subspan(previous + 1)) {
        const Run run(points, range);
        putInFull(stream, bounds, run.start);
        stream.put(run.stepCount != previous, 1);
        // The remainder after division by 3 could narrow (0) or widen (2) later steps.
        if (run.stepCount != previous) stream.put(3 * run.stepCount + 1, runLengthBits);
        for (int n = 0; n < run.stepCount; ++n)
            stream.putDigits(run.steps[n], {range, range, range}, stepBits);
        previous = run.stepCount;
    }

    for (const Point& corner : {bounds.lowest, bounds.highest})
        for (const int coordinate : corner)
            out.int32(coordinate);
    out.int32(stepBits);
    out.string(stream.finish());
}

} // namespace

void XtcWriter::write(const Frame& frame)
{
    constexpr double farthest = 5e8; // so that the size of the bounds stays below 2^30

    XdrEncoder out;
    out.int32(magicNumber);
    out.int32(std::ssize(frame.positions));
    out.int32(frame.step);
    out.float32(frame.time);
    out.box(frame.box);
    out.int32(std::ssize(frame.positions));
    if (std::ssize(frame.positions) <= mostUncompressed) {
        out.vectors(frame.positions);
    } else {
        std::vector<Point> points(frame.positions.size());
        for (size_t atom = 0; atom < points.size(); ++atom)
            for (int axis = 0; axis < 3; ++axis) {
                const double scaled = frame.positions[atom][axis] * precision_;
                if (!(std::abs(scaled) < farthest))
                    throw OutputError(
                        "Can't write {}: at step {}, atom {} has a coordinate of {:g} nm, which an .xtc "
                        "file can't hold with compressed-x-precision = {:g}.",
                        file_.path().string(), frame.step, atom + 1, frame.positions[atom][axis], precision_);
                points[atom][axis] = static_cast<int>(std::lrint(scaled));
            }
        out.float32(precision_);
        compress(out, points);
    }
    file_.write(out.bytes());
}

} // namespace quadrille
