// Positions are rounded to a grid and written in runs. A run starts with one atom in full. Up to eight more
// follow as short steps, whose three components share a number of bits that the frame's header gives.
#include "fileio/xtc.h"

#include "core/errors.h"
#include "fileio/xdr.h"

#include <limits>

namespace quadrille {
namespace {

using Point = std::array<int, 3>;
__extension__ using Uint128 = unsigned __int128;

constexpr int fewestStepBits = 9;

/// How many values each component of a step may take, from fewestStepBits up. About 2^(bits/3), but the
/// format fixes these very numbers.
constexpr std::array stepRanges = {
    8,     10,    12,     16,     20,     25,     32,     40,     50,     64,     80,     101,    128,
    161,   203,   256,    322,    406,    512,    645,    812,    1024,   1290,   1625,   2048,   2580,
    3250,  4096,  5060,   6501,   8192,   10321,  13003,  16384,  20642,  26007,  32768,  41285,  52015,
    65536, 82570, 104031, 131072, 165140, 208063, 262144, 330280, 416127, 524287, 660561, 832255, 1048576};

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

/// The bounds of a frame's points, within which the first of each run is written.
struct Bounds {
    Point lowest, highest, sizes{};
    bool isHuge = false; ///< too large for the components to be written as one number
    int bits = 0;        ///< for a whole point

    explicit Bounds(std::span<const Point> points) : lowest(points[0]), highest(points[0])
    {
        for (const Point& point : points)
            for (int axis = 0; axis < 3; ++axis) {
                lowest[axis] = std::min(lowest[axis], point[axis]);
                highest[axis] = std::max(highest[axis], point[axis]);
            }
        for (int axis = 0; axis < 3; ++axis)
            sizes[axis] = highest[axis] - lowest[axis] + 1;
        isHuge = std::ranges::max(sizes) >= 1 << 24;
        for (Uint128 count = Uint128(sizes[0]) * sizes[1] * sizes[2]; count != 0; count >>= 1)
            ++bits;
    }

    void put(BitStream& out, const Point& point) const
    {
        const Point offset = {point[0] - lowest[0], point[1] - lowest[1], point[2] - lowest[2]};
        if (!isHuge) return out.putDigits(offset, sizes, bits);
        for (int axis = 0; axis < 3; ++axis)
            out.put(offset[axis], static_cast<int>(std::bit_width(static_cast<unsigned>(sizes[axis]))));
    }
};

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

constexpr int runLengthBits = 5;

/// The width of a step that packs a sample of the frame most tightly.
int chooseStepBits(std::span<const Point> points, int bitsInFull)
{
    constexpr size_t windowCount = 16, windowSize = 64;
    const size_t stride = std::max(windowSize, points.size() / windowCount);
    std::pair<int, int> best = {std::numeric_limits<int>::max(), fewestStepBits};
    const int limit = std::min<int>(bitsInFull, fewestStepBits + stepRanges.size());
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
    const Bounds bounds(points);
    const int stepBits = chooseStepBits(points, bounds.bits);
    const int range = stepRanges[stepBits - fewestStepBits];
    BitStream stream;
    for (int previous = -1; !points.empty(); points = points.subspan(previous + 1)) {
        const Run run(points, range);
        bounds.put(stream, run.start);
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
    constexpr int magicNumber = 1995;
    constexpr size_t mostUncompressed = 9;
    constexpr double farthest = 5e8; // so that the size of the bounds stays below 2^30

    XdrEncoder out;
    out.int32(magicNumber);
    out.int32(std::ssize(frame.positions));
    out.int32(frame.step);
    out.float32(frame.time);
    out.box(frame.box);
    out.int32(std::ssize(frame.positions));
    if (frame.positions.size() <= mostUncompressed) {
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
