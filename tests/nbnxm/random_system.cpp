#include "nbnxm/random_system.h"

#include <numeric>

namespace quadrille::test {
namespace {

/// Near random sites of a lattice, in the lattice's order.
std::vector<Vec3> jitteredLattice(int count, Vec3 size, Random& random)
{
    std::array sites{1, 1, 1};
    const auto spacing = [&](int axis) { return size[axis] / sites[axis]; };
    while (sites[0] * sites[1] * sites[2] < count)
        ++sites[std::max({0, 1, 2}, [&](int a, int b) { return spacing(a) < spacing(b); })];

    std::vector<Vec3> positions;
    for (int left = sites[0] * sites[1] * sites[2]; left > 0; --left) {
        if (random.below(left) >= count - std::ssize(positions)) continue;
        const std::array site{left % sites[0], left / sites[0] % sites[1],
                              left / sites[0] / sites[1] % sites[2]};
        Vec3& position = positions.emplace_back();
        for (int axis = 0; axis < 3; ++axis)
            position[axis] = (site[axis] + random.between(-0.2, 0.2)) * spacing(axis);
    }
    return positions;
}

/// Type 0 has no LJ, and type 1 none with itself if the rule is a table.
LennardJonesTable randomTable(int rule, Random& random)
{
    constexpr int typeCount = 5;
    std::array<double, typeCount> sigma{}, epsilon{};
    for (int type = 1; type < typeCount; ++type) {
        sigma[type] = random.between(0.2, 0.3);
        epsilon[type] = random.between(0.2, 1.2);
    }
    LennardJonesTable table{typeCount, std::vector<LennardJones>(size_t{typeCount} * typeCount)};
    for (int a = 0; a < typeCount; ++a)
        for (int b = 0; b <= a; ++b) {
            const double size =
                rule == ljGeometric ? std::sqrt(sigma[a] * sigma[b]) : (sigma[a] + sigma[b]) / 2;
            double depth = std::sqrt(epsilon[a] * epsilon[b]);
            if (rule == ljTabulated) depth *= a == 1 ? 0 : random.between(0.5, 1.5);
            table.pairs[a * typeCount + b] = {4 * depth * std::pow(size, 6), 4 * depth * std::pow(size, 12)};
            table.pairs[b * typeCount + a] = table(a, b);
        }
    return table;
}

} // namespace

RunInput uniformSystem(const Recipe& recipe, LennardJones lj, double charge)
{
    Random random(recipe.seed);
    const Box& box = recipe.box;
    RunInput system;
    system.settings.nonbonded = recipe.settings;
    system.start.box = box;
    system.start.positions = jitteredLattice(
        recipe.atomCount, recipe.filled == Vec3{} ? Vec3{box.a.x, box.b.y, box.c.z} : recipe.filled, random);
    system.start.velocities.resize(recipe.atomCount);
    system.topology.lennardJones = {1, {lj}};
    for (int atom = 0; atom < recipe.atomCount; ++atom)
        system.topology.atoms.push_back({.mass = 40, .charge = atom % 2 == 0 ? charge : -charge});
    system.topology.exclusions = Exclusions::fromPairs(recipe.atomCount, {});
    return system;
}

RunInput randomSystem(const Recipe& recipe)
{
    RunInput system = uniformSystem(recipe, {}, 0);
    Random random(~recipe.seed);
    const int count = recipe.atomCount;
    system.topology.lennardJones = randomTable(recipe.ljRule, random);
    for (Atom& atom : system.topology.atoms) {
        // The first two have everything, so that the smallest systems interact.
        const bool complete = &atom < system.topology.atoms.data() + 2;
        atom.type = complete ? 2 : std::max(random.below(6) - 1, 0);
        if (recipe.charges && (complete || random.below(4) > 0))
            atom.charge = random.between(0.2, 0.8) * (random.below(2) == 0 ? 1 : -1);
    }

    std::vector<int> atomAtSite(count);
    std::iota(atomAtSite.begin(), atomAtSite.end(), 0);
    for (int site = 1; site < count; ++site)
        std::swap(atomAtSite[site], atomAtSite[random.below(site + 1)]);

    const std::vector<Vec3> sites = system.start.positions;
    std::vector<std::array<int, 2>> excluded;
    for (int site = 0; site < count; ++site) {
        const int atom = atomAtSite[site];
        const auto exclude = [&](int otherSite) { excluded.push_back({atom, atomAtSite[otherSite]}); };
        system.start.positions[atom] = sites[site];
        if (site < 3) continue;
        for (int back = random.below(4); back > 0; --back)
            exclude(site - back);
        if (random.below(4) == 0) exclude(random.below(count));
        if (site < 300 && random.below(2) == 0) exclude(0);
        if (site % 20 == 0 || site % 20 == 10) {
            exclude(site - 1);
            system.start.positions[atom] = sites[site - 1] + random.inCube(site % 20 == 0 ? 0 : 0.02);
        }
    }
    system.topology.exclusions = Exclusions::fromPairs(count, excluded);
    return system;
}

void scatterOverImages(Frame& frame, int most, Random& random)
{
    for (Vec3& position : frame.positions)
        for (const Vec3 edge : {frame.box.a, frame.box.b, frame.box.c})
            position += (random.below(2 * most + 1) - most) * edge;
}

} // namespace quadrille::test
