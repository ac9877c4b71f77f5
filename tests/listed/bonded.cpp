#include "core/errors.h"
#include "core/units.h"
#include "forces/kinds.h"
#include "listed/fixtures.h"

#include <numeric>

namespace quadrille {
namespace {

using enum Interaction;

/// In the order of their energies.
constexpr std::array allKinds{
    Bond,     G96Bond,           Connection,  HarmonicPotential, RestraintBond,     Angle,
    G96Angle, RestrictedBending, UreyBradley, ProperDihedral,    RyckaertBellemans, FourierDihedral,
    Improper, PeriodicImproper,  Pair14};

/// Those of kernels/rare_potentials.h, but for the one that has a torque.
constexpr std::array rareKinds{MorseBond,          CubicBond,      FeneBond,           TabulatedBond,
                               TabulatedPotential, LinearAngle,    BondBondCross,      BondAngleCross,
                               QuarticAngle,       TabulatedAngle, RestrictedDihedral, BendingTorsion,
                               TabulatedDihedral,  AngleRestraint};

/// Every table has this cubic, from 0 to 8, and so its spline is exact.
double tabulated(double t)
{
    return 1 + t * (2 - t * (0.8 - 0.06 * t));
}

struct System {
    Topology topology;
    Frame frame;
    NonbondedSettings settings;
};

struct Result {
    PotentialEnergy energies;
    std::vector<Vec3> forces;
};

Result compute(Device& device, const System& system, bool wantEnergies = true)
{
    test::SomeForces bonded(device, {system.topology, {.nonbonded = system.settings}, system.frame},
                            {&listedForces});
    bonded.set.add(bonded.particles, {.energies = wantEnergies});
    return {bonded.energy(), bonded.forces()};
}

double angleBetween(Vec3 a, Vec3 b)
{
    return std::atan2(norm(cross(a, b)), dot(a, b));
}

/// One of a family of CMAP surfaces, none of which is symmetric.
double surface(double index, double phi, double psi)
{
    return 9 + 6 * std::cos(phi - index) + 3 * std::sin(2 * psi + phi);
}

/// Fine enough that interpolation hardly changes the surface.
CorrectionMap mapOf(double index, int width)
{
    CorrectionMap map{width};
    for (int point = 0; point < width * width; ++point) {
        const int row = point / width, column = point % width;
        const double phi = pi * (2.0 * row / width - 1), psi = pi * (2.0 * column / width - 1);
        map.points.push_back({surface(index, phi, psi),
                              slopeOf([&](double by) { return surface(index, phi + by, psi); }),
                              slopeOf([&](double by) { return surface(index, phi, psi + by); }),
                              -6 * std::sin(2 * psi + phi)});
    }
    return map;
}

/// The energy of a position restraint, with the nearest image found by trying them all.
double wellEnergy(Interaction kind, const InteractionParameters& p, Vec3 position, const Box& box)
{
    const Vec3 reference = p[0] * box.a + p[1] * box.b + p[2] * box.c + Vec3{p[3], p[4], p[5]};
    const Vec3 near = box.minimumImage(position - reference);
    Vec3 d = near;
    for (const int a : {-2, -1, 0, 1, 2})
        for (const int b : {-2, -1, 0, 1, 2})
            for (const int c : {-1, 0, 1})
                if (const Vec3 image = near + a * box.a + b * box.b + c * box.c; norm(image) < norm(d))
                    d = image;
    if (kind == PositionRestraint) return 0.5 * (p[6] * d.x * d.x + p[7] * d.y * d.y + p[8] * d.z * d.z);
    for (int axis = 0; axis < 3; ++axis)
        if ((static_cast<int>(p[8]) >> axis & 1) == 0) d[axis] = 0;
    const double excess = p[6] >= 0 ? std::max(norm(d) - p[6], 0.0) : std::min(norm(d) + p[6], 0.0);
    return 0.5 * p[7] * excess * excess;
}

/// The formulas of core/interactions.h, apart from the Coulomb term of a pair.
double potential(Interaction kind, const InteractionParameters& p, std::span<const int> atoms,
                 const Frame& frame)
{
    if (isPositionRestraint(kind)) return wellEnergy(kind, p, frame.positions[atoms[0]], frame.box);
    const auto r = [&](int from, int to) {
        return frame.box.minimumImage(frame.positions[atoms[to]] - frame.positions[atoms[from]]);
    };
    const auto harmonic = [](double k, double excess) { return 0.5 * k * excess * excess; };
    const double length = norm(r(0, 1));
    const double theta = atoms.size() == 3 ? angleBetween(r(1, 0), r(1, 2)) : 0;
    const auto dihedral = [&](int i) {
        const Vec3 first = r(i, i + 1), axis = r(i + 1, i + 2), normal = cross(axis, r(i + 2, i + 3));
        return std::copysign(angleBetween(cross(first, axis), normal), dot(first, normal));
    };
    const double phi = atoms.size() >= 4 ? dihedral(0) : 0;
    const auto quartic = [&](double x) {
        return p[1] + p[2] * x + p[3] * x * x + p[4] * std::pow(x, 3) + p[5] * std::pow(x, 4);
    };
    switch (kind) {
    case Bond:
    case HarmonicPotential: return harmonic(p[1], length - p[0]);
    case G96Bond: return harmonic(p[1] / 2, length * length - p[0]);
    case RestraintBond:
        if (length > p[2]) return harmonic(p[3], p[2] - p[1]) + p[3] * (p[2] - p[1]) * (length - p[2]);
        return harmonic(p[3], length - std::clamp(length, p[0], p[1]));
    case Angle: return harmonic(p[1], theta - p[0]);
    case G96Angle: return harmonic(p[1], std::cos(theta) - p[0]);
    case RestrictedBending: return harmonic(p[1], (std::cos(theta) - p[0]) / std::sin(theta));
    case UreyBradley: return harmonic(p[1], theta - p[0]) + harmonic(p[3], norm(r(0, 2)) - p[2]);
    case ProperDihedral:
    case PeriodicImproper: return p[1] * (1 + std::cos(p[2] * phi - p[0]));
    case RyckaertBellemans:
    case FourierDihedral:
        return std::accumulate(p.rbegin(), p.rend(), 0.0,
                               [&](double sum, double c) { return sum * std::cos(phi - pi) + c; });
    case Improper: return harmonic(p[1], std::remainder(phi - p[0], 2 * pi));
    case Pair14: return p[1] / std::pow(length, 12) - p[0] / std::pow(length, 6);
    case MorseBond: return p[1] * std::pow(1 - std::exp(-p[2] * (length - p[0])), 2);
    case CubicBond: return harmonic(2 * p[1], length - p[0]) * (1 + p[2] * (length - p[0]));
    case FeneBond: return -harmonic(p[1], p[0]) * std::log(1 - std::pow(length / p[0], 2));
    case TabulatedBond:
    case TabulatedPotential: return p[0] * tabulated(p[4] * length);
    case TabulatedAngle: return p[0] * tabulated(p[4] * theta);
    case TabulatedDihedral: return p[0] * tabulated(p[4] * (phi + pi));
    case LinearAngle: return harmonic(p[0], norm(p[1] * r(1, 0) + (1 - p[1]) * r(1, 2)));
    case BondBondCross: return p[2] * (length - p[0]) * (norm(r(1, 2)) - p[1]);
    case BondAngleCross: return p[3] * (norm(r(0, 2)) - p[2]) * (length - p[0] + norm(r(1, 2)) - p[1]);
    case QuarticAngle: return quartic(theta - p[0]);
    case RestrictedDihedral: return harmonic(p[1], (std::cos(phi) - p[0]) / std::sin(phi));
    case BendingTorsion:
        return p[0] * quartic(std::cos(phi)) *
               std::pow(std::sin(angleBetween(r(1, 0), r(1, 2))) * std::sin(angleBetween(r(2, 1), r(2, 3))),
                        3);
    case AngleRestraint:
    case AngleRestraintZ:
        return p[1] *
               (1 - std::cos(p[2] * (angleBetween(r(0, 1), kind == AngleRestraint ? r(2, 3) : Vec3{0, 0, 1}) -
                                     p[0])));
    case Cmap: return surface(p[0], phi, dihedral(1));
    case DihedralRestraint:
        return harmonic(p[1], std::max(std::abs(std::remainder(phi - p[0], 2 * pi)) - p[2], 0.0));
    default: return 0;
    }
}

/// For each list, its energy and the sum of the magnitudes in it. Coulomb-14 comes last.
std::vector<std::pair<double, double>> referenceEnergies(const System& system, const Frame& frame)
{
    std::vector<std::pair<double, double>> sums;
    const auto addSum = [&](const InteractionList& list, const auto& energyOf) {
        sums.emplace_back();
        for (int n = 0; n < list.size(); ++n) {
            const double energy = energyOf(list.parametersOf(n), list.atomsOf(n));
            sums.back().first += energy;
            sums.back().second += std::abs(energy);
        }
    };
    const Topology& topology = system.topology;
    for (const Interaction kind : interactionKinds)
        if (const InteractionList* list = topology.find(kind))
            addSum(*list, [&](const auto& p, auto atoms) { return potential(kind, p, atoms, frame); });
    if (const InteractionList* pairs = topology.find(Pair14))
        addSum(*pairs, [&](const auto& /*p*/, auto atoms) {
            return topology.coulomb14Scale * coulombConstant / system.settings.epsilonR *
                   topology.atoms[atoms[0]].charge * topology.atoms[atoms[1]].charge /
                   norm(frame.box.minimumImage(frame.positions[atoms[0]] - frame.positions[atoms[1]]));
        });
    return sums;
}

void expectReferenceValues(Device& device, const System& system)
{
    const Result result = compute(device, system);
    const auto energies = referenceEnergies(system, system.frame);
    ASSERT_EQ(result.energies.terms().size(), energies.size());
    for (size_t n = 0; n < energies.size(); ++n)
        EXPECT_NEAR(result.energies.terms()[n].value, energies[n].first, 1e-5 * energies[n].second)
            << result.energies.terms()[n].name;

    const auto energyOf = [&](const Frame& frame) {
        double total = 0;
        for (const auto& [energy, magnitude] : referenceEnergies(system, frame))
            total += energy;
        return total;
    };
    const std::vector<Vec3> forces = forcesFrom(energyOf, system.frame);
    const double tolerance = 2e-5 * rootMeanSquare(forces);
    expectNear(result.forces, forces, tolerance);
    // Each force's error acts on a lever of about one bond.
    expectNear(result.energies.virial.rows, virialFrom(energyOf, system.frame).rows,
               0.15 * tolerance * std::sqrt(forces.size()));
    EXPECT_EQ(compute(device, system, false).forces, result.forces);
}

/// Of a strength that gives every kind forces of the same size.
InteractionParameters randomParameters(Interaction kind, Dice& dice)
{
    const double k = dice.between(5, 10);
    switch (kind) {
    case Bond:
    case HarmonicPotential: return {dice.between(0.1, 0.2), 500 * k};
    case G96Bond: return {dice.between(0.01, 0.04), 1e4 * k};
    case RestraintBond: {
        const double low = dice.between(0, 0.2), up1 = low + dice.between(0, 0.03);
        return {low, up1, up1 + dice.between(0.01, 0.08), 500 * k};
    }
    case Angle:
    case UreyBradley: return {dice.between(1, pi), 3 * k, dice.between(0.2, 0.3), 300 * k};
    case RestrictedBending: return {dice.between(-1, 0.5), k};
    case G96Angle: return {dice.between(-1, 0.5), 5 * k};
    case ProperDihedral:
    case PeriodicImproper: return {dice.between(-pi, pi), k / 2, dice.below(12) - 2.0};
    case Improper: return {dice.between(-2 * pi, 2 * pi), k};
    case MorseBond: return {dice.between(0.1, 0.2), 3 * k, dice.between(5, 9)};
    case CubicBond: return {dice.between(0.1, 0.2), 250 * k, dice.between(-5, 5)};
    case FeneBond: return {dice.between(0.22, 0.3), 50 * k};
    case TabulatedBond:
    case TabulatedPotential: return {k / 2, 0, 1, 8, 30};
    case TabulatedAngle:
    case TabulatedDihedral: return {k, 0, 1, 8, 1.25};
    case LinearAngle: return {500 * k, dice.between(0.2, 0.8)};
    case BondBondCross: return {0.1, 0.2, 500 * k};
    case BondAngleCross: return {0.1, 0.15, 0.2, 300 * k};
    case QuarticAngle: return {2, k, -k, 2 * k, k / 2, k};
    case RestrictedDihedral: return {dice.between(-0.5, 0.5), k / 4};
    case AngleRestraint:
    case AngleRestraintZ: return {dice.between(0, pi), k, 1.0 + dice.below(3)};
    case BendingTorsion: return {k, 1, dice.between(-2, 2), dice.between(-2, 2), -0.5, 0.3};
    case Pair14: return {1e-4 * k, 1e-8 * k};
    default: return {k, dice.between(-9, 9), dice.between(-9, 9), dice.between(-9, 9), -k / 2, k / 3};
    }
}

/// Along a polymer, each kind is on any run of atoms zero to two times, in either direction.
System randomSystem(std::span<const Interaction> kinds, int atomCount, unsigned seed)
{
    Dice dice(seed);
    System system{.frame = {.box = skewedBox, .positions = dice.polymer(atomCount)},
                  .settings = {.epsilonR = 1.5}};
    system.topology.coulomb14Scale = 0.8;
    system.topology.splinePieces = {{}};
    for (int t = 0; t < 8; ++t)
        system.topology.splinePieces.push_back(
            {tabulated(t), 2 - t * (1.6 - 0.18 * t), 0.18 * t - 0.8, 0.06});
    for (int atom = 0; atom < atomCount; ++atom)
        system.topology.atoms.push_back({.mass = 12, .charge = dice.below(4) * dice.between(-0.3, 0.3)});
    for (int first = 0; first + 3 < atomCount; ++first)
        for (const Interaction kind : kinds)
            for (int copies = dice.below(3); copies > 0; --copies) {
                std::vector<int> atoms(atomsIn(kind));
                std::iota(atoms.begin(), atoms.end(), first);
                if (kind == Pair14) atoms.back() = first + 3;
                if (dice.below(2) == 0) std::ranges::reverse(atoms);
                // A restricted dihedral has walls where it is flat, which magnify the rounding.
                if (kind == RestrictedDihedral && potential(kind, {0, 1}, atoms, system.frame) > 1) continue;
                addInteraction(system.topology, kind, atoms, randomParameters(kind, dice));
            }
    return system;
}

/// One interaction on these positions, in order.
System single(Interaction kind, const InteractionParameters& parameters, const std::vector<Vec3>& positions)
{
    System system{.frame = {.box = skewedBox, .positions = positions}};
    system.topology.atoms.resize(positions.size());
    std::vector<int> atoms(atomsIn(kind));
    std::iota(atoms.begin(), atoms.end(), 0);
    addInteraction(system.topology, kind, atoms, parameters);
    return system;
}

using BondedTerms = OnEveryBackend;
ON_EVERY_BACKEND(BondedTerms);

TEST_P(BondedTerms, EachKindMatchesItsFormula)
{
    for (const Interaction kind : allKinds) {
        SCOPED_TRACE(static_cast<int>(kind));
        expectReferenceValues(device(), randomSystem(std::array{kind}, 80, 1));
    }
}

TEST_P(BondedTerms, KindsThatShareAtomsAddUp)
{
    for (unsigned seed = 0; seed < 4; ++seed) {
        System system = randomSystem(allKinds, 30, seed);
        system.topology.periodicMolecules = seed == 0;
        expectReferenceValues(device(), system);
    }
}

TEST_P(BondedTerms, RareKindsMatchTheirFormulasAloneAndAmongTheOthers)
{
    for (const Interaction kind : rareKinds) {
        SCOPED_TRACE(traitsOf(kind).energyName);
        expectReferenceValues(device(), randomSystem(std::array{kind}, 20, 1));
    }
    std::vector kinds(rareKinds.begin(), rareKinds.end());
    kinds.insert(kinds.end(), {Bond, UreyBradley, ProperDihedral});
    expectReferenceValues(device(), randomSystem(kinds, 20, 2));
}

/// Compares a system with one kind of interaction to its formula, and returns the virial and the one that
/// straining the box gives.
std::pair<Tensor, Tensor> expectOneEnergy(Device& device, const System& system, const std::string& name)
{
    const InteractionList& list = system.topology.interactions.at(0);
    const auto energyOf = [&](const Frame& frame) {
        double energy = 0;
        for (int n = 0; n < list.size(); ++n)
            energy += potential(list.kind, list.parametersOf(n), list.atomsOf(n), frame);
        return energy;
    };
    const Result result = compute(device, system);
    const EnergyTerm term = result.energies.terms().at(0);
    EXPECT_EQ(term.name, name);
    EXPECT_NEAR(term.value, energyOf(system.frame), 1e-5 * term.value);
    const std::vector<Vec3> forces = forcesFrom(energyOf, system.frame);
    expectNear(result.forces, forces, 1e-4 * rootMeanSquare(forces));
    EXPECT_EQ(launchCount(device), 2);
    return {result.energies.virial, virialFrom(energyOf, system.frame)};
}

TEST_P(BondedTerms, ARestraintToTheZAxisHasATorque)
{
    const auto [virial, strained] =
        expectOneEnergy(device(), randomSystem(std::array{AngleRestraintZ}, 20, 3), "Angle Rest. Z");
    // Those strains give the lower triangle.
    for (int row = 0; row < 3; ++row)
        for (int column = 0; column <= row; ++column)
            EXPECT_NEAR(virial[row][column], strained[row][column], 1e-3) << row << column;
    EXPECT_GT(std::abs(virial[0][2] - virial[2][0]), 1);
}

TEST_P(BondedTerms, CmapMatchesItsSurfaceAndItsStrainAcrossTheBox)
{
    System system = randomSystem({}, 80, 10);
    system.topology.correctionMaps = {mapOf(0, 4), mapOf(1, 250), mapOf(2, 201)};
    for (int i = 0; i + 4 < 80; ++i)
        addInteraction(system.topology, Cmap, {i, i + 1, i + 2, i + 3, i + 4}, {2.0 - i % 2});
    const auto [virial, strained] = expectOneEnergy(device(), system, "CMAP Dih.");
    expectNear(virial.rows, strained.rows, 1e-4 * rootMeanSquare(strained.rows));
}

TEST_P(BondedTerms, DihedralRestraintsMatchTheirFormula)
{
    System system = randomSystem({}, 80, 11);
    Dice dice(11);
    for (int i = 0; i + 3 < 80; ++i)
        addInteraction(system.topology, DihedralRestraint, {i, i + 1, i + 2, i + 3},
                       {dice.between(-2 * pi, 2 * pi), 10, dice.below(3) * 0.7});
    const auto [virial, strained] = expectOneEnergy(device(), system, "Dih. Rest.");
    expectNear(virial.rows, strained.rows, 1e-4 * rootMeanSquare(strained.rows));
}

TEST_P(BondedTerms, NonbondedPairsCountAsShortRangeEnergy)
{
    System system = single(NonbondedPair, {0.01, 1e-5, -0.2}, {{1, 1, 1}, {1.3, 1.4, 1}});
    system.settings.epsilonR = 2;
    addInteraction(system.topology, Bond, {0, 1}, {0.4, 100});
    const PotentialEnergy energy = compute(device(), system).energies;
    EXPECT_EQ(energy.terms().size(), 3U);
    EXPECT_NEAR(energy["Bond"], 0.5, 1e-5);
    EXPECT_NEAR(energy["LJ (SR)"], 1e-5 / std::pow(0.5, 12) - 0.01 / std::pow(0.5, 6), 1e-5);
    EXPECT_NEAR(energy["Coulomb (SR)"], coulombConstant / 2 * -0.2 / 0.5, 1e-4);
}

/// The references are anywhere, so that many atoms are over half the height of the box from theirs.
void expectWells(Device& device, Interaction kind, const std::string& name)
{
    System system = randomSystem({}, 80, 12);
    Dice dice(12);
    for (int atom = 0; atom < 80; ++atom) {
        const Vec3 anchor = dice.vector(1), offset = dice.vector(1);
        addInteraction(system.topology, kind, {atom},
                       {anchor.x, anchor.y, anchor.z, offset.x, offset.y, offset.z, dice.between(-1.2, 1.2),
                        5, 1.0 + atom % 7});
    }
    const Tensor virial = expectOneEnergy(device, system, name).first;

    // As in GROMACS, the virial has only a diagonal.
    const InteractionList& list = system.topology.interactions[0];
    const Box& box = system.frame.box;
    Tensor expected;
    for (int atom = 0; atom < 80; ++atom)
        for (int axis = 0; axis < 3; ++axis)
            expected[axis][axis] += 0.5 * slopeOf([&](double strain) {
                                        Box strained = box;
                                        Vec3 x = system.frame.positions[atom];
                                        for (Vec3* v : {&x, &strained.a, &strained.b, &strained.c})
                                            (*v)[axis] *= 1 + strain;
                                        return wellEnergy(kind, list.parametersOf(atom), x, strained);
                                    });
    expectNear(virial.rows, expected.rows, 1e-4 * rootMeanSquare(expected.rows));
}

TEST_P(BondedTerms, PositionRestraintsMatchTheirFormula)
{
    expectWells(device(), PositionRestraint, "Position Rest.");
}

TEST_P(BondedTerms, FlatBottomedRestraintsMatchTheirFormula)
{
    expectWells(device(), FlatBottomedRestraint, "Flat-b. P-R.");
}

TEST_P(BondedTerms, APairInAPeriodicMoleculeTakesTheNearestImage)
{
    System system =
        single(ProperDihedral, {0, 5, 3}, {{0, 0, 0}, {0.5, 0.25, 0}, {1.25, 0, 0}, {2.125, 0, 0.25}});
    system.topology.periodicMolecules = true;
    addInteraction(system.topology, Pair14, {0, 3}, {0.1, 1e-4});
    expectReferenceValues(device(), system);
}

TEST_P(BondedTerms, EnergiesAreNamedAndOrderedAsInGromacs)
{
    System system = randomSystem(allKinds, 30, 5);
    std::ranges::reverse(system.topology.interactions);
    std::string names;
    for (const Result result = compute(device(), system); const EnergyTerm& term : result.energies.terms())
        names += term.name + "|";
    EXPECT_EQ(names,
              "Bond|G96Bond|Connect Bonds|Harmonic Pot.|Restraint Pot.|Angle|G96Angle|Restr. Angles|U-B|"
              "Proper Dih.|Ryckaert-Bell.|Fourier Dih.|Improper Dih.|Per. Imp. Dih.|LJ-14|Coulomb-14|");
}

TEST_P(BondedTerms, PairsIgnoreTheCutoffAndItsModifiers)
{
    System system = randomSystem(std::array{Pair14}, 30, 6);
    system.settings = {CoulombForm::ReactionField, 0.3, 2, 80, VdwModifier::ForceSwitch, 0.3, 0.1};
    expectReferenceValues(device(), system);
    system.settings.epsilonR = 0;
    EXPECT_EQ(compute(device(), system).energies.terms().at(1).value, 0);
}

TEST_P(BondedTerms, AddToTheForcesButStartTheirSumsAfresh)
{
    const System system = randomSystem(allKinds, 30, 7);
    const Result once = compute(device(), system);
    test::SomeForces bonded(device(), {system.topology, {.nonbonded = system.settings}, system.frame},
                            {&listedForces});
    for (int round = 0; round < 2; ++round)
        bonded.set.add(bonded.particles, {.energies = true});
    EXPECT_EQ(bonded.energy().virial, once.energies.virial);

    std::vector<Vec3> doubled = once.forces;
    for (Vec3& force : doubled)
        force = 2 * force;
    expectNear(bonded.forces(), doubled, 1e-5 * rootMeanSquare(doubled));
}

TEST_P(BondedTerms, UndefinedDirectionsGiveNoForce)
{
    const Vec3 x{0.125, 0, 0}, y{0, 0.125, 0}, slanted{0.07, 0.11, 0.05};
    const std::vector<System> systems{
        single(Bond, {0.1, 1e5}, {x, x}),
        single(G96Bond, {0.01, 1e7}, {x, x}),
        single(Angle, {2, 400}, {-x, {}, x}),
        single(Angle, {2, 400}, {x, {}, 2 * x}),
        single(Angle, {2, 400}, {x, x, y}),
        single(G96Angle, {-0.5, 400}, {x, y, y}),
        single(UreyBradley, {2, 400, 0.2, 1e4}, {x, x, x}),
        single(ProperDihedral, {1, 5, 3}, {-x, {}, x, x + y}),
        single(ProperDihedral, {1, 5, 3}, {y, slanted, 2 * slanted, 3 * slanted}),
        single(RyckaertBellemans, {1, 2, 3, 4, 5, 6}, {{}, slanted, 2 * slanted, 3 * slanted}),
        single(Improper, {1, 40}, {y, x, x, -y}),
        single(Improper, {1, 40}, {x, x, x, x}),
        single(Pair14, {0, 0}, {x, x})};
    for (size_t n = 0; n < systems.size(); ++n) {
        const Result result = compute(device(), systems[n]);
        EXPECT_EQ(result.forces, std::vector<Vec3>(result.forces.size())) << "case " << n;
    }
}

TEST_P(BondedTerms, StayAccurateNearHalfATurn)
{
    for (const double offset : {0x1p-6, 0x1p-10, 0x1p-14}) {
        SCOPED_TRACE(offset);
        const std::vector<Vec3> straight{{-0.125, 0, 0}, {}, {0.125, offset, 0}};
        const double force = 400 * std::atan(offset / 0.125) / 0.125;
        EXPECT_NEAR(compute(device(), single(Angle, {pi, 400}, straight)).forces[0].y, -force, 1e-6 * force);
        expectReferenceValues(device(),
                              single(Angle, {2, 400}, {{-0.125, 0, 0}, {}, {0.125, 4 * offset, 0}}));

        for (const double side : {-offset, offset}) {
            const std::vector<Vec3> trans{{0, 0.125, 0}, {}, {0.125, 0, 0}, {0.125, -0.125, side}};
            expectReferenceValues(device(), single(Improper, {-3, 40}, trans));
            expectReferenceValues(device(), single(RyckaertBellemans, {9, 12, -13, -3, 26, -30}, trans));
        }
    }
}

TEST_P(BondedTerms, APairWithoutDistanceIsAnError)
{
    EXPECT_THROW(compute(device(), single(Pair14, {1e-3, 1e-6}, {{1, 1, 1}, {1, 1, 1}})), SimulationError);
}

TEST_P(BondedTerms, TakeTwoLaunchesOrNone)
{
    compute(device(), randomSystem(std::array{Connection}, 30, 8));
    EXPECT_EQ(launchCount(device()), 0);
    compute(device(), randomSystem(allKinds, 30, 8));
    EXPECT_EQ(launchCount(device()), 2);
}

TEST_P(BondedTerms, HaveTheBitsOfTheCpuIfReproducible)
{
    std::vector kinds(allKinds.begin(), allKinds.end());
    kinds.insert(kinds.end(), rareKinds.begin(), rareKinds.end());
    kinds.insert(kinds.end(), {AngleRestraintZ, DihedralRestraint});
    System system = randomSystem(kinds, 60, 13);
    Topology& topology = system.topology;
    topology.correctionMaps = {mapOf(0, 24)};
    Dice dice(13);
    for (int i = 0; i + 4 < 60; ++i) {
        const auto [x, y, z] = dice.vector(1);
        addInteraction(topology, Cmap, {i, i + 1, i + 2, i + 3, i + 4}, {0});
        addInteraction(topology, i % 2 == 0 ? PositionRestraint : FlatBottomedRestraint, {i},
                       {x, y, z, z, x, y, dice.between(-1.2, 1.2), 5, 1.0 + i % 7});
    }
    // The CPU has another way to sum forces above 1.3e8 kJ/mol/nm.
    addInteraction(topology, Bond, {7, 8}, {0, 1e10});
    test::expectBitsOfCpu(GetParam(), {topology, {.nonbonded = system.settings}, system.frame}, listedForces);
}

TEST_P(BondedTerms, TakeNoMoreLaunchesIfReproducibleAndRefuseAForceThatNoSumHolds)
{
    const auto exact = openTestDevice(GetParam(), 0, 0, /*reproducible=*/true);
    for (const auto& [stiffness, fault] : {std::pair{8e9, noFault}, {9e9, forceFault}}) {
        // The rare form makes this the kernel of the last test.
        const System system = single(CubicBond, {0, stiffness / 2, 0}, {{}, {1, 0, 0}});
        test::SomeForces bonded(*exact, {system.topology, {}, system.frame}, {&listedForces});
        exact->kernelTimes().reset();
        bonded.set.compute(bonded.particles, {});
        EXPECT_EQ(launchCount(*exact), 2);
        EXPECT_EQ(bonded.particles.status.read()[0].fault, fault);
    }
}

TEST(BondedTermsOnThreads, GiveTheSameBits)
{
    const System system = randomSystem(allKinds, 500, 9);
    const Result one = compute(*makeHostDevice(1), system), three = compute(*makeHostDevice(3), system);
    EXPECT_EQ(one.forces, three.forces);
    EXPECT_EQ(one.energies.virial, three.energies.virial);
    for (size_t n = 0; n < one.energies.terms().size(); ++n)
        EXPECT_EQ(one.energies.terms()[n].value, three.energies.terms()[n].value);
}

} // namespace
} // namespace quadrille
