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

/// In the order of PullType and PullGeometry.
constexpr std::array typeNames{"umbrella",    "constraint",       "constant-force",
                               "flat-bottom", "flat-bottom-high", "external-potential"};
constexpr std::array geometryNames{"distance",           "direction",          "cylinder",
                                   "direction-periodic", "direction-relative", "angle",
                                   "dihedral",           "angle-axis",         "transformation"};

/// A coordinate as a file has it, with angles in degrees.
struct StoredCoordinate : PullCoordinate {
    std::string provider;
    std::vector<int> dimensions;
    bool addedStart = false; ///< grompp has added the first value to `start`
};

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

PullGroup readPullGroup(Cursor& in, int atomCount)
{
    PullGroup group{.atoms = in.integers(in.count("i"))};
    for (const int atom : group.atoms)
        in.checkIndex(atom, atomCount, "an atom of a pull group");
    group.weights.resize(in.count("r"));
    std::ranges::generate(group.weights, [&] { return in.real(); });
    group.pbcAtom = in.integer();
    in.require(group.pbcAtom >= -1 && group.pbcAtom < atomCount,
               "the PBC atom of a pull group is out of range");
    in.require(group.weights.empty() || group.weights.size() == group.atoms.size(),
               "a pull group does not have a weight for each atom");
    return group;
}

void listPullGroup(ParameterCursor& in, const PullGroup& group, int number)
{
    in.require(group.atoms.empty() == (number == 0), "a pull group is empty, or group 0 is not");
    in.startRow("pull-groups", fmt::format("   pull-group {}:", number));
    listArray(in, "pull-groups", "     ", "atom", group.atoms.size(),
              entriesOfIntegers(group.atoms, /*joinsRuns=*/true));
    listArray(in, "pull-groups", "     ", "weight", group.weights.size(), entriesOfReals(group.weights));
    in.startRow("pull-groups", fmt::format("     {:<30} = {}", "pbcatom", group.pbcAtom));
}

size_t groupCountOf(PullGeometry geometry)
{
    using enum PullGeometry;
    if (geometry == Transformation) return 0;
    return geometry == Dihedral ? 6 : geometry == Angle || geometry == DirectionRelative ? 4 : 2;
}

/// The oldest files have the type, the geometry and the dimensions once for all, which `stored` then holds.
StoredCoordinate readPullCoordinate(Cursor& in, StoredCoordinate stored)
{
    const bool countsGroups = in.version >= since::pullGroupCounts;
    if (!countsGroups) stored.groups = in.integers(2);
    if (in.version >= since::pullTypes) {
        stored.type = static_cast<PullType>(in.index(typeNames.size(), "a pull-coord-type"));
        if (stored.type == PullType::ExternalPotential) stored.provider = in.string();
        stored.geometry = static_cast<PullGeometry>(in.index(geometryNames.size(), "a pull-coord-geometry"));
        const int furtherGroups = stored.geometry == PullGeometry::DirectionRelative ? 2 : 0;
        for (int left = countsGroups ? in.count("i") : furtherGroups; left > 0; --left)
            stored.groups.push_back(in.integer());
        stored.dimensions = in.integers(3);
    }
    if (in.version >= since::pullExpression) stored.expression = in.string();
    stored.origin = in.vector();
    stored.direction = in.vector();
    stored.addedStart = in.version >= since::pullTypes && in.boolean();
    stored.start = in.real();
    stored.rate = in.real();
    stored.forceConstant = {in.real(), in.real()};
    return stored;
}

/// In GROMACS 4.6, each group but the first was a coordinate, and was pulled from the first. That one could
/// be empty, as group 0 now always is.
std::vector<StoredCoordinate> readPulledGroups(Cursor& in, int count, StoredCoordinate stored, int atomCount,
                                               PullSettings& pulling)
{
    std::vector<StoredCoordinate> coordinates;
    for (int n = 0; n <= count; ++n) {
        pulling.groups.push_back(readPullGroup(in, atomCount));
        if (n == 0 && !pulling.groups[0].atoms.empty())
            pulling.groups.insert(pulling.groups.begin(), PullGroup{});
        const int number = static_cast<int>(pulling.groups.size()) - 1;
        stored.groups = {number - n, number};
        stored.direction = in.vector();
        stored.start = in.vector().x;
        stored.rate = in.real();
        stored.forceConstant = {in.real(), in.real()};
        if (n > 0) coordinates.push_back(stored);
    }
    pulling.printsCentres = stored.groups[0] != 0;
    return coordinates;
}

/// Reads what all coordinates of an old file have in common.
StoredCoordinate readCommonOptions(Cursor& in, PullType type, Refusals& refusals)
{
    StoredCoordinate common;
    common.type = type;
    const bool hasPosition = in.version < since::pullCoordinates; // which came before direction-periodic
    const int geometry = in.index(hasPosition ? 5 : 4, "pull-geometry");
    refusals.addIf(hasPosition && geometry == 3,
                   "pull-geometry = position (use a coordinate for each direction)");
    common.geometry = static_cast<PullGeometry>(std::min(geometry, 3));
    common.dimensions = in.integers(3);
    in.skip("r"); // the cylinder's inner radius
    return common;
}

PullCoordinate listPullCoordinate(ParameterCursor& in, StoredCoordinate stored, size_t number,
                                  size_t groupCount)
{
    in.require(stored.groups.size() == groupCountOf(stored.geometry),
               "a pull coordinate has the wrong number of groups");
    in.startRow("pull-coords", fmt::format("   pull-coord {}:", number));
    listOfCoordinate(in, "type", typeNames[static_cast<size_t>(stored.type)]);
    if (stored.type == PullType::ExternalPotential)
        listOfCoordinate(in, "potential-provider", stored.provider);
    listOfCoordinate(in, "geometry", geometryNames[static_cast<size_t>(stored.geometry)]);
    for (size_t place = 0; place < stored.groups.size(); ++place)
        listOfCoordinate(in, fmt::format("group[{}]", place),
                         in.checkIndex(stored.groups[place], groupCount, "a pull group"));
    const std::vector<int>& dimensions = stored.dimensions;
    listArray(in, "pull-coords", "   ", "dim", 3, entriesOfIntegers(dimensions, /*joinsRuns=*/false));
    for (const auto& [name, v] : {std::pair{"origin", stored.origin}, {"vec", stored.direction}})
        listArray(in, "pull-coords", "   ", name, 3, entriesOfReals(std::array{v.x, v.y, v.z}));
    listOfCoordinate(in, "start", stored.addedStart);
    for (const auto& [name, value] : {std::pair{"init", stored.start},
                                      {"rate", stored.rate},
                                      {"k", stored.forceConstant[0]},
                                      {"kB", stored.forceConstant[1]}})
        listOfCoordinate(in, name, fmt::format("{:g}", value));

    PullCoordinate& coordinate = stored;
    coordinate.axes =
        (dimensions[0] != 0 ? 1 : 0) | (dimensions[1] != 0 ? 2 : 0) | (dimensions[2] != 0 ? 4 : 0);
    coordinate.start /= coordinate.shownUnit();
    coordinate.rate /= coordinate.shownUnit();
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
    const bool hasTypes = in.version >= since::pullTypes,
               hasCoordinates = in.version >= since::pullCoordinates;
    const int mode =
        hasTypes ? int{in.boolean()} : in.index(4, "pull"); // an old file has the type here, counted from 1
    in.note("pull", mode > 0);
    if (mode == 0) return {};
    const int groupCount = hasCoordinates ? in.count("iii") : 1, coordinateCount = in.count("iii");
    in.require(groupCount > 0 && coordinateCount > 0, "it pulls without groups or coordinates");
    const StoredCoordinate common =
        hasTypes ? StoredCoordinate{} : readCommonOptions(in, static_cast<PullType>(mode - 1), refusals);
    PullSettings pulling;
    pulling.cylinderRadius = in.real("pull-cylinder-r");
    pulling.constraintTolerance = in.real("pull-constr-tol");
    pulling.printsCentres = hasCoordinates && in.boolean();
    if (hasTypes && in.version < since::onePullCentreFlag) in.skip("i"); // that for the second group
    pulling.printsReference = in.booleanSince(since::pullTypes, "pull-print-ref-value");
    pulling.printsComponents = in.note("pull-print-components", !hasTypes || in.boolean());
    pulling.positions.interval = in.integer("pull-nstxout");
    pulling.forces.interval = in.integer("pull-nstfout");
    pulling.followsCentres = in.booleanSince(since::pullAnchors, "pull-pbc-ref-prev-step-com");

    std::vector<StoredCoordinate> stored;
    if (hasCoordinates) {
        for (int left = groupCount; left > 0; --left)
            pulling.groups.push_back(readPullGroup(in, atomCount));
        for (int left = coordinateCount; left > 0; --left)
            stored.push_back(readPullCoordinate(in, common));
    } else {
        stored = readPulledGroups(in, coordinateCount, common, atomCount, pulling);
    }
    in.note("pull-print-COM", pulling.printsCentres);
    in.note("pull-ngroups", pulling.groups.size());
    in.note("pull-ncoords", coordinateCount);
    for (int number = 0; const PullGroup& group : pulling.groups)
        listPullGroup(in, group, number++);
    for (const StoredCoordinate& each : stored) {
        refusals.addIf(each.type == PullType::ExternalPotential && !boost::iequals(each.provider, "awh"),
                       "a pull-coord-potential-provider other than awh");
        pulling.coordinates.push_back(
            listPullCoordinate(in, each, pulling.coordinates.size(), pulling.groups.size()));
    }
    pulling.positions.isAveraged = in.booleanSince(since::pullAverages, "pull-xout-average");
    pulling.forces.isAveraged = in.booleanSince(since::pullAverages, "pull-fout-average");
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
