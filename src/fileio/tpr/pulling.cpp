// The options of the pull code.
#include "core/errors.h"
#include "fileio/tpr/parts.h"

#include <boost/algorithm/string/predicate.hpp>

namespace quadrille::tpr {
namespace {

void listOfCoordinate(ParameterCursor& in, std::string_view name, const auto& value)
{
    in.startRow("pull-coords", fmt::format("   {:<30} = {}", name, value));
}

/// The enumerators of the type are in the order of the names.
template <typename Enum>
Enum readEnumerator(ParameterCursor& in, ParameterCursor::Names names, std::string_view option)
{
    const std::string_view name = in.Cursor::choice(names, option);
    listOfCoordinate(in, option, name);
    return static_cast<Enum>(std::ranges::find(names, name) - names.begin());
}

/// A heading, and then a row for each of the entries, which follow the name.
void listArray(ParameterCursor& in, std::string_view section, std::string_view indent, std::string_view name,
               size_t size, const std::vector<std::string>& entries)
{
    in.startRow(section, size == 0 ? fmt::format("{}{}: not available", indent, name)
                                   : fmt::format("{}{} ({}):", indent, name, size));
    for (const std::string& entry : entries)
        in.startRow(section, fmt::format("{}   {}{}", indent, name, entry));
}

std::vector<std::string> entriesOfReals(std::span<const double> values)
{
    std::vector<std::string> entries;
    for (const double value : values)
        entries.push_back(fmt::format("[{}]={:12.5e}", entries.size(), value));
    return entries;
}

/// If it `joinsRuns`, three or more that count upwards share an entry.
std::vector<std::string> entriesOfIntegers(std::span<const int> values, bool joinsRuns)
{
    std::vector<std::string> entries;
    for (size_t first = 0, last = 0; first < values.size(); first = ++last) {
        while (joinsRuns && last + 1 < values.size() && values[last + 1] == values[last] + 1)
            ++last;
        if (last < first + 2) last = first;
        entries.push_back(last == first ? fmt::format("[{}]={}", first, values[first])
                                        : fmt::format("[{},...,{}] = {{{},...,{}}}", first, last,
                                                      values[first], values[last]));
    }
    return entries;
}

PullGroup readPullGroup(ParameterCursor& in, int number, int atomCount)
{
    PullGroup group{.atoms = in.integers(in.count("i"))};
    for (const int atom : group.atoms)
        in.checkIndex(atom, atomCount, "an atom of a pull group");
    group.weights.resize(in.count("r"));
    std::ranges::generate(group.weights, [&] { return in.real(); });
    group.pbcAtom = in.integer();
    in.require(group.pbcAtom >= -1 && group.pbcAtom < atomCount,
               "the PBC atom of a pull group is out of range");
    in.require(group.atoms.empty() == (number == 0), "a pull group is empty, or group 0 is not");
    in.require(group.weights.empty() || group.weights.size() == group.atoms.size(),
               "a pull group does not have a weight for each atom");

    in.startRow("pull-groups", fmt::format("   pull-group {}:", number));
    listArray(in, "pull-groups", "     ", "atom", group.atoms.size(),
              entriesOfIntegers(group.atoms, /*joinsRuns=*/true));
    listArray(in, "pull-groups", "     ", "weight", group.weights.size(), entriesOfReals(group.weights));
    in.startRow("pull-groups", fmt::format("     {:<30} = {}", "pbcatom", group.pbcAtom));
    return group;
}

size_t groupCountOf(PullGeometry geometry)
{
    using enum PullGeometry;
    if (geometry == Transformation) return 0;
    return geometry == Dihedral ? 6 : geometry == Angle || geometry == DirectionRelative ? 4 : 2;
}

PullCoordinate readPullCoordinate(ParameterCursor& in, int number, size_t groupCount, Refusals& refusals)
{
    const auto listed = [&](std::string_view name) {
        const double value = in.real();
        listOfCoordinate(in, name, fmt::format("{:g}", value));
        return value;
    };
    const auto listedVector = [&](std::string_view name) {
        const Vec3 v = in.vector();
        listArray(in, "pull-coords", "   ", name, 3, entriesOfReals(std::array{v.x, v.y, v.z}));
        return v;
    };

    in.startRow("pull-coords", fmt::format("   pull-coord {}:", number));
    PullCoordinate coordinate;
    coordinate.type = readEnumerator<PullType>(
        in,
        {"umbrella", "constraint", "constant-force", "flat-bottom", "flat-bottom-high", "external-potential"},
        "type");
    if (coordinate.type == PullType::ExternalPotential) {
        const std::string provider = in.string();
        listOfCoordinate(in, "potential-provider", provider);
        refusals.addIf(!boost::iequals(provider, "awh"), "a pull-coord-potential-provider other than awh");
    }
    coordinate.geometry = readEnumerator<PullGeometry>(in,
                                                       {"distance", "direction", "cylinder",
                                                        "direction-periodic", "direction-relative", "angle",
                                                        "dihedral", "angle-axis", "transformation"},
                                                       "geometry");
    coordinate.groups = in.integers(in.count("i"));
    in.require(coordinate.groups.size() == groupCountOf(coordinate.geometry),
               "a pull coordinate has the wrong number of groups");
    for (size_t place = 0; place < coordinate.groups.size(); ++place)
        listOfCoordinate(in, fmt::format("group[{}]", place),
                         in.checkIndex(coordinate.groups[place], groupCount, "a pull group"));
    const std::vector<int> dimensions = in.integers(3);
    coordinate.axes =
        (dimensions[0] != 0 ? 1 : 0) | (dimensions[1] != 0 ? 2 : 0) | (dimensions[2] != 0 ? 4 : 0);
    listArray(in, "pull-coords", "   ", "dim", 3, entriesOfIntegers(dimensions, /*joinsRuns=*/false));
    if (in.version >= since::pullExpression) coordinate.expression = in.string();
    coordinate.origin = listedVector("origin");
    coordinate.direction = listedVector("vec");
    listOfCoordinate(in, "start", in.boolean()); // grompp has added the first value to `init`
    coordinate.start = listed("init") / coordinate.shownUnit();
    coordinate.rate = listed("rate") / coordinate.shownUnit();
    coordinate.forceConstant = {listed("k"), listed("kB")};
    return coordinate;
}

void checkPullCoordinate(const RunSettings& settings, int number)
{
    using enum PullGeometry;
    const PullCoordinate& coordinate = settings.pulling.value().coordinates[number];
    const auto require = [&](bool condition, std::string_view problem) {
        if (!condition) throw InputError("Pull coordinate {} {}.", number + 1, problem);
    };
    const auto isAnyOf = [&](std::initializer_list<PullGeometry> geometries) {
        return std::ranges::count(geometries, coordinate.geometry) > 0;
    };
    require(coordinate.type != PullType::Constraint || isAnyOf({Distance, Direction, DirectionPeriodic}),
            "is a constraint, which needs the geometry distance, direction or direction-periodic. Use an "
            "umbrella");
    require(!isAnyOf({Direction, Cylinder, DirectionPeriodic, AngleAxis}) ||
                std::abs(norm(coordinate.direction) - 1) < 1e-4,
            "has a pull-coord-vec that is no unit vector");
    require(coordinate.geometry != Cylinder || coordinate.groups[0] != 0,
            "is a cylinder, whose first group can't be 0");
    require(coordinate.geometry != Cylinder || settings.pulling->cylinderRadius > 0,
            "is a cylinder, which needs a positive pull-cylinder-r");

    const auto isBiased = [&](const AwhBiasSettings& bias) {
        return std::ranges::count(bias.dimensions, number, &AwhDimension::coordinate) > 0;
    };
    require(coordinate.type != PullType::ExternalPotential ||
                (settings.awh && std::ranges::any_of(settings.awh->biases, isBiased)),
            "has the type external-potential, but no AWH bias acts on it");
}

} // namespace

std::optional<PullSettings> readPulling(ParameterCursor& in, int atomCount, Refusals& refusals)
{
    if (!in.boolean("pull")) return {};
    const int groupCount = in.count("iii"), coordinateCount = in.count("iii");
    in.require(groupCount > 0 && coordinateCount > 0, "it pulls without groups or coordinates");
    in.note("pull-ngroups", std::to_string(groupCount));
    in.note("pull-ncoords", std::to_string(coordinateCount));
    PullSettings pulling;
    pulling.cylinderRadius = in.real("pull-cylinder-r");
    pulling.constraintTolerance = in.real("pull-constr-tol");
    pulling.printsCentres = in.boolean("pull-print-COM");
    pulling.printsReference = in.boolean("pull-print-ref-value");
    pulling.printsComponents = in.boolean("pull-print-components");
    pulling.positions.interval = in.integer("pull-nstxout");
    pulling.forces.interval = in.integer("pull-nstfout");
    pulling.followsCentres = in.boolean("pull-pbc-ref-prev-step-com");
    for (int number = 0; number < groupCount; ++number)
        pulling.groups.push_back(readPullGroup(in, number, atomCount));
    for (int number = 0; number < coordinateCount; ++number)
        pulling.coordinates.push_back(readPullCoordinate(in, number, groupCount, refusals));
    pulling.positions.isAveraged = in.boolean("pull-xout-average");
    pulling.forces.isAveraged = in.boolean("pull-fout-average");
    return pulling;
}

void checkPulling(const RunSettings& settings)
{
    if (!settings.pulling) return;
    if (std::min(settings.pulling->positions.interval, settings.pulling->forces.interval) < 0)
        throw InputError("No run is possible with a negative pull-nstxout or pull-nstfout.");
    for (int number = 0; number < std::ssize(settings.pulling->coordinates); ++number)
        checkPullCoordinate(settings, number);
}

} // namespace quadrille::tpr
