#include "nbnxm/pair_run.h"

#include "nbnxm/kernels/list_layout.h"

#include <fmt/format.h>

#include <limits>

namespace quadrille::test {
namespace {

constexpr double epsilon = std::numeric_limits<float>::epsilon();

std::vector<Vec3> inSinglePrecision(const std::vector<Vec3>& vectors)
{
    return toVec3s(toFloat4s(vectors));
}

RunInput inSinglePrecision(RunInput system)
{
    Box& box = system.start.box;
    const std::vector<Vec3> edges = inSinglePrecision({box.a, box.b, box.c});
    box = {edges[0], edges[1], edges[2]};
    system.start.positions = inSinglePrecision(system.start.positions);
    return system;
}

/// The first few values that are farther from the reference than rounding can explain.
class Mismatches {
public:
    void check(const std::string& what, double value, double expected, double uncertainty)
    {
        if (std::abs(value - expected) <= uncertainty || ++count_ > 10) return;
        text_ += fmt::format("\n{} is {:.8g}, not {:.8g} +- {:.2g}", what, value, expected, uncertainty);
    }

    void check(const std::string& what, Vec3 value, Vec3 expected, double uncertainty)
    {
        if (norm(value - expected) <= uncertainty) return;
        for (int axis = 0; axis < 3; ++axis)
            check(fmt::format("{}[{}]", what, axis), value[axis], expected[axis], uncertainty);
    }

    void check(const std::string& what, const Tensor& value, const Tensor& expected, double uncertainty)
    {
        for (int row = 0; row < 3; ++row)
            check(fmt::format("{}[{}]", what, row), value[row], expected[row], uncertainty);
    }

    void checkForce(int atom, Vec3 force, const ReferenceSums& reference, size_t index)
    {
        check(fmt::format("the force on atom {}", atom), force, reference.forces[index],
              reference.uncertainty.forces[index]);
    }

    [[nodiscard]] testing::AssertionResult verdict(const Status& status) const
    {
        if (status.faultCount > 0)
            return testing::AssertionFailure() << "a fault at atom " << status.faultyAtom;
        if (count_ > 0) return testing::AssertionFailure() << count_ << " values differ:" << text_;
        return testing::AssertionSuccess();
    }

private:
    int count_ = 0;
    std::string text_;
};

} // namespace

PairRun::PairRun(Device& device, RunInput system)
    : pairs_(device, inSinglePrecision(std::move(system)), {&shortRangeForces})
{
}

void PairRun::moveTo(const std::vector<Vec3>& positions)
{
    system_.start.positions = inSinglePrecision(positions);
    particles_.positions.write(toFloat4s(positions));
}

void PairRun::makeLists(double outerBuffer, double innerBuffer)
{
    remakeLists(ListNeed::Search, system_.settings.nonbonded.cutoff() + outerBuffer, innerBuffer);

    const PeriodicBox box = toPeriodicBox(system_.start.box);
    intoBrick_.clear();
    for (const Float4 position : toFloat4s(positions())) {
        const Float3 shift = translate(box, makeFloat3(0, 0, 0), imagesIntoBrick(box, xyz(position)));
        intoBrick_.push_back({shift.x, shift.y, shift.z});
    }
}

void PairRun::prune(double buffer)
{
    remakeLists(ListNeed::Pruning, nonbonded_.plan().outerRadius, buffer);
}

void PairRun::remakeLists(ListNeed need, double outerRadius, double innerBuffer)
{
    nonbonded_.setPlan(
        {.outerRadius = outerRadius, .innerRadius = system_.settings.nonbonded.cutoff() + innerBuffer});
    // The forces come with the lists. Their faults are for `computeForces` to find.
    ForceCall call{particles_, {.lists = need, .isNeedKnown = true}};
    ForceProvider& provider = nonbonded_;
    provider.arrange(call);
    const std::vector<Status> searched = particles_.status.read();
    provider.start(call);
    provider.proceed(call);
    provider.add(call);
    particles_.status.write(searched);
}

std::vector<Vec3> PairRun::computeForces(PairOutputs outputs)
{
    // Forces must be overwritten, on atoms that are in no list too.
    particles_.forces.write(std::vector(positions().size(), Float4{7, 7, 7, 0}));
    nonbonded_.keepShiftForces(outputs == PairOutputs::ShiftForces);
    pairs_.set.add(particles_, {.energies = outputs != PairOutputs::Forces, .isNeedKnown = true});
    return toVec3s(particles_.forces.read());
}

/// A distance takes a few roundings at the size of the coordinates. A term of the force takes about twenty,
/// and the sums and the conversion to fixed point one each.
Rounding PairRun::rounding() const
{
    const Box& box = system_.start.box;
    double extent = std::max({box.a.x, box.b.y, box.c.z});
    for (const Vec3 position : positions())
        extent = std::max({extent, std::abs(position.x), std::abs(position.y), std::abs(position.z)});
    return {.distance = 2 * epsilon * extent, .relative = 20 * epsilon, .force = 1 / FORCE_SCALE};
}

Tensor PairRun::virialFromShiftForces(const std::vector<Vec3>& forces) const
{
    Tensor sum;
    for (size_t atom = 0; atom < forces.size(); ++atom)
        sum += outer(positions()[atom] + intoBrick_[atom], forces[atom]);
    for (const ShiftForce& image : nonbonded_.shiftForces())
        sum += outer(image.shift, image.force);
    return -0.5 * sum;
}

testing::AssertionResult PairRun::matchesReference(PairOutputs outputs)
{
    const std::vector<Vec3> forces = computeForces(outputs);
    const ReferenceSums reference =
        sumAllPairs(system_.topology, system_.settings.nonbonded, system_.start, rounding());
    Mismatches found;
    for (int atom = 0; atom < std::ssize(forces); ++atom)
        found.checkForce(atom, forces[atom], reference, atom);
    if (outputs == PairOutputs::Forces) return found.verdict(status());

    const GroupPairEnergy energies = energy().wholeShortRange();
    const auto& uncertainty = reference.uncertainty;
    const double fixedPoint = static_cast<double>(forces.size()) / TOTAL_SCALE;
    found.check("LJ", energies.lennardJones, reference.lennardJones, uncertainty.lennardJones + fixedPoint);
    found.check("Coulomb", energies.coulomb, reference.coulomb, uncertainty.coulomb + fixedPoint);
    found.check("the virial", energy().virial, reference.virial, uncertainty.virial + fixedPoint);
    if (outputs == PairOutputs::ShiftForces)
        found.check("the virial from shift forces", virialFromShiftForces(forces), reference.virial,
                    uncertainty.virial + fixedPoint);
    return found.verdict(status());
}

testing::AssertionResult PairRun::sampleMatchesReference(int sampleSize)
{
    const std::vector<Vec3> forces = computeForces();
    const int count = system_.topology.atomCount();
    std::vector<int> sample;
    for (int atom = count - 1; atom >= 0; atom -= std::max(count / sampleSize, 1))
        sample.push_back(atom);
    const ReferenceSums reference =
        sumPairsOf(sample, system_.topology, system_.settings.nonbonded, system_.start, rounding());
    Mismatches found;
    for (size_t n = 0; n < sample.size(); ++n)
        found.checkForce(sample[n], forces[sample[n]], reference, n);
    return found.verdict(status());
}

} // namespace quadrille::test
