#include "fileio/bonded_tables.h"

#include "core/errors.h"
#include "fileio/file_kind.h"
#include "fileio/text_reader.h"

#include <map>
#include <numbers>

namespace quadrille {
namespace {

/// The columns of a file. Angles are in degrees, and forces on them per degree.
struct BondedTable {
    std::vector<double> places, energies, forces;

    [[nodiscard]] double spacing() const
    {
        return (places.back() - places[0]) / static_cast<double>(places.size() - 1);
    }
};

BondedTable readTableRows(const std::filesystem::path& path)
{
    constexpr double largest = 1e36; // which leaves room in a float for the spline's sums
    const InputFile file(path);
    requireKind(file, FileKind::Table);
    BondedTable table;
    std::vector<double>& x = table.places;
    for (TextReader in(file); in.advance();) {
        const std::vector<std::string_view> words =
            wordsOf(in.line().substr(0, in.line().find_first_of("#@&")));
        if (words.empty()) continue;
        if (words.size() != 3)
            in.fail("should have three numbers: the distance or angle, the energy and the force");
        for (size_t n = 0; std::vector<double> * column : {&x, &table.energies, &table.forces}) {
            const std::optional<double> number = parseReal(words[n++], largest);
            if (!number) in.fail(fmt::format("has no number below {:g} in column {}", largest, n));
            column->push_back(*number);
        }
        if (x.size() < 2) continue;
        const double step = x.back() - x[x.size() - 2], first = x[1] - x[0];
        if (step < 1e-9 || std::abs(step - first) > 0.01 * first)
            in.fail("breaks the rule that the first column rises in equal steps");
    }
    if (x.size() < 2) throw InputError("It has fewer than two rows of numbers.");
    return table;
}

/// Those of the cubic spline through the energies, as GROMACS makes it. Zeros at the start are left out, and
/// so are two or more at the end, where the spline then ends flat. At any other end, its third derivative is
/// that of the four nearest rows.
void deriveForces(BondedTable& table)
{
    const auto isSet = [](double energy) { return energy != 0; };
    std::vector<double>& all = table.energies;
    const auto first = std::ranges::find_if(all, isSet),
               end = std::find_if(all.rbegin(), all.rend(), isSet).base();
    const bool endsFlat = all.end() - end >= 2;
    const std::span<const double> v(first, endsFlat ? end + 1 : all.end());
    if (v.size() < 4) throw InputError("It has no forces, and too few energies to derive them from.");
    const size_t last = v.size() - 1;
    const auto atEnd = [&](size_t from, size_t link) {
        return 2 * (v[link + 1] - v[link]) + (v[from + 3] - 3 * v[from + 2] + 3 * v[from + 1] - v[from]) / 6;
    };
    // The equations of the slopes are tridiagonal. After elimination, slope n plus `upper[n]` times the next
    // is known.
    std::vector<double> upper{1}, slopes{atEnd(0, 0)};
    for (size_t n = 1; n < last; ++n) {
        upper.push_back(1 / (4 - upper.back()));
        slopes.push_back((3 * (v[n + 1] - v[n - 1]) - slopes.back()) * upper.back());
    }
    slopes.push_back(endsFlat ? 0 : (atEnd(last - 3, last - 1) - slopes.back()) / (1 - upper.back()));
    for (size_t n = v.size(); n-- > 0;) {
        if (n < last) slopes[n] -= upper[n] * slopes[n + 1];
        table.forces[first - all.begin() + n] = -slopes[n] / table.spacing();
    }
}

/// The mean relative difference between the forces and the slopes of the energies.
double mismatchOf(const BondedTable& table)
{
    const auto& [x, v, forces] = table;
    double sum = 0, count = 0;
    for (size_t n = 1; n + 1 < x.size(); ++n) {
        const double expected = (v[n - 1] - v[n + 1]) / (2 * table.spacing());
        if (v[n - 1] == 0 || v[n + 1] == 0 || forces[n] == 0) continue;
        sum += 2 * std::abs(forces[n] - expected) / (std::abs(forces[n]) + std::abs(expected));
        ++count;
    }
    return sum / std::max(count, 1.0);
}

} // namespace

std::array<double, 3> readBondedTable(const std::filesystem::path& path, int atomCount,
                                      std::vector<SplinePiece>& pieces, std::string& warnings)
try {
    constexpr size_t mostPieces = 1 << 24; // Kernels count them in floats.
    BondedTable table = readTableRows(path);
    const auto& [x, v, forces] = table;
    const double start = atomCount == 4 ? -180 : 0, h = table.spacing();
    if (x[0] != start || (atomCount > 2 && x.back() != 180))
        throw InputError("Its first column runs from {:g} to {:g}, but must run from {:g} {}.", x[0],
                         x.back(), start, atomCount > 2 ? "to 180 degrees" : "nm on");
    if (pieces.size() + x.size() > mostPieces) throw InputError("The tables have over {} rows.", mostPieces);
    const auto isZero = [](double value) { return value == 0; };
    if (std::ranges::all_of(forces, isZero) && !std::ranges::all_of(v, isZero)) {
        if (atomCount == 4) throw InputError("Its forces are all zero. A dihedral's table must give them.");
        deriveForces(table);
    } else if (const double mismatch = mismatchOf(table); mismatch > 0.2) {
        warnings += fmt::format(
            "Warning: the forces in {} differ by {:.0f}% on average from minus the slope of its energies.\n",
            path.string(), 100 * mismatch);
    }
    const auto first = static_cast<double>(pieces.size());
    for (size_t n = 0; n + 1 < x.size(); ++n) {
        const double rise = v[n + 1] - v[n], from = -forces[n] * h, to = -forces[n + 1] * h;
        pieces.push_back({v[n], from, 3 * rise - 2 * from - to, from + to - 2 * rise});
    }
    pieces.push_back({v.back(), -forces.back() * h});
    return {first, static_cast<double>(x.size()), (atomCount > 2 ? 180 / std::numbers::pi : 1) / h};
} catch (const InputError& error) {
    throw InputError("{}, of -tableb: {}", path.string(), error.what());
}

std::string readBondedTables(std::span<const std::filesystem::path> paths, Topology& topology)
{
    std::string warnings;
    std::map<std::string, std::array<double, 3>> known; // by the ending of the name
    for (InteractionList& list : topology.interactions)
        for (size_t set = 0; isTabulated(list.kind) && set < list.parameterSets.size(); ++set) {
            const int atomCount = atomsIn(list.kind);
            const std::string ending =
                fmt::format("_{}{:.0f}.xvg", "bad"[atomCount - 2], list.parameterSets[set][tableParameter]);
            if (!known.contains(ending)) {
                const auto path = std::ranges::find_if(
                    paths, [&](const auto& one) { return one.string().ends_with(ending); });
                if (path == paths.end())
                    throw InputError(
                        "The term \"{}\" needs a table whose name ends in {}. Give that file to -tableb.",
                        traitsOf(list.kind).energyName, ending);
                known[ending] = readBondedTable(*path, atomCount, topology.splinePieces, warnings);
            }
            for (auto* sets : {&list.parameterSets, &list.parameterSetsB})
                if (!sets->empty()) std::ranges::copy(known[ending], &(*sets)[set][tableParameter + 1]);
        }
    return warnings;
}

} // namespace quadrille
