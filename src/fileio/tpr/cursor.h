#pragma once

#include "core/vectors.h"

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace quadrille::tpr {

/// The file versions that changed the layout, each named for what it brought.
namespace since {
inline constexpr int verletScheme = 81;
inline constexpr int oldest = 83; ///< GROMACS 4.6
inline constexpr int flatBottoms =
    90; ///< This and the next lack fields of 4.6, which was developed beside them.
inline constexpr int mergedBranches = 92;
inline constexpr int dispersionMesh = 93;
inline constexpr int verletFirst = 94;
inline constexpr int pullCoordinates = 95;
inline constexpr int swapping = 96;
inline constexpr int longSeed = 97;
inline constexpr int martiniTerms = 98;
inline constexpr int interactiveMd = 99;
inline constexpr int fewerOptions = 100; ///< 5.0
inline constexpr int pullTypes = 101;
inline constexpr int intermolecularTerms = 103; ///< 5.1
inline constexpr int swapOffsets = 104;
inline constexpr int swapGroups = 105;
inline constexpr int noAdress = 106;
inline constexpr int pullGroupCounts = 107;
inline constexpr int noTwinRange = 108;
inline constexpr int onePullCentreFlag = 109; ///< 2016 has 110.
inline constexpr int moduleOptions = 111;
inline constexpr int awh = 112; ///< 2018
inline constexpr int noImplicitSolvent = 113;
inline constexpr int pullAnchors = 114;
inline constexpr int pullAverages = 116; ///< 2019
inline constexpr int internalParameters = 117;
inline constexpr int virtualSite2fd = 118;
inline constexpr int packedBody = 119; ///< 2020
inline constexpr int exclusionGroup = 120;
inline constexpr int virtualSite1 = 121;
inline constexpr int multipleTimeSteps = 122; ///< 2021
inline constexpr int noAcceleration = 123;
inline constexpr int pullExpression = 124;
inline constexpr int gapsysSoftCore = 125;
inline constexpr int accelerationAgain = 126;
inline constexpr int shortThole = 127; ///< 2022
inline constexpr int noAtomicNumbers = 128;
inline constexpr int ensembleTemperature = 129; ///< 2023
inline constexpr int awhGrowthFactor = 130;
inline constexpr int massRepartitioning = 131;
inline constexpr int awhMetricScaling = 132;
inline constexpr int pressureTolerance = 133; ///< 2024
inline constexpr int martiniStateB = 134;
inline constexpr int severalRestraintCentres = 135;
inline constexpr int histogramCounts = 136;
inline constexpr int neuralNetworks = 137; ///< 2025
inline constexpr int awhHistogramTolerance = 138;
inline constexpr int newest = 138; ///< 2026
} // namespace since

/// Reads the big-endian values of a .tpr file, or of another of GROMACS's, in order, and throws InputError at
/// any that can't be right.
///
/// A layout spells a run of fields: `i` int32, `l` int64, `r` real, `f` float, `d` double, `b` boolean or
/// byte, `h` uint16 and `s` string. Spaces in it are for the eye.
class Cursor {
public:
    explicit Cursor(std::string_view bytes) : bytes_(bytes) {}

    int version = 0;
    int realSize = 4;    ///< bytes
    bool packed = false; ///< if not, the encoding is XDR, which pads every value to four bytes
    size_t origin = 0;   ///< where in their file the bytes start
    std::string_view remedy = " Copy it again, or remake it with `gmx grompp`."; ///< for a damaged file

    [[nodiscard]] size_t remaining() const { return bytes_.size() - position_; }

    /// Of the next byte, in the file.
    [[nodiscard]] std::int64_t place() const { return static_cast<std::int64_t>(origin + position_); }

    /// Goes on in other bytes, which start at `place()`.
    void continueIn(std::string_view bytes)
    {
        origin += std::exchange(position_, 0);
        bytes_ = bytes;
    }

    /// Ignores all that lies more than `size` bytes ahead.
    void endAfter(size_t size) { bytes_ = bytes_.substr(0, position_ + size); }

    int integer() { return static_cast<std::int32_t>(bits(4)); }
    std::int64_t integer64() { return static_cast<std::int64_t>(bits(8)); }
    int uint16() { return static_cast<std::uint16_t>(bits(sizeOf('h'))); }
    int byte() { return static_cast<std::uint8_t>(bits(sizeOf('b'))); }
    bool boolean();
    double floating(int size);
    double real() { return floating(realSize); }
    Vec3 vector() { return {real(), real(), real()}; }
    std::string string();
    /// XDR's own string, which lacks the extra length that a .tpr file puts first.
    std::string_view opaque();
    std::string_view take(size_t size);

    /// An integer from 0 to `limit` - 1.
    int index(size_t limit, std::string_view what) { return checkIndex(integer(), limit, what); }
    int checkIndex(int value, size_t limit, std::string_view what) const;

    /// The name of an enumerator.
    std::string_view choice(std::initializer_list<std::string_view> names, std::string_view option);

    /// A number of items that follow, each at least as large as `layout`.
    int count(std::string_view layout);

    std::vector<int> integers(size_t count);
    std::vector<Vec3> vectors(size_t count);
    void skip(std::string_view layout, std::int64_t times = 1);

    /// Skips a count and that many items.
    void skipList(std::string_view layout) { skip(layout, count(layout)); }

    /// Throws unless the file has room for so many items.
    void expect(std::string_view layout, std::int64_t times) const;

    /// Throws unless the condition holds. `problem` says what is wrong if it doesn't.
    void require(bool condition, std::string_view problem) const
    {
        if (!condition) fail(problem);
    }

private:
    [[noreturn]] void fail(std::string_view problem) const;
    [[nodiscard]] size_t sizeOf(char field) const;
    std::uint64_t bits(size_t size);

    std::string_view bytes_;
    size_t position_ = 0;
};

} // namespace quadrille::tpr
