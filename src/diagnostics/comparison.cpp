#include "diagnostics/comparison.h"

#include "diagnostics/listed_pairs.h"
#include "nbnxm/reference/sampling.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <bit>
#include <functional>
#include <map>

namespace quadrille {
namespace {

/// Vectors or numbers of one kind, as the two sides have them. A number is the x of a Vec3.
struct Quantity {
    std::string name, unit;
    std::vector<Vec3> a, b;
    std::function<std::string(size_t)> nameOfItem;
    bool isVector = true;
    /// The least size that differences are measured against, in place of the values' median.
    std::optional<double> typicalSize;
    /// For coordinates: they have no size of their own, and agree in any periodic image.
    const Box* periodicBox = nullptr;
    /// By item, for the pairs that rounding may have put on either side of a cut-off.
    std::function<double(size_t)> allowance = [](size_t /*item*/) { return 0.0; };
    bool mayBeAllZeros = true; ///< if both sides are
};

bool isFinite(Vec3 v)
{
    return std::isfinite(v.x) && std::isfinite(v.y) && std::isfinite(v.z);
}

bool haveEqualBits(Vec3 a, Vec3 b)
{
    using Bits = std::array<std::uint64_t, 3>;
    return std::bit_cast<Bits>(a) == std::bit_cast<Bits>(b);
}

/// Unlike `norm`, it does not overflow on garbage.
double sizeOf(Vec3 v)
{
    return std::hypot(v.x, v.y, v.z);
}

/// Unlike a mean, it is not raised by a few wild values, which would hide all lesser differences.
double medianSize(std::span<const Vec3> values)
{
    std::vector<double> sizes;
    for (const Vec3 value : values)
        if (isFinite(value) && value != Vec3{}) sizes.push_back(sizeOf(value));
    if (sizes.empty()) return 0;
    std::ranges::nth_element(sizes, sizes.begin() + std::ssize(sizes) / 2);
    return sizes[sizes.size() / 2];
}

void remarkOnSides(const Quantity& quantity, Finding& finding)
{
    const auto isAllZeros = [](const std::vector<Vec3>& values) {
        return std::ranges::count(values, Vec3{}) == std::ssize(values);
    };
    const bool zerosAreOdd = !quantity.mayBeAllZeros || isAllZeros(quantity.a) != isAllZeros(quantity.b);
    for (const auto& [side, values] : {std::pair{'A', &quantity.a}, {'B', &quantity.b}}) {
        if (zerosAreOdd && isAllZeros(*values))
            finding.remarks.push_back(fmt::format("{} is all zeros.", side));
        if (const auto count = std::ssize(*values) - std::ranges::count_if(*values, isFinite); count > 0)
            finding.remarks.push_back(
                fmt::format("{} is NaN or infinite in {} of {}.", side, count, values->size()));
    }
}

Finding compare(const Quantity& quantity, double epsilon)
{
    Finding finding{
        .quantity = quantity.name, .comparedCount = std::ssize(quantity.a), .unit = quantity.unit};
    remarkOnSides(quantity, finding);
    const double typicalSize =
        quantity.typicalSize.value_or(std::min(medianSize(quantity.a), medianSize(quantity.b)));

    std::vector<std::pair<double, size_t>> differences;
    for (size_t item = 0; item < quantity.a.size(); ++item) {
        const Vec3 a = quantity.a[item], b = quantity.b[item];
        if (!isFinite(a) || !isFinite(b)) {
            differences.emplace_back(std::numeric_limits<double>::infinity(), item);
            continue;
        }
        const bool isPosition = quantity.periodicBox != nullptr;
        const double difference =
            sizeOf(isPosition && epsilon > 0 ? quantity.periodicBox->minimumImage(a - b) : a - b);
        const double size = isPosition ? typicalSize : std::max({sizeOf(a), sizeOf(b), typicalSize});
        finding.largestDifference = std::max(finding.largestDifference.value_or(0), difference);
        if (epsilon == 0 ? !haveEqualBits(a, b) : !(difference <= epsilon * size + quantity.allowance(item)))
            differences.emplace_back(difference, item);
    }
    finding.differingCount = std::ssize(differences);

    std::ranges::stable_sort(differences, std::greater(), &std::pair<double, size_t>::first);
    differences.resize(std::min(differences.size(), Finding::mostShown));
    const auto spelled = [&](Vec3 v) {
        return quantity.isVector ? fmt::format("({:.9g}, {:.9g}, {:.9g})", v.x, v.y, v.z)
                                 : fmt::format("{}", v.x);
    };
    for (const auto& [difference, item] : differences)
        finding.remarks.push_back(
            fmt::format("{}: A has {}, B has {}{}.", quantity.nameOfItem(item), spelled(quantity.a[item]),
                        spelled(quantity.b[item]),
                        std::isfinite(difference) ? fmt::format(", {:.3g} apart", difference) : ""));
    return finding;
}

std::string nameOfAtom(size_t atom)
{
    return fmt::format("Atom {}", atom + 1);
}

std::function<std::string(size_t)> named(std::vector<std::string> names)
{
    return [names = std::move(names)](size_t item) { return names[item]; };
}

/// A pair that its other atom lists has the opposite shift and the opposite force, so F(s) - F(-s) is the
/// same for either. Of s and -s the one that stays has its first non-zero number positive.
Quantity foldedShiftForces(const Dump& a, const Dump& b)
{
    std::map<Images, std::array<Vec3, 2>> folded;
    for (const int side : {0, 1}) {
        const Dump& dump = side == 0 ? a : b;
        const size_t count = dump.shiftForces.size();
        for (size_t shift = 0; shift < count; ++shift)
            if (dump.lists.shifts[shift] > Images{})
                folded[dump.lists.shifts[shift]][side] +=
                    dump.shiftForces[shift] - dump.shiftForces[count - 1 - shift];
    }
    Quantity quantity{"shift forces", "kJ/mol/nm"};
    std::vector<std::string> names;
    for (const auto& [shift, forces] : folded) {
        names.push_back(fmt::format("Shift ({})", fmt::join(shift, ", ")));
        quantity.a.push_back(forces[0]);
        quantity.b.push_back(forces[1]);
    }
    quantity.nameOfItem = named(names);
    return quantity;
}

/// The most that the pairs within `margin` of a cut-off can change each output.
struct CutoffAllowances {
    CutoffAllowances(const Dump& dump, double margin, bool areWanted) : forces(dump.positions.size())
    {
        if (!areWanted) return;
        const double nearest =
            std::max(std::min(dump.cutoffs[0].radius, dump.cutoffs[1].radius) - margin, 0.0);
        forEachPair(dump, dump.lists.inner, dump.cutoff() + margin, [&](const ListedPair& pair) {
            if (pair.squaredDistance < nearest * nearest) return;
            for (size_t term = 0; term < dump.cutoffs.size(); ++term) {
                const DumpedCutoff& cutoff = dump.cutoffs[term];
                if (std::abs(std::sqrt(pair.squaredDistance) - cutoff.radius) > margin) continue;
                forces[pair.low] += cutoff.forceJump;
                forces[pair.high] += cutoff.forceJump;
                energies[term] += cutoff.energyJump;
                anyForces += cutoff.forceJump;
            }
        });
    }

    std::vector<double> forces; ///< by atom
    std::array<double, 2> energies{};
    double anyForces = 0; ///< a sum over any of the pairs
};

Finding compareSystems(const Dump& a, const Dump& b)
{
    Finding finding{.quantity = "system", .comparedCount = 1};
    if (a.positions.size() != b.positions.size())
        finding.remarks.push_back(fmt::format("A has {} atoms and B has {}, so nothing else can be compared.",
                                              a.positions.size(), b.positions.size()));
    else if (a.system != b.system)
        finding.remarks.emplace_back("The charges, LJ parameters or exclusions are not the same.");
    finding.differingCount = std::ssize(finding.remarks);
    return finding;
}

/// Adds the findings on the inputs, and returns how far, in nm, the two sides may honestly disagree on the
/// distance of a pair.
double compareInputs(const Dump& a, const Dump& b, double epsilon, std::vector<Finding>& findings)
{
    const auto radii = [](const Dump& dump) {
        return std::vector<Vec3>{{dump.cutoffs[0].radius}, {dump.cutoffs[1].radius}};
    };
    const auto edges = [](const Box& box) { return std::vector{box.a, box.b, box.c}; };
    const Frame frame = a.frame();
    const Finding box = compare(
        {"box", "nm", edges(a.box), edges(b.box), named({"Vector a", "Vector b", "Vector c"})}, epsilon);
    const Finding coordinates = compare({.name = "coordinates",
                                         .unit = "nm",
                                         .a = frame.positions,
                                         .b = toVec3s(b.positions),
                                         .nameOfItem = nameOfAtom,
                                         .typicalSize = 1,
                                         .periodicBox = &a.box},
                                        epsilon);
    findings.insert(findings.end(),
                    {compare({"cut-offs", "nm", radii(a), radii(b), named({"Coulomb", "LJ"}), false}, 0), box,
                     coordinates});

    const double rounding = singlePrecisionRounding(frame).distance;
    if (box.differingCount + coordinates.differingCount > 0) return rounding;
    return rounding + 2 * (coordinates.largestDifference.value_or(0) + box.largestDifference.value_or(0));
}

void compareOutputs(const Dump& a, const Dump& b, double epsilon, double margin,
                    std::vector<Finding>& findings)
{
    const CutoffAllowances allowed(a, margin, epsilon > 0);
    findings.push_back(compare({.name = "forces",
                                .unit = "kJ/mol/nm",
                                .a = toVec3s(a.forces),
                                .b = toVec3s(b.forces),
                                .nameOfItem = nameOfAtom,
                                .allowance = [&](size_t atom) { return allowed.forces[atom]; },
                                .mayBeAllZeros = false},
                               epsilon));

    Quantity shiftForces = foldedShiftForces(a, b);
    shiftForces.allowance = [&](size_t /*shift*/) { return allowed.anyForces; };
    findings.push_back(compare(shiftForces, epsilon));

    const auto energies = [](const Dump& dump) {
        return std::vector<Vec3>{{dump.coulomb}, {dump.lennardJones}};
    };
    findings.push_back(compare({.name = "energies",
                                .unit = "kJ/mol",
                                .a = energies(a),
                                .b = energies(b),
                                .nameOfItem = named({"Coulomb", "LJ"}),
                                .isVector = false,
                                .typicalSize = 0,
                                .allowance = [&](size_t term) { return allowed.energies[term]; }},
                               epsilon));

    const auto rows = [](const Tensor& t) { return std::vector(t.rows.begin(), t.rows.end()); };
    findings.push_back(
        compare({.name = "virial",
                 .unit = "kJ/mol",
                 .a = rows(a.virial),
                 .b = rows(b.virial),
                 .nameOfItem = named({"Row x", "Row y", "Row z"}),
                 .allowance = [&](size_t /*row*/) { return 0.5 * a.cutoff() * allowed.anyForces; }},
                epsilon));
}

} // namespace

std::vector<Finding> compareDumps(const Dump& a, const Dump& b, double epsilon)
{
    std::vector findings{compareSystems(a, b)};
    if (a.positions.size() != b.positions.size()) return findings;
    const double margin = compareInputs(a, b, epsilon, findings);
    compareOutputs(a, b, epsilon, margin, findings);
    findings.push_back(compareLists("outer list", a, b, &AtomLists::outer, margin));
    findings.push_back(compareLists("inner list", a, b, &AtomLists::inner, margin));
    return findings;
}

} // namespace quadrille
