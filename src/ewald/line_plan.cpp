#include "ewald/line_plan.h"

#include "core/precise_math.h"
#include "ewald/kernels/line_tile.h"

namespace quadrille {

/// A radix costs each point about that many operations, and a pass eight more.
int radicesInTile(int length)
{
    int best = 0, leastCost = std::numeric_limits<int>::max();
    for (int first = 1; first <= largestRadix && length <= longestLine; ++first)
        for (int second = 1; second <= first; ++second)
            for (int third = 1; third <= second; ++third) {
                const int cost = first + second + (third > 1 ? third + 8 : 0);
                if (first * second * third != length || cost >= leastCost) continue;
                leastCost = cost;
                best = first | second << 5 | third << 10;
            }
    return best;
}

std::vector<int> radicesOf(int length)
{
    std::vector<int> radices;
    const auto take = [&](int radix) {
        radices.push_back(radix);
        length /= radix;
    };
    for (int packed = radicesInTile(length); RADIX(packed, 0) > 1; packed >>= 5)
        take(RADIX(packed, 0));
    constexpr int bestRadix = 8;
    for (int radix = bestRadix; radix > 1; --radix)
        while (length % radix == 0)
            take(radix);
    for (int radix = bestRadix + 1; length > 1; ++radix)
        while (length % radix == 0)
            take(radix);
    return radices;
}

std::vector<Float2> rootsOf(int length)
{
    std::vector<Float2> roots;
    roots.reserve(length);
    for (int k = 0; k < length; ++k) {
        const auto [cosine, sine] = precisePointOnCircle(-1.0 * k / length);
        roots.push_back({static_cast<float>(cosine), static_cast<float>(sine)});
    }
    return roots;
}

} // namespace quadrille
