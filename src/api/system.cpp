#include "api/system.h"

#include "api/calculator/scaled_pairs.h"
#include "api/failure.h"
#include "core/slab_cell.h"
#include "fileio/tpr.h"

#include <quadrille/quadrille.h>

#include <set>

namespace quadrille::api {
namespace {

/// The table has the square of this.
constexpr int mostTypes = 4096;

/// So that a product of two is still a float.
constexpr double largestParameter = 1e15;

void requireAtomCount(const Topology& topology, int atomCount, const char* name)
{
    if (atomCount != topology.atomCount())
        throw InputError("{} is for {} atoms, but the system has {}.", name, atomCount, topology.atomCount());
}

/// `unit` is as it follows a number in a message.
std::span<const double> checked(const char* name, const double* array, size_t size, double least,
                                const char* unit = "")
{
    const std::span values = required(name, array, size);
    for (size_t n = 0; n < size; ++n)
        if (!(least <= values[n] && values[n] <= largestParameter))
            throw InputError("{0}[{1}] is {2}{5}, but must be from {3:g}{5} to {4:g}{5}.", name, n, values[n],
                             least, largestParameter, unit);
    return values;
}

std::span<const int> checkedIndices(const char* name, const int* array, size_t size, int end)
{
    const std::span indices = required(name, array, size);
    requireIndices(name, indices, end);
    return indices;
}

std::span<const double> checkedTable(const char* name, const double* array, size_t side, const char* unit)
{
    const std::span table = checked(name, array, side * side, -largestParameter, unit);
    for (size_t row = 0; row < side; ++row)
        for (size_t column = 0; column < row; ++column) {
            const double below = table[row * side + column], above = table[column * side + row];
            if (std::abs(below - above) > 1e-7 * std::abs(below))
                throw InputError(
                    "{} is not symmetric: it has {}{} for types {} and {}, but {}{} for {} and {}.", name,
                    below, unit, row, column, above, unit, column, row);
        }
    return table;
}

LennardJones ljOf(double sigma, double epsilon)
{
    const double sigma6 = std::pow(sigma, 6), c6 = 4 * epsilon * sigma6;
    return {c6, c6 * sigma6};
}

void assignTypes(Topology& topology, std::span<const int> types, LennardJonesTable table)
{
    topology.lennardJones = std::move(table);
    for (int atom = 0; atom < topology.atomCount(); ++atom)
        topology.atoms[atom].type = types[atom];
}

std::vector<double> flattened(std::span<const Vec3> vectors)
{
    std::vector<double> numbers;
    numbers.reserve(3 * vectors.size());
    for (const Vec3 v : vectors)
        numbers.insert(numbers.end(), {v.x, v.y, v.z});
    return numbers;
}

std::vector<double> columnOf(std::span<const Atom> atoms, double Atom::*member)
{
    std::vector<double> numbers(atoms.size());
    std::ranges::transform(atoms, numbers.begin(), member);
    return numbers;
}

} // namespace

System::System(int atomCount)
{
    if (atomCount < 1) throw InputError("atom_count is {}, but a system needs an atom.", atomCount);
    input_.topology.atoms.resize(atomCount);
    input_.topology.lennardJones = {1, {LennardJones()}};
    input_.topology.exclusions = Exclusions::fromPairs(atomCount, {});
}

System::System(const std::filesystem::path& tpr) : isFromTpr_(true), tprPath_(tpr)
{
    input_ = readTpr(tpr, {.parameters = &parameters_, .digest = &tprDigest_});
}

Topology& System::editable()
{
    if (isFromTpr_) throw InputError("system is from a .tpr, and can't be changed.");
    return input_.topology;
}

void System::setCharges(int atomCount, const double* charges)
{
    assignCharges(editable(), atomCount, charges);
}

void System::setLj(int atomCount, const double* sigmas, const double* epsilons, int rule)
{
    requireAtomCount(editable(), atomCount, "sigmas");
    checked("sigmas", sigmas, atomCount, 0, " nm");
    checked("epsilons", epsilons, atomCount, 0, " kJ/mol");
    if (rule != QDR_LORENTZ_BERTHELOT && rule != QDR_GEOMETRIC)
        throw InputError("combination_rule is {}, which is no qdr_combination_rule.", rule);

    using Kind = std::pair<double, double>;
    std::map<Kind, int> typeOfKind;
    std::vector<int> types(atomCount);
    for (int atom = 0; atom < atomCount; ++atom) {
        const Kind kind{epsilons[atom] > 0 ? sigmas[atom] : 0, epsilons[atom]};
        types[atom] = typeOfKind.try_emplace(kind, typeOfKind.size()).first->second;
    }
    const size_t side = typeOfKind.size();
    if (side > mostTypes)
        throw UnsupportedError("sigmas and epsilons have {} different pairs of values, but {} is the most.",
                               side, mostTypes);

    LennardJonesTable table{static_cast<int>(side), std::vector<LennardJones>(side * side)};
    for (const auto& [one, row] : typeOfKind)
        for (const auto& [other, column] : typeOfKind) {
            const double sigma =
                rule == QDR_GEOMETRIC ? std::sqrt(one.first * other.first) : (one.first + other.first) / 2;
            table.pairs[row * side + column] = ljOf(sigma, std::sqrt(one.second * other.second));
        }
    assignTypes(editable(), types, std::move(table));
}

void System::setLjTable(int atomCount, const int* types, int typeCount, const double* c6, const double* c12)
{
    requireAtomCount(editable(), atomCount, "types");
    if (typeCount < 1 || typeCount > mostTypes)
        throw InputError("c6 and c12 are for {} types, but must be for 1 to {}.", typeCount, mostTypes);
    const std::span dispersion = checkedTable("c6", c6, typeCount, " kJ/mol nm^6"),
                    repulsion = checkedTable("c12", c12, typeCount, " kJ/mol nm^12");
    LennardJonesTable table{typeCount};
    for (int row = 0; row < typeCount; ++row)
        for (int column = 0; column < typeCount; ++column) {
            // One triangle serves for both, as which atom of a pair comes first is up to the list.
            const int n = std::min(row, column) * typeCount + std::max(row, column);
            table.pairs.push_back({dispersion[n], repulsion[n]});
        }
    assignTypes(editable(), checkedIndices("types", types, atomCount, typeCount), std::move(table));
}

void System::setExclusions(int pairCount, const int* pairs)
{
    Topology& topology = editable();
    if (pairCount < 0) throw InputError("pair_count is {}.", pairCount);
    const std::span atoms = checkedIndices("exclusions", pairs, size_t{2} * pairCount, topology.atomCount());
    std::vector<std::array<int, 2>> list(pairCount);
    for (size_t n = 0; n < list.size(); ++n)
        list[n] = {atoms[2 * n], atoms[2 * n + 1]};
    topology.exclusions = Exclusions::fromPairs(topology.atomCount(), list);
}

void System::setScaledPairs(int pairCount, const int* pairs, const double* coulombScales,
                            const double* ljScales, const double* sigmas, const double* epsilons)
{
    Topology& topology = editable();
    if (pairCount < 0) throw InputError("pair_count is {}.", pairCount);
    const std::span atoms =
        checkedIndices("scaled_pairs", pairs, size_t{2} * pairCount, topology.atomCount());
    if (coulombScales != nullptr) checked("coulomb_scales", coulombScales, pairCount, -largestParameter);
    if (ljScales != nullptr) checked("lj_scales", ljScales, pairCount, -largestParameter);
    if ((sigmas == nullptr) != (epsilons == nullptr))
        throw InputError("Give both pair_sigmas and pair_epsilons, or neither.");
    if (sigmas != nullptr) {
        checked("pair_sigmas", sigmas, pairCount, 0, " nm");
        checked("pair_epsilons", epsilons, pairCount, 0, " kJ/mol");
    }

    std::vector<ScaledPair> list(pairCount);
    std::set<std::pair<int, int>> seen;
    for (size_t n = 0; n < list.size(); ++n) {
        const int i = atoms[2 * n], j = atoms[2 * n + 1];
        if (i == j) throw InputError("scaled_pairs has atom {} with itself.", i);
        if (!seen.insert(std::minmax(i, j)).second)
            throw InputError("scaled_pairs has atoms {} and {} twice.", i, j);
        const double ljScale = ljScales != nullptr ? ljScales[n] : 1;
        list[n] = {.atoms = {i, j},
                   .own = sigmas != nullptr ? ljOf(sigmas[n], ljScale * epsilons[n]) : LennardJones(),
                   .coulombScale = coulombScales != nullptr ? coulombScales[n] : 1,
                   .ljScale = sigmas != nullptr ? 0 : ljScale};
    }
    assignScaledPairs(topology, list);
}

std::uint64_t System::fingerprint() const
{
    const Topology& topology = input_.topology;
    std::uint64_t print = fingerprintOf<Atom>(topology.atoms, fingerprintOf<char>(tprDigest_));
    print = fingerprintOf<LennardJones>(topology.lennardJones.pairs, print);
    print = fingerprintOf<int>(topology.exclusions.starts, print);
    print = fingerprintOf<int>(topology.exclusions.partners, print);
    print = fingerprintOf<ScaledPair>(scaledPairsOf(topology), print);
    return fingerprintOf<Vec3>(input_.start.positions, print);
}

std::vector<double> System::numbersOf(int array) const
{
    if (array == QDR_ARRAY_CHARGES) return columnOf(input_.topology.atoms, &Atom::charge);
    if (!isFromTpr_)
        throw InputError("array is {}, but only a system from a .tpr has more than charges.", array);
    if (array == QDR_ARRAY_MASSES) return columnOf(input_.topology.atoms, &Atom::mass);
    if (array == QDR_ARRAY_BOX)
        return api::numbersOf({.box = boxOfCell(input_.start.box, input_.settings)}, array);
    return api::numbersOf(input_.start, array);
}

void assignCharges(Topology& topology, int atomCount, const double* charges)
{
    requireAtomCount(topology, atomCount, "charges");
    checked("charges", charges, atomCount, -largestParameter);
    for (int atom = 0; atom < atomCount; ++atom)
        topology.atoms[atom].charge = charges[atom];
}

std::vector<double> numbersOf(const Frame& frame, int array)
{
    switch (array) {
    case QDR_ARRAY_POSITIONS: return flattened(frame.positions);
    case QDR_ARRAY_VELOCITIES: return flattened(frame.velocities);
    case QDR_ARRAY_BOX: return flattened(std::array{frame.box.a, frame.box.b, frame.box.c});
    default: throw InputError("array is {}, which is no qdr_array that this object has.", array);
    }
}

} // namespace quadrille::api
