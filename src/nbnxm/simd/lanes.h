// Arithmetic on a vector of floats, and the ways that atoms get into its lanes and out again.
//
// There is no include guard, as each SIMD level includes this in its own namespace. A quad is four lanes.
// The includer says by `mustFuse` whether a multiply-add has to round once even where that is slow.

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::ScalableTag<float>;
using Words = hn::RebindToUnsigned<Floats>;
using Mask = hn::Mask<Floats>;
using WordLanes = hn::Vec<Words>;

inline constexpr int laneCount = hn::MaxLanes(Floats());
inline constexpr int quadCount = laneCount / 4;
static_assert(quadCount >= 1 && laneCount <= mostLanes);

/// One float in each lane.
struct Real {
    Real() = default;
    HWY_INLINE Real(hn::Vec<Floats> values) : lanes(values) {}
    HWY_INLINE Real(float value) : lanes(hn::Set(Floats(), value)) {}

    hn::Vec<Floats> lanes;
};

struct Real3 {
    Real x, y, z;
};

struct Real4 {
    Real x, y, z, w;
};

// clang-format off
FUNCTION Real operator+(Real a, Real b) { return hn::Add(a.lanes, b.lanes); }
FUNCTION Real operator-(Real a, Real b) { return hn::Sub(a.lanes, b.lanes); }
FUNCTION Real operator*(Real a, Real b) { return hn::Mul(a.lanes, b.lanes); }
FUNCTION Real operator/(Real a, Real b) { return hn::Div(a.lanes, b.lanes); }
FUNCTION Mask operator<(Real a, Real b) { return hn::Lt(a.lanes, b.lanes); }
FUNCTION Real smaller(Real a, Real b) { return hn::Min(a.lanes, b.lanes); }
FUNCTION Real positivePart(Real a) { return hn::Max(a.lanes, hn::Zero(Floats())); }
FUNCTION Real magnitude(Real a) { return hn::Abs(a.lanes); }
FUNCTION Mask both(Mask a, Mask b) { return hn::And(a, b); }
FUNCTION Real onlyWhere(Mask mask, Real a) { return hn::IfThenElseZero(mask, a.lanes); }
FUNCTION Real either(Mask mask, Real a, Real otherwise) { return hn::IfThenElse(mask, a.lanes, otherwise.lanes); }
FUNCTION float sumOfLanes(Real a) { return hn::GetLane(hn::SumOfLanes(Floats(), a.lanes)); }

FUNCTION Real3 operator+(const Real3& a, const Real3& b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
FUNCTION Real3 operator-(const Real3& a, const Real3& b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
FUNCTION Real3 operator*(Real s, const Real3& a) { return {s * a.x, s * a.y, s * a.z}; }
FUNCTION Real squaredDistance(const Real3& d) { return SMALLEST_R2 + d.x * d.x + d.y * d.y + d.z * d.z; }
// clang-format on

inline constexpr bool fusesByLane =
    mustFuse && HWY_TARGET != HWY_AVX3 && HWY_TARGET != HWY_AVX2 && !HWY_ARCH_ARM_A64;

FUNCTION Real mulAdd(Real a, Real b, Real c)
{
    if (!fusesByLane) return hn::MulAdd(a.lanes, b.lanes, c.lanes);
    HWY_ALIGN float x[laneCount], y[laneCount], z[laneCount];
    hn::Store(a.lanes, Floats(), x);
    hn::Store(b.lanes, Floats(), y);
    hn::Store(c.lanes, Floats(), z);
    for (int lane = 0; lane < laneCount; ++lane)
        x[lane] = std::fma(x[lane], y[lane], z[lane]);
    return hn::Load(Floats(), x);
}

/// a b - c
FUNCTION Real mulSub(Real a, Real b, Real c)
{
    return fusesByLane ? mulAdd(a, b, hn::Neg(c.lanes)) : hn::MulSub(a.lanes, b.lanes, c.lanes);
}

/// c - a b
FUNCTION Real negMulAdd(Real a, Real b, Real c)
{
    return fusesByLane ? mulAdd(hn::Neg(a.lanes), b, c) : hn::NegMulAdd(a.lanes, b.lanes, c.lanes);
}

FUNCTION Real bitsLessHalfOf(UInt bits, Real x)
{
    return hn::BitCast(Floats(),
                       hn::Sub(hn::Set(Words(), bits), hn::ShiftRight<1>(hn::BitCast(Words(), x.lanes))));
}

/// Good to about 2e-7.
FUNCTION Real inverseSqrt(Real x)
{
    // Each of Newton's steps doubles the good bits: 12 or more at first on x86, and 8 on Arm.
    Real y = hn::ApproximateReciprocalSqrt(x.lanes);
    for (int step = 0; step < (HWY_ARCH_X86 ? 1 : 2); ++step)
        y = (0.5F * y) * (3.0F - (x * y) * y);
    return y;
}

/// The bits of the nearest integer, for values that fit.
FUNCTION Real bitsOfNearestInt(Real x)
{
    // Highway's conversion spends four more instructions on those that don't.
#if HWY_TARGET == HWY_AVX2
    return hn::BitCast(Floats(), WordLanes{_mm256_cvtps_epi32(x.lanes.raw)});
#elif HWY_TARGET == HWY_AVX3
    return hn::BitCast(Floats(), WordLanes{_mm512_cvtps_epi32(x.lanes.raw)});
#else
    return hn::BitCast(Floats(), hn::NearestInt(x.lanes));
#endif
}

/// Of a force in fixed-point units. See kernels/list_layout.h.
FUNCTION Real checksumBits(const Real3& f)
{
    return bitsOfNearestInt(CHECKSUM_OF(f.x, f.y, f.z));
}

/// A place in a patch's block 0 for each lane. They differ, so that no sum waits for another.
FUNCTION WordLanes fillers()
{
    return hn::Mul(hn::Iota(Words(), 0), hn::Set(Words(), placesPerAtom));
}

/// The first `count` words, and `others` in the lanes after them. It reads a whole vector.
FUNCTION WordLanes loadFirst(int count, const UInt* words, WordLanes others)
{
    return hn::IfThenElse(hn::FirstN(Words(), std::min(count, laneCount)), hn::LoadU(Words(), words), others);
}

FUNCTION Mask hasBit(WordLanes words, int bit)
{
    return hn::RebindMask(Floats(), hn::TestBit(words, hn::Set(Words(), 1U << bit)));
}

/// Asks the cache for these values, which start at a cache line.
template <typename T>
FUNCTION void prefetch(const T* values, size_t count)
{
    for (size_t byte = 0; byte < count * sizeof(T); byte += wordsPerCacheLine * sizeof(UInt))
        hwy::Prefetch(reinterpret_cast<const char*>(values) + byte);
}

/// For code that is not built for each SIMD level.
FUNCTION ForceLanes stored(const Real3& f)
{
    ForceLanes lanes;
    hn::StoreU(f.x.lanes, Floats(), lanes.x.data());
    hn::StoreU(f.y.lanes, Floats(), lanes.y.data());
    hn::StoreU(f.z.lanes, Floats(), lanes.z.data());
    return lanes;
}

/// Bit k is lane k.
FUNCTION UInt bitsOf(Mask mask)
{
    std::array<std::uint8_t, 8> bytes{};
    hn::StoreMaskBits(Floats(), mask, bytes.data());
    return bytes[0] | bytes[1] << 8;
}

/// Transposes the 4 x 4 matrix that each quad of the four vectors forms.
FUNCTION Real4 transposeQuads(const Real4& m)
{
    const Words singles;
    const hn::Repartition<std::uint64_t, Floats> pairs;
    const auto x = hn::BitCast(singles, m.x.lanes), y = hn::BitCast(singles, m.y.lanes);
    const auto z = hn::BitCast(singles, m.z.lanes), w = hn::BitCast(singles, m.w.lanes);
    const auto xy01 = hn::BitCast(pairs, hn::InterleaveLower(singles, x, y));
    const auto zw01 = hn::BitCast(pairs, hn::InterleaveLower(singles, z, w));
    const auto xy23 = hn::BitCast(pairs, hn::InterleaveUpper(singles, x, y));
    const auto zw23 = hn::BitCast(pairs, hn::InterleaveUpper(singles, z, w));
    return {hn::BitCast(Floats(), hn::InterleaveLower(pairs, xy01, zw01)),
            hn::BitCast(Floats(), hn::InterleaveUpper(pairs, xy01, zw01)),
            hn::BitCast(Floats(), hn::InterleaveLower(pairs, xy23, zw23)),
            hn::BitCast(Floats(), hn::InterleaveUpper(pairs, xy23, zw23))};
}

/// Fills quad q with the four floats at `addressOf(q)`.
template <typename Tag = Floats, typename AddressOf>
FUNCTION hn::Vec<Tag> loadQuads(const AddressOf& addressOf, int firstQuad = 0)
{
    constexpr int quads = hn::MaxLanes(Tag()) / 4;
    if constexpr (quads == 1)
        return hn::LoadU(Tag(), addressOf(firstQuad));
    else
        return hn::Combine(Tag(), loadQuads<hn::Half<Tag>>(addressOf, firstQuad + quads / 2),
                           loadQuads<hn::Half<Tag>>(addressOf, firstQuad));
}

/// Fills lane k of x, y, z and w with the four floats at `addressOf(k)`.
template <typename AddressOf>
FUNCTION Real4 loadTransposed(const AddressOf& addressOf)
{
    return transposeQuads({loadQuads([&](int quad) { return addressOf(4 * quad); }),
                           loadQuads([&](int quad) { return addressOf(4 * quad + 1); }),
                           loadQuads([&](int quad) { return addressOf(4 * quad + 2); }),
                           loadQuads([&](int quad) { return addressOf(4 * quad + 3); })});
}

/// Adds quad q to the sum at `places[4 q]`.
template <typename Tag = Words>
FUNCTION void addQuads(hn::Vec<Tag> quads, UInt* sums, const UInt* places)
{
    constexpr size_t lanes = hn::MaxLanes(Tag());
    if constexpr (lanes == 4) {
        UInt* sum = sums + size_t{*places} * (4 / placesPerAtom);
        hn::Store(hn::Add(quads, hn::Load(Tag(), sum)), Tag(), sum);
    } else {
        using Half = hn::Half<Tag>;
        addQuads<Half>(hn::LowerHalf(Half(), quads), sums, places);
        addQuads<Half>(hn::UpperHalf(Half(), quads), sums, places + lanes / 2);
    }
}

/// Adds the integers whose bits are in lane k to the sum at `places[k]`.
FUNCTION void addTransposed(const Real4& bits, UInt* sums, const UInt* places)
{
    const Real4 rows = transposeQuads(bits);
    addQuads(hn::BitCast(Words(), rows.x.lanes), sums, places);
    addQuads(hn::BitCast(Words(), rows.y.lanes), sums, places + 1);
    addQuads(hn::BitCast(Words(), rows.z.lanes), sums, places + 2);
    addQuads(hn::BitCast(Words(), rows.w.lanes), sums, places + 3);
}

/// The sum over the quads.
template <typename Tag>
FUNCTION hn::Vec<hn::Full128<hn::TFromD<Tag>>> sumOfQuads(hn::Vec<Tag> v)
{
    if constexpr (hn::MaxLanes(Tag()) == 4) {
        return v;
    } else {
        using Half = hn::Half<Tag>;
        return sumOfQuads<Half>(hn::Add(hn::LowerHalf(Half(), v), hn::UpperHalf(Half(), v)));
    }
}

/// That sum in the first quad, and zero in the others.
template <typename Tag>
FUNCTION hn::Vec<Tag> foldQuads(hn::Vec<Tag> v)
{
    HWY_ALIGN std::array<hn::TFromD<Tag>, 4> sums;
    hn::Store(sumOfQuads<Tag>(v), hn::Full128<hn::TFromD<Tag>>(), sums.data());
    return hn::IfThenElseZero(hn::FirstN(Tag(), 4), hn::LoadDup128(Tag(), sums.data()));
}

/// In lane k of the first quad, the sum of the lanes of the kth vector. Zero in the other quads.
FUNCTION Real sumsOfLanes(const Real4& vectors)
{
    const Real4 m = transposeQuads(vectors);
    return foldQuads<Floats>(((m.x + m.y) + (m.z + m.w)).lanes);
}
