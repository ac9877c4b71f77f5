#include "core/units.h"
#include "systems/liquid.h"
#include "systems/systems.h"

#include <numbers>
#include <random>

namespace quadrille {
namespace {

constexpr int sitesAlongEdge = 7, sitesOfChain = 4;
constexpr double siteSpacing = 0.32; // nm

/// A chain's carbons are followed by a hydrogen on the first, and a virtual site near the last.
constexpr int carbonCount = 8, chainHydrogen = carbonCount, chainSite = carbonCount + 1;

/// The standard fixes the numbers of this engine, but not those of its distributions.
class PortableRandom {
public:
    /// Each component is from -1 to 1.
    Vec3 inCube() { return {next(), next(), next()}; }

private:
    double next() { return 0x1p-31 * static_cast<double>(engine_()) - 1; }

    std::mt19937 engine_{4};
};

Vec3 directionOf(Vec3 a)
{
    return 1 / norm(a) * a;
}

void placeWater(Vec3 oxygen, const InteractionParameters& lengths, PortableRandom& random, Frame& frame)
{
    const Vec3 bisector = directionOf(random.inCube()), side = directionOf(cross(bisector, random.inCube()));
    const double across = lengths[1] / 2, along = std::sqrt(lengths[0] * lengths[0] - across * across);
    const Vec3 middle = oxygen + along * bisector;
    frame.positions.insert(frame.positions.end(), {oxygen, middle + across * side, middle - across * side});
}

/// The carbons zigzag along x.
void placeChain(Vec3 start, PortableRandom& random, Frame& frame)
{
    constexpr double rise = 0.125, zigzag = 0.044, noise = 0.004; // nm
    for (int n = 0; n < carbonCount; ++n)
        frame.positions.push_back(start + Vec3{rise * (n + 0.5), n % 2 == 0 ? zigzag : -zigzag, 0} +
                                  noise * random.inCube());
    const Vec3 first = frame.positions.end()[-carbonCount], last = frame.positions.back();
    frame.positions.insert(frame.positions.end(), {first + Vec3{-0.08, -0.06, 0}, last});
}

/// Invented molecules, which have terms for each of the main kernels.
void addChains(Topology& topology, int chainCount)
{
    using enum Interaction;
    constexpr double pi = std::numbers::pi;
    InteractionList bonds{.kind = Bond, .parameterSets = {{0.153, 200000}}};
    InteractionList angles{.kind = Angle, .parameterSets = {{0.61 * pi, 400}}};
    InteractionList propers{.kind = ProperDihedral, .parameterSets = {{0, 5, 3}}};
    InteractionList torsions{.kind = RyckaertBellemans, .parameterSets = {{9, 12, -13, -3, 26, -31}}};
    InteractionList pairs{.kind = Pair14, .parameterSets = {{2e-3, 2e-6}}};
    InteractionList constraints{.kind = Constraint, .parameterSets = {{0.153}, {0.1}}};
    InteractionList sites{.kind = VirtualSite3out, .parameterSets = {{0.25, 0.125, 1.5}}};
    constexpr std::array charges{-0.25, 0.125, 0.0, -0.25, 0.25, 0.0, 0.125, 0.125};

    const auto name = static_cast<int>(topology.names.size());
    topology.names.insert(topology.names.end(), {"C", "H", "V", "CHN"});
    for (int chain = 0; chain < chainCount; ++chain) {
        const int first = topology.atomCount(), last = first + carbonCount - 1;
        for (const double charge : charges)
            topology.atoms.push_back({14.027, charge, 2});
        topology.atoms.insert(topology.atoms.end(), {{1.008, 0.125, 1}, {0, -0.25, 1}});
        for (int c = first; c < last; ++c) {
            addInteraction(c - first >= 3 && c + 1 < last ? constraints : bonds, {c, c + 1});
            if (c + 2 <= last) addInteraction(angles, {c, c + 1, c + 2});
            if (c + 3 > last) continue;
            addInteraction((c - first) % 2 == 0 ? propers : torsions, {c, c + 1, c + 2, c + 3});
            addInteraction(pairs, {c, c + 3});
        }
        addInteraction(constraints, {first, first + chainHydrogen});
        constraints.parameterSet.back() = 1;
        addInteraction(angles, {first + chainHydrogen, first, first + 1});
        addInteraction(sites, {first + chainSite, last, last - 1, last - 2});

        const auto carbonOf = [](int n) { return n == chainHydrogen ? 0 : std::min(n, carbonCount - 1); };
        Exclusions& exclusions = topology.exclusions;
        const int residue = topology.labels.back().residueNumber + 1;
        for (int n = 0; n <= chainSite; ++n) {
            topology.labels.push_back({name + std::max(n + 1 - carbonCount, 0), name + 3, residue});
            for (int other = 0; other <= chainSite; ++other)
                if (other != n && std::abs(carbonOf(other) - carbonOf(n)) <= 3)
                    exclusions.partners.push_back(first + other);
            exclusions.starts.push_back(static_cast<int>(exclusions.partners.size()));
        }
    }
    topology.interactions.insert(topology.interactions.begin(),
                                 {bonds, angles, propers, torsions, pairs, constraints});
    topology.interactions.push_back(sites);
    topology.hasBondConstraints = true;
    topology.coulomb14Scale = 0.5;

    // The carbons' pair with the oxygens follows no rule, as is usual in CHARMM.
    LennardJonesTable& table = topology.lennardJones = combineLjTypes({waterOxygen, {}, {0.35, 0.4}});
    table.pairs[2] = table.pairs[6] = {2.5e-3, 2.75e-6};
}

void setUpSolution(RunInput& input)
{
    const Topology& topology = input.topology;
    setUpLiquid(input, 0.8, 0.002, 300,
                3 * topology.countOf(Interaction::Settle) + topology.countOf(Interaction::Constraint));
    RunSettings& settings = input.settings;
    settings.nonbonded.coulomb = CoulombForm::ShiftedEwald;
    settings.nonbonded.mesh.size = {24, 24, 24};
    settings.dispersionCorrection = DispersionCorrection::EnergyAndPressure;
    settings.energyInterval = settings.comRemovalInterval = settings.thermostat.interval = 10;
    settings.thermostat.groups.front().couplingTime = 0.1;
    settings.barostat = {.kind = BarostatKind::CellRescale,
                         .interval = 10,
                         .pressure = {1, 1, 1},
                         .compressibility = {4.5e-5, 4.5e-5, 4.5e-5},
                         .shape = input.start.box};
}

} // namespace

RunInput makeSolution()
{
    // Both lie on a cubic lattice, by whole steps of which the box leans.
    std::vector<Vec3> waters, chains;
    for (int z = 0; z < sitesAlongEdge; ++z)
        for (int y = 0; y < sitesAlongEdge; ++y)
            for (int x = 0; x < sitesAlongEdge; ++x) {
                const Vec3 site{siteSpacing * x, siteSpacing * y, siteSpacing * z};
                if (y != 3 * z % sitesAlongEdge || x >= sitesOfChain)
                    waters.push_back(site);
                else if (x == 0)
                    chains.push_back(site);
            }

    RunInput input{.topology = waterTopology(static_cast<int>(waters.size()))};
    Frame& start = input.start;
    constexpr double edge = sitesAlongEdge * siteSpacing;
    start.box = {{edge, 0, 0}, {2 * siteSpacing, edge, 0}, {-siteSpacing, 2 * siteSpacing, edge}};
    PortableRandom random;
    for (const Vec3 site : waters)
        placeWater(site, input.topology.interactions.front().parametersOf(0), random, start);
    for (const Vec3 site : chains)
        placeChain(site, random, start);
    addChains(input.topology, static_cast<int>(chains.size()));
    input.topology.title = "chains in water";

    // A uniform distribution from -1 to 1 has a variance of a third.
    constexpr double temperature = 200; // K
    for (const Atom& atom : input.topology.atoms)
        start.velocities.push_back(std::sqrt(3 * boltzmann * temperature * atom.inverseMass()) *
                                   random.inCube());
    setUpSolution(input);
    return input;
}

} // namespace quadrille
