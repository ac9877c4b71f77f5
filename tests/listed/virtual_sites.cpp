#include "core/errors.h"
#include "forces/kinds.h"
#include "listed/fixtures.h"

namespace quadrille {
namespace {

using enum Interaction;

constexpr std::array allKinds{VirtualSite1,    VirtualSite2,    VirtualSite2fd,
                              VirtualSite3,    VirtualSite3fd,  VirtualSite3fad,
                              VirtualSite3out, VirtualSite4fdn, VirtualSite4fd};

struct Site {
    Interaction kind;
    std::vector<int> atoms; ///< the site first
    InteractionParameters p;
};

struct System {
    Frame frame;             ///< with forces on sites and atoms
    std::vector<Site> sites; ///< each after those that it is built on

    void addSite(Interaction kind, std::vector<int> atoms, Dice& dice)
    {
        const double a = dice.between(0.3, 0.7), b = dice.between(0.3, 0.7),
                     distance = dice.between(0.05, 0.1);
        InteractionParameters p{a, b, dice.between(-5, 5)};
        if (kind == VirtualSite2fd || kind == VirtualSite3fad) p = {-distance, b / 5};
        if (kind == VirtualSite3fd) p = {a, distance};
        if (kind == VirtualSite4fd) p = {a, b, distance};
        if (kind == VirtualSite4fdn) p = {a + 0.5, b + 0.5, distance};
        atoms.resize(atomsIn(kind) - 1);
        atoms.insert(atoms.begin(), static_cast<int>(frame.positions.size()));
        sites.push_back({kind, atoms, p});
        frame.positions.push_back(dice.vector(1));
        while (frame.forces.size() < frame.positions.size())
            frame.forces.push_back(dice.vector(100));
    }

    /// Lists the sites backwards, as their order must not matter.
    [[nodiscard]] Topology topology() const
    {
        Topology topology{.atoms = std::vector<Atom>(frame.positions.size())};
        for (auto site = sites.rbegin(); site != sites.rend(); ++site)
            addInteraction(topology, site->kind, site->atoms, site->p);
        return topology;
    }
};

/// Sites of each kind on every `stride`-th run of atoms of a polymer.
System sitesOnPolymer(std::span<const Interaction> kinds, int atomCount, int stride)
{
    Dice dice(stride);
    System system{{.box = skewedBox, .positions = dice.polymer(atomCount)}};
    for (int i = 0; i + 3 < atomCount; i += stride)
        for (const Interaction kind : kinds)
            system.addSite(kind, {i + 1, i, i + 2, i + 3}, dice);
    return system;
}

/// Three levels of sites, each kind on each level.
System nestedSites(int groupCount)
{
    Dice dice(2);
    System system{{.box = skewedBox, .positions = dice.polymer(groupCount + 3)}};
    for (int i = 0; i < groupCount; ++i) {
        const int first = static_cast<int>(system.frame.positions.size());
        system.addSite(allKinds[i % 8], {i + 1, i, i + 2, i + 3}, dice);
        system.addSite(allKinds[(i + 3) % 8], {first, i + 3, i, i + 2}, dice);
        system.addSite(allKinds[(i + 6) % 8], {i + 2, first + 1, i, i + 1}, dice);
    }
    return system;
}

/// The formulas of the GROMACS manual.
std::vector<Vec3> referencePositions(const std::vector<Site>& sites, const Frame& frame)
{
    std::vector<Vec3> x = frame.positions;
    for (const Site& site : sites) {
        const auto r = [&](int to) { return frame.box.minimumImage(x[site.atoms[to]] - x[site.atoms[1]]); };
        const auto unit = [](Vec3 v) { return 1 / norm(v) * v; };
        const double a = site.p[0], b = site.p[1], c = site.p[2];
        Vec3 offset;
        switch (site.kind) {
        case VirtualSite2: offset = a * r(2); break;
        case VirtualSite2fd: offset = a * unit(r(2)); break;
        case VirtualSite3: offset = a * r(2) + b * r(3); break;
        case VirtualSite3fd: offset = b * unit((1 - a) * r(2) + a * r(3)); break;
        case VirtualSite3fad: offset = a * unit(r(2)) + b * unit(cross(cross(r(2), r(3)), r(2))); break;
        case VirtualSite3out: offset = a * r(2) + b * r(3) + c * cross(r(2), r(3)); break;
        case VirtualSite4fd: offset = c * unit((1 - a - b) * r(2) + a * r(3) + b * r(4)); break;
        case VirtualSite4fdn: offset = c * unit(cross(a * r(3) - r(2), b * r(4) - r(2))); break;
        default: break;
        }
        x[site.atoms[0]] = x[site.atoms[1]] + offset;
    }
    return x;
}

struct Result {
    std::vector<Vec3> positions, forces;
    Tensor virial;
    bool operator==(const Result&) const = default;
};

Result constructAndSpread(Device& device, const System& system)
{
    test::SomeForces sites(device, {system.topology(), {}, system.frame}, {&virtualSites});
    Particles& particles = sites.particles;
    sites.set.place(particles);
    // The second round shows that nothing is left over from the first.
    for (int round = 0; round < 2; ++round) {
        particles.forces.write(toFloat4s(system.frame.forces));
        sites.set.spread(particles, true);
    }
    return {toVec3s(particles.positions.read()), toVec3s(particles.forces.read()), sites.energy().virial};
}

void expectReferenceValues(Device& device, const System& system, double relativeTolerance)
{
    const Result result = constructAndSpread(device, system);
    const Frame placed{.box = skewedBox, .positions = referencePositions(system.sites, system.frame)};
    expectNear(result.positions, placed.positions, 0.1 * relativeTolerance);

    // The potential whose gradient is the constant force on each particle
    const auto energyAsPlaced = [&](const Frame& frame) {
        double energy = 0;
        for (size_t n = 0; n < frame.positions.size(); ++n)
            energy -= dot(system.frame.forces[n], frame.positions[n] - placed.positions[n]);
        return energy;
    };
    const auto energy = [&](const Frame& frame) {
        return energyAsPlaced({.positions = referencePositions(system.sites, frame)});
    };
    const std::vector<Vec3> forces = forcesFrom(energy, placed);
    const double tolerance = relativeTolerance * rootMeanSquare(forces);
    expectNear(result.forces, forces, tolerance);
    for (const Site& site : system.sites)
        EXPECT_EQ(result.forces[site.atoms[0]], Vec3{});
    expectNear(result.virial.rows, (virialFrom(energy, placed) - virialFrom(energyAsPlaced, placed)).rows,
               0.15 * tolerance * std::sqrt(forces.size()));
}

// A site that others are built on is rounded to 2.4e-7 nm, and may lie 0.02 nm from an atom.
constexpr double onAtoms = 1e-5, onSites = 1e-4;

using Sites = OnEveryBackend;
ON_EVERY_BACKEND(Sites);

TEST_P(Sites, AMeanMayBeWideAndBuiltOnOrUnderOtherSites)
{
    // Atom 1 is further from atom 0 than half the box's height. Site 3 is on atoms, 4 on 3, and 5 on 4.
    const Vec3 up{0, 0, 1.125}, aside{0.25, 0, 0};
    const Frame frame{.box = skewedBox, .positions = {{}, up + skewedBox.b, aside - skewedBox.c, {}, {}, {}}};
    Topology topology{.atoms = std::vector<Atom>(6)};
    addInteraction(topology, VirtualSiteN, {5, 4}, {0.5, 2});
    addInteraction(topology, VirtualSiteN, {5, 0}, {0.5, 2});
    addInteraction(topology, VirtualSite2, {4, 3, 2}, {0.5});
    for (const int atom : {0, 1, 2})
        addInteraction(topology, VirtualSiteN, {3, atom}, {atom == 0 ? 0.5 : 0.25, 3});

    test::SomeForces sites(device(), {topology, {}, frame}, {&virtualSites});
    Particles& particles = sites.particles;
    sites.set.place(particles);
    EXPECT_LT(norm(toVec3(particles.positions.read()[5]) - (1.0 / 16 * up + 5.0 / 16 * aside)), 1e-6);
    particles.forces.write(toFloat4s(std::vector<Vec3>{{}, {}, {}, {}, {}, {16, 0, 0}}));
    sites.set.spread(particles, false);
    EXPECT_EQ(toVec3s(particles.forces.read()),
              (std::vector<Vec3>{{10, 0, 0}, {1, 0, 0}, {5, 0, 0}, {}, {}, {}}));
}

TEST_P(Sites, EachKindMatchesItsFormula)
{
    for (const Interaction kind : allKinds) {
        SCOPED_TRACE(static_cast<int>(kind));
        expectReferenceValues(device(), sitesOnPolymer(std::array{kind}, 40, 1), onAtoms);
        expectReferenceValues(device(), sitesOnPolymer(std::array{kind}, 140, 4), onAtoms);
    }
}

TEST_P(Sites, KindsThatShareAtomsAddUp)
{
    expectReferenceValues(device(), sitesOnPolymer(allKinds, 15, 1), onAtoms);
}

TEST_P(Sites, MayBeBuiltOnOtherSites)
{
    expectReferenceValues(device(), nestedSites(24), onSites);
}

TEST_P(Sites, SpreadingConservesForceAndTorque)
{
    System system = nestedSites(16);
    std::vector<Vec3>& x = system.frame.positions;
    for (size_t n = 1; n < x.size(); ++n)
        x[n] = x[n - 1] + skewedBox.minimumImage(x[n] - x[n - 1]);
    const Result result = constructAndSpread(device(), system);
    Vec3 force, torque;
    for (size_t n = 0; n < x.size(); ++n) {
        const Vec3 change = result.forces[n] - system.frame.forces[n];
        force += change;
        torque += cross(result.positions[n] - x[0], change);
    }
    const double tolerance = onAtoms * rootMeanSquare(system.frame.forces);
    EXPECT_LT(norm(force), tolerance);
    EXPECT_LT(norm(torque), tolerance);
}

TEST_P(Sites, TakeFewLaunches)
{
    const auto exact = openTestDevice(GetParam(), 0, 0, /*reproducible=*/true);
    for (Device* own : {&device(), exact.get()}) {
        const auto launchesFor = [&](const System& system) {
            own->kernelTimes().reset();
            test::SomeForces sites(*own, {system.topology(), {}, system.frame}, {&virtualSites});
            sites.set.compute(sites.particles, {});
            return launchCount(*own);
        };
        EXPECT_EQ(launchesFor(sitesOnPolymer({}, 20, 1)), 0);
        EXPECT_EQ(launchesFor(sitesOnPolymer(std::array{VirtualSite3}, 20, 4)), 2);
        EXPECT_EQ(launchesFor(sitesOnPolymer(allKinds, 20, 1)), 3);
    }
}

TEST_P(Sites, HaveTheBitsOfTheCpuIfReproducible)
{
    const System nested = nestedSites(24);
    Topology topology = nested.topology();
    Frame frame = nested.frame;
    for (const int atom : {2, 9, 30})
        addInteraction(topology, VirtualSiteN, {topology.atomCount(), atom}, {atom / 41.0, 3});
    topology.atoms.emplace_back();
    frame.positions.emplace_back();
    frame.forces.push_back({0.1, -20, 300});
    test::expectBitsOfCpu(GetParam(), {topology, {}, frame}, virtualSites);
}

// Ranks always go through slots, and a lone one only if sites share atoms.
TEST_P(Sites, RoundAlikeWithAndWithoutSlotsIfReproducible)
{
    const auto exact = openTestDevice(GetParam(), 0, 0, /*reproducible=*/true);
    System system = sitesOnPolymer(std::array{VirtualSite4fdn}, 200, 4);
    for (Vec3& force : system.frame.forces)
        force = 1e-3 * force;
    const std::vector<Vec3> direct = constructAndSpread(*exact, system).forces;
    Dice dice(3);
    system.addSite(VirtualSite2, {0, 1}, dice);
    system.frame.forces.back() = {};
    std::vector<Vec3> throughSlots = constructAndSpread(*exact, system).forces;
    throughSlots.pop_back();
    EXPECT_EQ(direct, throughSlots);
}

TEST(SitesOnThreads, GiveTheSameBits)
{
    const System system = nestedSites(2000);
    EXPECT_EQ(constructAndSpread(*makeHostDevice(1), system), constructAndSpread(*makeHostDevice(3), system));
}

TEST(SiteDefinitions, AreRefusedIfCircularOrRepeated)
{
    const auto errorFrom = [](const std::vector<int>& first, const std::vector<int>& second) -> std::string {
        Topology topology{.atoms = std::vector<Atom>(4)};
        addInteraction(topology, VirtualSite2, first, {0.5});
        addInteraction(topology, VirtualSite2fd, second, {0.1});
        const auto host = makeHostDevice(1);
        try {
            const test::SomeForces sites(*host, {topology, {}, {.box = skewedBox}}, {&virtualSites});
        } catch (const InputError& error) {
            return error.what();
        }
        return "no error";
    };
    EXPECT_PRED_FORMAT2(testing::IsSubstring, "atom 3 can't be constructed", errorFrom({2, 0, 3}, {3, 1, 2}));
    EXPECT_PRED_FORMAT2(testing::IsSubstring, "atom 3 twice", errorFrom({2, 0, 1}, {2, 1, 0}));
}

} // namespace
} // namespace quadrille
