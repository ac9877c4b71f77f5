#include "api/calculator/repeating_calculator.h"

#include "api/failure.h"

namespace quadrille::api {
namespace {

std::vector<double> repeated(std::span<const double> values, int count)
{
    std::vector<double> copies;
    for (int copy = 0; copy < count; ++copy)
        copies.insert(copies.end(), values.begin(), values.end());
    return copies;
}

/// The copies lie differently on the mesh, and only their mean is the slope of the energy.
std::vector<double> meanOfCopies(std::span<const double> copies, int count)
{
    std::vector<double> mean(copies.size() / count);
    for (size_t n = 0; n < copies.size(); ++n)
        mean[n % mean.size()] += copies[n] / count;
    return mean;
}

} // namespace

void RepeatingCalculator::setCharges(int atomCount, const double* charges)
{
    if (!original_) return Calculator::setCharges(atomCount, charges);
    assignCharges(original_->topology, atomCount, charges);
    Calculator::setCharges(copyCount() * atomCount,
                           repeated(required("charges", charges, atomCount), copyCount()).data());
}

void RepeatingCalculator::compute(const Call& call)
{
    if (!hasFixedMesh()) copiesOfMesh_ = copies_;
    if (!original_ && copiesOfMesh_ == single && Calculator::compute(call)) return;

    forgetEnergies();
    const std::optional<Supercell> supercell = accept(call);
    if (!supercell) {
        if (original_) replaceTopology(original_->topology, /*isReshaped=*/true);
        original_.reset();
        copies_ = copiesOfMesh_ = single;
        std::ignore = Calculator::compute(call);
        return;
    }
    // All later reads and writes follow this, and so the caller's earlier work too.
    std::vector<Vec3> positions;
    arrays_->onCallersStream([&] { positions = arrays_->allPositions(); });
    if (original_) supercell->follow(positions, original_->positions);
    repeat(*supercell, positions);
    computeCopies(call, *supercell, positions);
    if (!device().traits().reproducible) original_->positions = std::move(positions);
}

std::optional<Supercell> RepeatingCalculator::accept(const Call& call)
{
    std::optional<Supercell> supercell;
    failTogether(ranks(), [&] {
        const auto box = required("box", call.box, 9).first<9>();
        const bool fits = cutoff() <= Cell(box, periodicAxes()).longestCutoff;
        if (hasFixedMesh() ? copiesOfMesh_ == single : fits) return;
        supercell.emplace(box, periodicAxes());
        if (hasFixedMesh())
            supercell->setCopies(copiesOfMesh_, atomsInCell());
        else
            supercell->hold(cutoff(), atomsInCell());
        if (!arrays_) arrays_.emplace(ownDevice(), ranks(), atomsInCell());
        arrays_->check(call);
    });
    if (!ranks().isAlone())
        requireSame(ranks(),
                    fingerprintOf<double>({call.box, 9}, fingerprintOf<double>(mesh(), hasFixedMesh())),
                    "mesh, box and charges");
    if (supercell) arrays_->accept();
    return supercell;
}

void RepeatingCalculator::repeat(const Supercell& supercell, std::span<const Vec3> positions)
{
    std::optional<Original> first;
    Original& original = original_ ? *original_ : first.emplace(Original{ownTopology()});
    std::vector<int> hops = supercell.hopsOf(original.topology, positions);
    const bool isReshaped = first || supercell.copies() != copies_;
    if (!isReshaped && hops == original.hops) return;
    replaceTopology(supercell.repeat(original.topology, hops), isReshaped);
    original.hops = std::move(hops);
    copies_ = copiesOfMesh_ = supercell.copies();
    if (first) original_ = std::move(first);
}

/// Each rank passes on the copies of the atoms that it was given.
void RepeatingCalculator::computeCopies(const Call& call, const Supercell& supercell,
                                        std::span<const Vec3> positions)
{
    const int count = copyCount();
    std::vector<int> numbers;
    std::vector<Vec3> places;
    for (int copy = 0; copy < count; ++copy) {
        const Vec3 shift = supercell.shiftOf(copy);
        for (int n = 0; n < call.atomCount; ++n) {
            const int atom = call.numbers != nullptr ? call.numbers[n] : n;
            numbers.push_back(copy * atomsInCell() + atom);
            places.push_back(positions[atom] + shift);
        }
    }
    const auto sizeFor = [](const void* wanted, size_t size) { return wanted != nullptr ? size : 0; };
    const auto orNull = [](auto& array) { return array.empty() ? nullptr : array.data(); };
    const std::vector charges =
        repeated(arrays_->read(call.charges, sizeFor(call.charges, call.atomCount)), count);
    std::vector<double> forces(sizeFor(call.forces, 3 * places.size())),
        potentials(sizeFor(call.potentials, places.size())), totals(sizeFor(call.totals, callTotalCount));
    const std::array box = supercell.box();
    std::ignore = Calculator::compute(
        {.atomCount = static_cast<int>(places.size()),
         .numbers = call.numbers != nullptr || !ranks().isAlone() ? numbers.data() : nullptr,
         .positions = places.data(),
         .box = box.data(),
         .forces = orNull(forces),
         .isDouble = true,
         .wantsEnergies = call.wantsEnergies,
         .charges = orNull(charges),
         .potentials = orNull(potentials),
         .totals = orNull(totals)});

    for (double& total : totals)
        total /= count;
    arrays_->write(call.forces, meanOfCopies(forces, count), call.isDouble);
    arrays_->write(call.potentials, meanOfCopies(potentials, count), call.isDouble);
    arrays_->write(call.totals, totals, /*isDouble=*/true);
}

MeshPlan::Numbers RepeatingCalculator::mesh() const
{
    MeshPlan::Numbers numbers = Calculator::mesh().numbers();
    if (numbers[QDR_MESH_ORDER] != 0) std::ranges::copy(copiesOfMesh_, numbers.begin() + QDR_MESH_COPIES_A);
    return numbers;
}

void RepeatingCalculator::fixMesh(const double* numbers)
{
    Copies copies = copiesOfMesh_;
    for (int axis = 0; axis < 3 && numbers != nullptr; ++axis) {
        const double given = numbers[QDR_MESH_COPIES_A + axis], most = axis < periodicAxes() ? 1e5 : 1;
        if (!(1 <= given && given <= most && given == std::rint(given)))
            throw InputError(
                "mesh has {} copies along vector {}, but that must be a whole number from 1 to {:g}.", given,
                axis, most);
        copies[axis] = static_cast<int>(given);
    }
    Calculator::fixMesh(numbers);
    copiesOfMesh_ = copies;
}

} // namespace quadrille::api
