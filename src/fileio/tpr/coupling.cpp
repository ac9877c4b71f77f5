// The options of the barostat, of annealing, and of the groups that the integrator treats apart.
#include "fileio/tpr/parts.h"

#include <fmt/core.h>

namespace quadrille::tpr {
namespace {

Vec3 readDiagonal(Cursor& in)
{
    return {in.vector().x, in.vector().y, in.vector().z};
}

} // namespace

void readBarostat(Cursor& in, RunSettings& settings, Refusals& refusals)
{
    const std::string_view kind =
        in.choice({"no", "Berendsen", "Parrinello-Rahman", "Isotropic", "MTTK", "C-rescale"}, "pcoupl");
    const std::string_view type =
        in.choice({"Isotropic", "Semiisotropic", "Anisotropic", "Surface-Tension"}, "pcoupltype");
    BarostatSettings& barostat = settings.barostat;
    barostat.semiIsotropic = type == "Semiisotropic";
    barostat.interval = in.integer();
    barostat.couplingTime = in.real();
    barostat.pressure = readDiagonal(in);
    barostat.compressibility = readDiagonal(in);
    if (kind == "no" || settings.integrator == IntegratorKind::SteepestDescent) return;

    refusals.addIf(kind == "Isotropic" || kind == "MTTK", fmt::format("pcoupl = {}", kind));
    refusals.addIf(type != "Isotropic" && !barostat.semiIsotropic, fmt::format("pcoupltype = {}", type));
    barostat.kind = kind == "Berendsen"   ? BarostatKind::Berendsen
                    : kind == "C-rescale" ? BarostatKind::CellRescale
                                          : BarostatKind::ParrinelloRahman;
}

void readFreezeGroups(Cursor& in, size_t groupCount, const Grouping& grouping, Topology& topology)
{
    std::vector<int> axesOfGroup(groupCount);
    for (int& axes : axesOfGroup)
        for (int axis = 0; axis < 3; ++axis)
            axes |= (in.integer() != 0 ? 1 : 0) << axis;
    for (int atom = 0; atom < topology.atomCount(); ++atom) {
        const size_t group = grouping.groupOfAtom.empty() ? 0 : grouping.groupOfAtom[atom];
        if (group < groupCount) topology.atoms[atom].frozenAxes = axesOfGroup[group];
    }
}

void readAnnealing(Cursor& in, std::span<TemperatureGroup> groups)
{
    std::vector<std::string_view> modes(groups.size());
    for (std::string_view& mode : modes)
        mode = in.choice({"No", "Single", "Periodic"}, "annealing");
    const std::vector<int> pointCounts = in.integers(groups.size());
    for (size_t n = 0; n < groups.size(); ++n) {
        in.expect("rr", pointCounts[n]);
        std::vector<Annealing::Point> points(pointCounts[n]);
        for (Annealing::Point& point : points)
            point.time = in.real();
        for (Annealing::Point& point : points)
            point.temperature = in.real();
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
