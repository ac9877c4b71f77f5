#include "fileio/trajectory_reader.h"

#include "core/errors.h"
#include "fileio/file_kind.h"
#include "fileio/tpr/cursor.h"
#include "fileio/trr.h"
#include "fileio/xtc_grid.h"

#include <limits>

namespace quadrille {
namespace {

using tpr::Cursor;
using namespace xtc;

class BitReader {
public:
    explicit BitReader(Cursor& in) : in_(in) {}

    /// Up to 32 bits, the highest first.
    std::uint32_t get(int width)
    {
        for (; pendingCount_ < width; pendingCount_ += 8)
            pending_ = pending_ << 8 | static_cast<std::uint8_t>(in_.take(1)[0]);
        pendingCount_ -= width;
        return (pending_ >> pendingCount_) & ((std::uint64_t{1} << width) - 1);
    }

    /// Three digits of a mixed radix, from one number whose lowest byte comes first.
    Point getDigits(const Point& radices, int width)
    {
        Uint128 number = 0;
        for (int shift = 0; shift < width; shift += 8)
            number |= Uint128(get(std::min(width - shift, 8))) << shift;
        Point digits{};
        for (int axis = 2; axis >= 0; number /= radices[axis--])
            digits[axis] = static_cast<int>(number % radices[axis]);
        in_.require(number == 0, "a position is out of range");
        return digits;
    }

private:
    Cursor& in_;
    std::uint64_t pending_ = 0;
    int pendingCount_ = 0;
};

Bounds readBounds(Cursor& in)
{
    const Point low = {in.integer(), in.integer(), in.integer()};
    const Point high = {in.integer(), in.integer(), in.integer()};
    for (int axis = 0; axis < 3; ++axis)
        in.require(low[axis] <= high[axis] &&
                       std::int64_t{high[axis]} - low[axis] < std::numeric_limits<int>::max(),
                   "a frame's bounds are impossible");
    return {low, high};
}

/// In units of the grid's spacing.
std::vector<Vec3> decompress(Cursor in, const Bounds& bounds, int stepBits, size_t atomCount)
{
    const auto toVec3 = [](const Point& point) {
        return Vec3{1.0 * point[0], 1.0 * point[1], 1.0 * point[2]};
    };
    const Vec3 lowest = toVec3(bounds.lowest), highest = toVec3(bounds.highest);
    BitReader stream(in);
    std::vector<Vec3> points;
    for (int stepCount = 0; points.size() < atomCount;) {
        Point offset{};
        if (!bounds.isHuge) offset = stream.getDigits(bounds.sizes, bounds.bits);
        for (int axis = 0; bounds.isHuge && axis < 3; ++axis)
            offset[axis] = static_cast<int>(stream.get(bounds.bitsAlong(axis)));
        const size_t first = points.size();
        points.push_back(lowest + toVec3(offset));

        int widening = 0;
        if (stream.get(1) == 1) {
            const auto code = static_cast<int>(stream.get(runLengthBits));
            stepCount = code / 3;
            widening = code % 3 - 1;
        }
        in.require(points.size() + stepCount <= atomCount, "a frame has too many positions");
        for (int n = 0; n < stepCount; ++n) {
            const int range =
                stepRanges[in.checkIndex(stepBits - fewestStepBits, stepRanges.size(), "a step")];
            const Point step = stream.getDigits({range, range, range}, stepBits);
            points.push_back(points.back() + toVec3(step) - toVec3({range / 2, range / 2, range / 2}));
        }
        if (stepCount > 0) std::swap(points[first], points[first + 1]);
        stepBits += widening;
    }
    in.require(in.remaining() == 0, "a frame goes on after its positions");
    for (const Vec3& point : points)
        for (int axis = 0; axis < 3; ++axis)
            in.require(point[axis] >= lowest[axis] && point[axis] <= highest[axis],
                       "a position is out of range");
    return points;
}

} // namespace

TrajectoryReader::TrajectoryReader(std::filesystem::path path, int atomCount)
    : path_(std::move(path)), atomCount_(atomCount)
{
    namingFile(path_, [&] {
        requireKind(file_.emplace(path_), FileKind::Trajectory);
        survey();
    });
}

void TrajectoryReader::survey()
{
    std::optional<Frame> last;
    std::int64_t soundSize = 0;
    try {
        for (; offset_ < file_->size(); soundSize = offset_)
            if (std::optional<Frame> frame = readFrame(Positions::Skip)) last = std::move(frame);
    } catch (const InputError& error) {
        if (!last) throw;
        throw InputError("{} The frames up to step {} are whole: `head -c {}` copies them.", error.what(),
                         last->step, soundSize);
    }
    if (!last) throw InputError("The file has no frame with positions.");
    offset_ = 0;
}

std::optional<Frame> TrajectoryReader::next()
{
    return namingFile(path_, [&]() -> std::optional<Frame> {
        while (offset_ < file_->size())
            if (std::optional<Frame> frame = readFrame(Positions::Read)) return frame;
        return {};
    });
}

Cursor TrajectoryReader::take(std::int64_t count)
{
    bytes_ = file_->read(offset_, count);
    Cursor in(bytes_);
    in.origin = offset_;
    in.remedy = "";
    offset_ += count;
    return in;
}

void TrajectoryReader::skip(std::int64_t count)
{
    file_->expect(offset_, count);
    offset_ += count;
}

void TrajectoryReader::checkAtomCount(int count) const
{
    if (count != atomCount_)
        throw InputError(
            "A frame has {} atoms, but the run input has {}. `gmx convert-tpr -n` makes a run input "
            "for a part of a system.",
            count, atomCount_);
}

std::optional<Frame> TrajectoryReader::readFrame(Positions positions)
{
    Cursor in = take(4);
    const int magic = in.integer();
    if (magic == trrMagicNumber) return readTrrFrame(positions);
    in.require(magic == magicNumber || magic == magicNumberOfLargeFrame,
               "a frame does not start as one should");
    return readXtcFrame(positions, magic != magicNumber);
}

std::optional<Frame> TrajectoryReader::readTrrFrame(Positions positions)
{
    Cursor in = take(72);
    in.require(in.string() == trrSignature, "a frame does not start as one should");
    const auto skipUnusedSections = [&] {
        in.require(in.integer64() == 0, "a frame has a section that no GROMACS writes");
    };
    skipUnusedSections();
    const std::int64_t boxSize = in.integer();
    const std::vector<int> tensorSizes = in.integers(2);
    skipUnusedSections();
    const std::vector<int> vectorSizes = in.integers(3); // of the positions, velocities and forces
    checkAtomCount(in.integer());
    Frame frame{.step = in.integer()};
    if (boxSize == 0) throw InputError("The frame of step {} has no box.", frame.step);
    in.require(boxSize == 36 || boxSize == 72, "its precision is neither single nor double");
    const auto realSize = static_cast<int>(boxSize / 9);

    for (const int size : tensorSizes)
        in.require(size == 0 || size == boxSize, "a tensor has the wrong size");
    for (const int size : vectorSizes)
        in.require(size == 0 || size == boxSize / 3 * atomCount_, "a vector has the wrong size");

    const auto takeReals = [&](std::int64_t size) {
        Cursor reals = take(size);
        reals.realSize = realSize;
        return reals;
    };
    in = takeReals(std::int64_t{2} * realSize + boxSize);
    frame.time = in.real();
    in.skip("r"); // lambda
    frame.box = {in.vector(), in.vector(), in.vector()};
    skip(tensorSizes[0] + tensorSizes[1]);
    if (positions == Positions::Read && vectorSizes[0] > 0)
        frame.positions = takeReals(vectorSizes[0]).vectors(atomCount_);
    else
        skip(vectorSizes[0]);
    skip(std::int64_t{vectorSizes[1]} + vectorSizes[2]);
    return vectorSizes[0] > 0 ? std::optional(std::move(frame)) : std::nullopt;
}

Frame TrajectoryReader::readXtcFrame(Positions positions, bool hasLongSize)
{
    Cursor in = take(52);
    checkAtomCount(in.integer());
    Frame frame{.step = in.integer(), .time = in.real(), .box = {in.vector(), in.vector(), in.vector()}};
    in.require(in.integer() == atomCount_, "a frame gives two numbers of atoms");
    if (atomCount_ <= mostUncompressed) {
        frame.positions = take(std::int64_t{12} * atomCount_).vectors(atomCount_);
        return frame;
    }

    in = take(hasLongSize ? 40 : 36);
    const double precision = in.real();
    in.require(precision > 1e-20, "its precision is not positive");
    const Bounds bounds = readBounds(in);
    const int stepBits = in.index(fewestStepBits + stepRanges.size() + 1, "a step");
    const std::int64_t size = hasLongSize ? in.integer64() : in.integer();
    in.require(size >= 0 && size / 16 <= atomCount_, "a frame's size is impossible");
    if (positions == Positions::Read)
        frame.positions = decompress(take(size), bounds, stepBits, atomCount_);
    else
        skip(size);
    skip(-size & 3); // to a whole word
    for (Vec3& position : frame.positions)
        position = (1 / precision) * position;
    return frame;
}

} // namespace quadrille
