#include "core/loose_exclusions.h"

#include <limits>

namespace quadrille {
namespace {

constexpr double unbounded = std::numeric_limits<double>::infinity();

struct Tether {
    int atom;
    double reach; ///< nm, the most that it is ever stretched to
};

/// A bond is allowed the stretch that costs this much, in kJ/mol: 40 kT at room temperature.
double stretchOf(double springConstant)
{
    constexpr double greatestEnergy = 100;
    return springConstant > 0 ? std::sqrt(2 * greatestEnergy / springConstant) : unbounded;
}

std::vector<std::vector<Tether>> tethersOf(const Topology& topology, const Frame& start)
{
    std::vector<std::vector<Tether>> tethers(topology.atoms.size());
    for (const InteractionList& list : topology.interactions)
        for (int n = 0; n < list.size(); ++n) {
            const std::span<const int> atoms = list.atomsOf(n);
            const auto tie = [&](int other, double length, double slack) {
                const Vec3 d = start.positions[atoms[0]] - start.positions[other];
                const double reach = std::max(length, norm(start.box.minimumImage(d))) + slack;
                tethers[atoms[0]].push_back({other, reach});
                tethers[other].push_back({atoms[0], reach});
            };
            if (const auto springOf = traitsOf(list.kind).spring) {
                const Spring a = springOf(list.parametersOf(n)), b = springOf(list.parametersInB(n));
                for (const int other : atoms.subspan(1))
                    tie(other, std::max(a.restLength, b.restLength),
                        stretchOf(std::min(a.stiffness, b.stiffness)));
            }
            // A site moves about its atoms no more than they do about each other, if it is among them.
            constexpr double siteSlack = 0.05;
            if (isVirtualSite(list.kind) && list.kind != Interaction::VirtualSiteN)
                tie(atoms[1], 0, siteSlack);
        }
    return tethers;
}

} // namespace

void listLooseExclusions(RunInput& input)
{
    const NonbondedSettings& settings = input.settings.nonbonded;
    if (!settings.hasMesh()) return;
    Topology& topology = input.topology;
    const double cutoff = settings.hasDispersionMesh() ? std::min(settings.vdwCutoff, settings.coulombCutoff)
                                                       : settings.coulombCutoff;
    const std::vector<std::vector<Tether>> tethers = tethersOf(topology, input.start);

    InteractionList loose{.kind = Interaction::LooseExclusion, .parameterSets = {{}}};
    std::vector<double> reach(topology.atoms.size(), unbounded);
    std::vector<int> visited;
    for (int atom = 0; atom < topology.atomCount(); ++atom) {
        // Breadth first, and only as far as there are partners to find.
        const std::span<const int> partners = topology.exclusions.of(atom);
        auto missing = std::ranges::count_if(partners, [&](int partner) { return partner > atom; });
        reach[atom] = 0;
        visited = {atom};
        for (size_t next = 0; next < visited.size() && missing > 0; ++next)
            for (const Tether& tether : tethers[visited[next]]) {
                const double length = reach[visited[next]] + tether.reach;
                if (length >= cutoff || reach[tether.atom] != unbounded) continue;
                reach[tether.atom] = length;
                visited.push_back(tether.atom);
                if (tether.atom > atom) missing -= std::ranges::count(partners, tether.atom);
            }
        for (const int partner : partners) {
            const bool meetOnMesh = settings.hasDispersionMesh() ||
                                    topology.atoms[atom].charge * topology.atoms[partner].charge != 0;
            if (partner < atom || reach[partner] != unbounded || !meetOnMesh) continue;
            loose.atoms.insert(loose.atoms.end(), {atom, partner});
            loose.parameterSet.push_back(0);
        }
        for (const int other : visited)
            reach[other] = unbounded;
    }
    if (loose.size() > 0) topology.interactions.push_back(std::move(loose));
}

} // namespace quadrille
