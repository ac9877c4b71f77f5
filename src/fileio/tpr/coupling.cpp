// The options of the barostat, of annealing, and of the groups that the integrator treats apart.
#include "fileio/tpr/parts.h"

#include <fmt/format.h>

namespace quadrille::tpr {
namespace {

Vec3 readDiagonal(ParameterCursor& in, std::string_view name)
{
    const std::vector<Vec3> rows = in.rows(name, 3);
    return {rows[0].x, rows[1].y, rows[2].z};
}

} // namespace

void readBarostat(ParameterCursor& in, RunSettings& settings, Refusals& refusals)
{
    const std::string_view kind =
        in.choice({"No", "Berendsen", "Parrinello-Rahman", "Isotropic", "MTTK", "C-rescale"}, "pcoupl");
    const std::string_view type =
        in.choice({"Isotropic", "Semiisotropic", "Anisotropic", "Surface-Tension"}, "pcoupltype");
    BarostatSettings& barostat = settings.barostat;
    if (type == "Semiisotropic") barostat.type = CouplingType::SemiIsotropic;
    barostat.interval = in.integer("nstpcouple");
    barostat.couplingTime = in.real("tau-p");
    barostat.pressure = readDiagonal(in, "ref-p");
    barostat.compressibility = readDiagonal(in, "compressibility");
    if (kind == "No") in.forget({"pcoupltype", "nstpcouple", "tau-p", "ref-p", "compressibility"});
    if (kind == "No" || settings.minimises()) return;

    refusals.addIf(kind == "Isotropic" || kind == "MTTK", fmt::format("pcoupl = {}", kind));
    refusals.addIf(type != "Isotropic" && !barostat.isSemiIsotropic(), fmt::format("pcoupltype = {}", type));
    barostat.kind = kind == "Berendsen"   ? BarostatKind::Berendsen
                    : kind == "C-rescale" ? BarostatKind::CellRescale
                                          : BarostatKind::ParrinelloRahman;
}

void readFreezeGroups(ParameterCursor& in, size_t groupCount, const Grouping& grouping, Topology& topology)
{
    std::vector<int> axesOfGroup(groupCount);
    in.startRow("nfreeze", "   nfreeze:");
    for (int& axes : axesOfGroup)
        for (int axis = 0; axis < 3; ++axis) {
            const bool isFrozen = in.integer() != 0;
            in.addCell(isFrozen ? "Y" : "N");
            axes |= (isFrozen ? 1 : 0) << axis;
        }
    for (int atom = 0; atom < topology.atomCount(); ++atom) {
        const size_t group = grouping.groupOfAtom.empty() ? 0 : grouping.groupOfAtom[atom];
        if (group < groupCount) topology.atoms[atom].frozenAxes = axesOfGroup[group];
    }
}

void readAnnealing(ParameterCursor& in, std::span<TemperatureGroup> groups)
{
    std::vector<std::string_view> modes(groups.size());
    in.startRow("annealing", "annealing:");
    for (std::string_view& mode : modes)
        in.addCell(mode = in.Cursor::choice({"No", "Single", "Periodic"}, "annealing"));
    const std::vector<int> pointCounts = in.integers(groups.size());
    in.startRow("annealing", "annealing-npoints:");
    for (const int count : pointCounts)
        in.addCell(std::to_string(count));
    for (size_t n = 0; n < groups.size(); ++n) {
        in.expect("rr", pointCounts[n]);
        std::vector<Annealing::Point> points(pointCounts[n]);
        const auto readRow = [&](std::string_view name, double Annealing::Point::*field) {
            if (!points.empty()) in.startRow("annealing", fmt::format("{} [{}]:\t", name, n));
            for (Annealing::Point& point : points)
                in.addCell(fmt::format("{:.1f}", point.*field = in.real()));
        };
        readRow("annealing-time", &Annealing::Point::time);
        readRow("annealing-temp", &Annealing::Point::temperature);
        if (modes[n] == "No") continue;
        in.require(!points.empty() && std::ranges::is_sorted(points, {}, &Annealing::Point::time),
                   "annealing-time is empty or out of order");
        groups[n].annealing = {std::move(points), modes[n] == "Periodic"};
    }
}

void assignComGroups(const Grouping& grouping, RunSettings& settings, Topology& topology)
{
    if (settings.comRemovalInterval == 0 || grouping.groupOfAtom.empty()) return;
    settings.comGroupCount = static_cast<int>(grouping.names.size());
    for (int atom = 0; atom < topology.atomCount(); ++atom)
        topology.atoms[atom].comGroup = grouping.groupOfAtom[atom];
}

} // namespace quadrille::tpr
