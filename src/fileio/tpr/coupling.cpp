// The options of the barostat, of driving, of annealing, and of the groups that the integrator treats apart.
#include "core/moving_box.h"
#include "fileio/tpr/parts.h"

#include <fmt/format.h>

namespace quadrille::tpr {

Box readMatrix(ParameterCursor& in, std::string_view name)
{
    const std::vector<Vec3> rows = in.rows(name, 3);
    return {{rows[0].x, 0, 0}, {rows[1].x, rows[1].y, 0}, rows[2]};
}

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
    const Box pressure = readMatrix(in, "ref-p"), compressibility = readMatrix(in, "compressibility");
    barostat.pressure = pressure.heights();
    barostat.compressibility = compressibility.heights();
    if (kind == "No") in.forget({"pcoupltype", "nstpcouple", "tau-p", "ref-p", "compressibility"});
    if (kind == "No" || settings.minimises()) return;

    refusals.addIf(kind == "Isotropic" || kind == "MTTK", fmt::format("pcoupl = {}", kind));
    refusals.addIf(kind == "C-rescale" && type == "Anisotropic",
                   "pcoupl = C-rescale with pcoupltype = Anisotropic");
    if (type == "Surface-Tension") barostat.type = CouplingType::SurfaceTension;
    if (type == "Anisotropic") {
        barostat.type = CouplingType::Anisotropic;
        barostat.shearPressure = leansOf(pressure);
        barostat.shearCompressibility = leansOf(compressibility);
    }
    barostat.kind = kind == "Berendsen"   ? BarostatKind::Berendsen
                    : kind == "C-rescale" ? BarostatKind::CellRescale
                                          : BarostatKind::ParrinelloRahman;
}

void readAccelerations(ParameterCursor& in, size_t groupCount, const Grouping& grouping,
                       RunSettings& settings, Topology& topology)
{
    std::vector<Vec3> ofGroups(groupCount + 1); // the last is for atoms that are in none
    in.startRow("acc", "   acc:\t");
    for (size_t n = 0; n < groupCount; ++n)
        ofGroups[n] = {in.realCell(), in.realCell(), in.realCell()};
    if (settings.minimises() || ofGroups == std::vector<Vec3>(groupCount + 1)) return;
    settings.driving.accelerations = std::move(ofGroups);
    for (size_t atom = 0; const int group : grouping.groupOfAtom)
        topology.atoms[atom++].accelerationGroup = std::min(group, static_cast<int>(groupCount));
}

void refuseUnfitDriving(int version, const RunSettings& settings, Refusals& refusals)
{
    const bool deforms = settings.driving.deforms(), hasCosine = settings.driving.cosineAcceleration != 0;
    const int count = int{deforms} + int{hasCosine} + int{!settings.driving.accelerations.empty()};
    const bool isStochastic = settings.integrator == IntegratorKind::Stochastic;
    refusals.addIf(count > 1, "more than one of acc-grps, cos-acceleration and deform");
    if (count > 0 && settings.integrator != IntegratorKind::LeapFrog && (hasCosine || !isStochastic))
        refusals.add("acc-grps or deform without integrator = md or sd, or cos-acceleration without md");
    if (!deforms) return;
    // Until then it scaled the positions, and the velocities had no flow.
    if (version < since::awhGrowthFactor)
        refusals.add("deform from before GROMACS 2024 (use a newer grompp, and see deform-init-flow)");
    refusals.addIf(settings.thermostat.groups.size() > 1, "deform with several tc-grps");
    refusals.addIf(settings.comMode != ComMode::Linear, "deform with another comm-mode than Linear or None");
    refusals.addIf(settings.nonbonded.mesh.hasDipoleTerms(), "deform with 3dc or epsilon-surface");
    if (settings.pulling && settings.pulling->has(PullType::Constraint))
        refusals.add("deform with a pull constraint");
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
