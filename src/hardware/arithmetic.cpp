#include "hardware/arithmetic.h"

#include "gpu_utils/offered_arithmetic.h"
#include "gpu_utils/program.h"
#include "hardware/kernels/probe.h"

#include <fmt/ranges.h>

#include <random>

namespace quadrille {
namespace {

// The results for these operands are written out, because the host's own process may have been set to flush
// subnormal numbers, or to round in one direction. The nearest product lies above, and the nearest sum below.
constexpr Float4 roundedOperands{0x1.000002p0F, 1, 0x1p-26F, 1.5F};
constexpr float roundedProduct = 0x1.800004p0F, roundedSum = 0x1.000002p0F;
constexpr Float4 subnormalOperands{0x1p-140F, 2, 0x1p-141F, 0.5F};
constexpr Operations subnormalResults{0x1p-141F, 0.5F,      0x1p-70F,  0x1p70F,
                                      0x1p-141F, 0x3p-141F, 0x5p-141F, 0.5F};

/// From 1/4 to 4 in size, with all the bits of their mantissas drawn at random. The first is positive.
std::vector<Float4> randomOperands(int count)
{
    std::mt19937 random(1);
    const auto draw = [&](UInt signBit) {
        constexpr UInt quarter = 125 << 23, fourOctaves = 4 << 23;
        const auto bits = static_cast<UInt>(random());
        return floatOfBits((quarter + bits % fourOctaves) | (bits & signBit));
    };
    constexpr UInt sign = 1U << 31;
    std::vector<Float4> operands(count);
    for (Float4& four : operands)
        four = {draw(0), draw(sign), draw(sign), draw(sign)};
    return operands;
}

/// Each is a clause.
std::vector<std::string> faultsInTrial(Device& device)
{
    constexpr int count = 4094;
    std::vector<Float4> operands = randomOperands(count);
    operands.insert(operands.end(), {roundedOperands, subnormalOperands});
    Buffer<Operations> onDevice(device, operands.size());
    Program(device, "hardware/kernels/probe.h")
        .launch(NAMED(probeArithmetic), count + 2, Buffer<Float4>(device, operands), onDevice);
    const std::vector<Operations> found = onDevice.read();
    device.kernelTimes().reset();

    std::vector<Operations> known(count);
    std::transform(operands.begin(), operands.begin() + count, known.begin(),
                   [](Float4 a) { return operateOn(a); });
    const auto differs = [&](float Operations::*result) {
        for (int n = 0; n < count; ++n)
            if (bitsOfFloat(found[n].*result) != bitsOfFloat(known[n].*result)) return true;
        return false;
    };
    // Every other operation would then be wrong as well.
    if (differs(&Operations::product) || differs(&Operations::sum) ||
        found[count].product != roundedProduct || found[count].sum != roundedSum)
        return {"it does not round sums and products to the nearest"};

    std::vector<std::string> faults;
    if (differs(&Operations::quotient) || differs(&Operations::inverse))
        faults.emplace_back("it does not round division correctly");
    if (differs(&Operations::root) || (faults.empty() && differs(&Operations::inverseRoot)))
        faults.emplace_back("it does not round square roots correctly");
    if (differs(&Operations::fused)) faults.emplace_back("it does not round fused multiply-adds correctly");
    if (differs(&Operations::unfused))
        faults.emplace_back("it fuses products and sums that are written apart");
    using Bits = std::array<UInt, sizeof(Operations) / sizeof(UInt)>;
    if (std::bit_cast<Bits>(found.back()) != std::bit_cast<Bits>(subnormalResults))
        faults.emplace_back("it does not keep subnormal numbers");
    return faults;
}

} // namespace

std::string findInexactness(Device& reproducible, const GpuDescription& gpu)
{
    const OfferedArithmetic offered = arithmeticOfferedBy(gpu);
    std::vector<std::string> faults;
    if (!offered.roundsDivision)
        faults.emplace_back("its driver does not offer correctly rounded division and square roots");
    if (!offered.keepsSubnormals) faults.emplace_back("its driver does not offer subnormal numbers");
    if (!offered.roundsToNearest) faults.emplace_back("its driver does not offer rounding to the nearest");
    if (faults.empty()) faults = faultsInTrial(reproducible);
    if (faults.empty()) return {};
    return fmt::format("Under -reprod its bits are not those of other back ends, because {}.",
                       fmt::join(faults, ", and "));
}

} // namespace quadrille
