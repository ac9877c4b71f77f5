#include "fileio/tpr/interactions.h"

#include <algorithm>
#include <numbers>

namespace quadrille::tpr {
namespace {

constexpr double degree = std::numbers::pi / 180;

using Fields = const Function::Fields&;

template <int count>
InteractionParameters firstFields(Fields p)
{
    InteractionParameters parameters{};
    std::copy_n(p.begin(), count, parameters.begin());
    return parameters;
}

/// The axes along which a flat-bottomed restraint measures, with x as 1, y as 2 and z as 4; 0 if unknown.
double axesOfShape(double shape)
{
    // A sphere; a cylinder along z; layers across x, y and z; cylinders along x, y and z.
    constexpr std::array axes{7, 3, 1, 2, 4, 6, 5, 3};
    return shape >= 1 && shape <= axes.size() ? axes[static_cast<int>(shape) - 1] : 0;
}

/// Gives `add` each function, in the order in which the file's version numbers them. If a layout has a
/// second word, that holds the parameters of its first word again, for state B.
///
/// grompp has already squared the G96 length, taken the G96 cosine, turned Fourier coefficients into
/// Ryckaert-Bellemans ones and resolved the 3fad site's distance. Angles are still in degrees. Reference
/// positions come with the molecules.
constexpr void listFunctions(int version, const auto& add)
{
    using enum Interaction;
    using P = InteractionParameters;
    const auto have = [&](Interaction kind, std::string_view layout, P (*convert)(Fields)) {
        add({kind, layout, {}, convert});
    };
    const auto lack = [&](std::string_view layout, std::string_view name) {
        add({std::nullopt, layout, name});
    };
    const auto energyTerms = [&](int count) {
        for (int n = 0; n < count; ++n)
            add({});
    };
    const auto harmonicAngle = [](Fields p) { return P{p[0] * degree, p[1]}; };
    const auto periodic = [](Fields p) { return P{p[0] * degree, p[1], p[4]}; };
    const auto cosineAngle = [](Fields p) { return P{std::cos(p[0] * degree), p[1]}; };
    const bool hasMartini = version >= since::martiniTerms, martiniB = version >= since::martiniStateB;

    have(Bond, "rr rr", firstFields<2>);
    have(G96Bond, "rr rr", firstFields<2>);
    have(MorseBond, "rrr rrr", firstFields<3>);
    have(CubicBond, "rrr", firstFields<3>);
    have(Connection, "", firstFields<0>);
    have(HarmonicPotential, "rr rr", firstFields<2>);
    have(FeneBond, "rr", firstFields<2>);
    have(TabulatedBond, "ri r", firstFields<2>);
    have(TabulatedPotential, "ri r", firstFields<2>);
    have(RestraintBond, "rrrr rrrr", firstFields<4>);
    have(Angle, "rr rr", harmonicAngle);
    have(G96Angle, "rr rr", firstFields<2>);
    if (hasMartini) have(RestrictedBending, martiniB ? "rr rr" : "rr", cosineAngle);
    have(LinearAngle, "rr rr", firstFields<2>);
    have(BondBondCross, "rrr", firstFields<3>);
    have(BondAngleCross, "rrrr", firstFields<4>);
    have(UreyBradley, "rrrr rrrr", [](Fields p) { return P{p[0] * degree, p[1], p[2], p[3]}; });
    have(QuarticAngle, "rrrrrr", [](Fields p) { return P{p[0] * degree, p[1], p[2], p[3], p[4], p[5]}; });
    have(TabulatedAngle, "ri r", firstFields<2>);
    have(ProperDihedral, "rr rr i", periodic);
    have(RyckaertBellemans, "rrrrrr rrrrrr", firstFields<6>);
    if (hasMartini) have(RestrictedDihedral, martiniB ? "rr rr" : "rr", cosineAngle);
    if (hasMartini) have(BendingTorsion, martiniB ? "rrrrrr rrrrrr" : "rrrrrr", firstFields<6>);
    have(FourierDihedral, "rrrrrr rrrrrr", firstFields<6>);
    have(Improper, "rr rr", harmonicAngle);
    have(PeriodicImproper, "rr rr i", periodic);
    have(TabulatedDihedral, "ri r", firstFields<2>);
    have(Cmap, "ii", firstFields<1>); // GROMACS uses the first map in both states.
    for (int n = 0; n < 3; ++n)
        lack(version < since::noImplicitSolvent ? "rrrrr" : "", implicitSolvent);
    energyTerms(2);
    have(Pair14, "rr rr", firstFields<2>);
    energyTerms(1);
    have(ChargedPair14, "rrrrr", [](Fields p) { return P{p[3], p[4], p[0] * p[1] * p[2]}; });
    have(NonbondedPair, "rrrr", [](Fields p) { return P{p[2], p[3], p[0] * p[1]}; });
    add({.layout = "rr", .isNonbonded = true});  // Lennard-Jones
    add({.layout = "rrr", .isNonbonded = true}); // Buckingham
    energyTerms(version >= since::dispersionMesh ? 9 : 8);
    lack("r", "[ polarization ]");
    lack("rrrrrr", "[ water_polarization ]");
    lack(version >= since::shortThole ? "rrr" : "rrrr", "[ thole_polarization ]");
    lack("rrr", "[ polarization ] function 2 (anharmonic)");
    have(PositionRestraint, "rrrrrr rrrrrr", [](Fields p) { return P{0, 0, 0, 0, 0, 0, p[3], p[4], p[5]}; });
    if (version >= since::flatBottoms)
        have(FlatBottomedRestraint, "irrrrr",
             [](Fields p) { return P{0, 0, 0, 0, 0, 0, p[4], p[5], axesOfShape(p[0])}; });
    have(DistanceRestraint, "iirrrr", [](Fields p) { return P{p[2], p[3], p[4], p[5], p[1]}; });
    energyTerms(1);
    have(OrientationRestraint, "iiirrr", [](Fields p) { return P{p[0], p[2], p[3], p[4], p[5]}; });
    energyTerms(1);
    have(AngleRestraint, "rr rr i", periodic);
    have(AngleRestraintZ, "rr rr i", periodic);
    have(DihedralRestraint, "rrr rrr", [](Fields p) { return P{p[0] * degree, p[2], p[1] * degree}; });
    energyTerms(1);
    add({.kind = Constraint, .layout = "r r", .convert = firstFields<1>, .isBondConstraint = true});
    have(Constraint, "r r", firstFields<1>); // function 2 differs only in the exclusions that grompp derives
    have(Settle, "rr", firstFields<2>);
    if (version >= since::virtualSite1) have(VirtualSite1, "", firstFields<0>);
    have(VirtualSite2, "r", firstFields<1>);
    if (version >= since::virtualSite2fd) have(VirtualSite2fd, "r", firstFields<1>);
    have(VirtualSite3, "rr", firstFields<2>);
    have(VirtualSite3fd, "rr", firstFields<2>);
    have(VirtualSite3fad, "rr", firstFields<2>);
    have(VirtualSite3out, "rrr", firstFields<3>);
    have(VirtualSite4fd, "rrr", firstFields<3>);
    have(VirtualSite4fdn, "rrr", firstFields<3>);
    have(VirtualSiteN, "ir", [](Fields p) { return P{p[1], p[0]}; });
    energyTerms(18);
    if (version >= since::internalParameters) energyTerms(1); // density fitting
    if (version >= since::neuralNetworks) energyTerms(1);
}

constexpr bool isReadFromFiles(Interaction kind)
{
    bool isListed = kind == Interaction::LooseExclusion; // which Quadrille derives itself
    listFunctions(since::newest, [&](const Function& function) { isListed |= function.kind == kind; });
    return isListed;
}
static_assert(std::ranges::all_of(interactionKinds, isReadFromFiles), "listFunctions lacks a kind.");

void readParameters(Cursor& in, const Function& function, ForceField::Type& type)
{
    Function::Fields p{};
    int count = 0;
    for (const char field : function.layout)
        if (field != ' ') p[count++] = field == 'i' ? in.integer() : in.real();
    if (function.kind == Interaction::FlatBottomedRestraint)
        in.require(axesOfShape(p[0]) != 0, "a flat-bottomed restraint has an unknown shape");
    type.parameters = function.convert(p);
    if (const size_t width = function.layout.find(' '); width != std::string_view::npos)
        std::copy_n(p.begin() + static_cast<int>(width), std::min(width, count - width), p.begin());
    type.parametersB = function.convert(p);
}

/// The first types are those of the nonbonded pairs, row by row.
LennardJonesTable lennardJonesOf(const Cursor& in, const ForceField& forceField, int atomTypeCount,
                                 Refusals& refusals)
{
    const std::vector<ForceField::Type>& types = forceField.types;
    const size_t width = atomTypeCount;
    in.require(atomTypeCount > 0 && width * width <= types.size(), "nonbonded parameters are missing");
    LennardJonesTable table{.typeCount = atomTypeCount};
    for (size_t pair = 0; pair < width * width; ++pair) {
        const auto& [function, parameters, parametersB] = types[pair];
        in.require(forceField.functions[function].isNonbonded, "nonbonded parameters are missing");
        in.require(parameters == types[pair % width * width + pair / width].parameters,
                   "the nonbonded parameters are not symmetric");
        if (forceField.functions[function].layout == "rrr")
            refusals.add("[ defaults ] nbfunc 2 (Buckingham)");
        table.pairs.push_back({parameters[0], parameters[1]});
    }
    return table;
}

void checkGeometry(const Cursor& in, Interaction kind, const InteractionParameters& p, Refusals& refusals)
{
    if (kind == Interaction::Settle)
        in.require(p[1] > 0 && p[1] < 2 * p[0], "the lengths in [ settles ] make no triangle");
    if (kind == Interaction::Constraint) {
        in.require(p[0] >= 0, "a constraint has a negative length");
        if (p[0] == 0) refusals.add("[ constraints ] of length 0 (flexible constraints)");
    }
}

/// Each site has as many entries in a row as each of them says.
void checkMeanSites(const Cursor& in, const InteractionList& list, const ForceField& forceField)
{
    for (int first = 0, end = 0; first < list.size(); first = end) {
        while (end < list.size() && list.atomsOf(end)[0] == list.atomsOf(first)[0])
            ++end;
        in.require(forceField.types[list.parameterSet[first]].parameters[1] == end - first,
                   "a site of [ virtual_sitesn ] is constructed twice, or from a wrong number of atoms");
    }
}

} // namespace

ForceField readForceField(Cursor& in, Refusals& refusals)
{
    ForceField forceField;
    listFunctions(in.version, [&](const Function& function) { forceField.functions.push_back(function); });
    const int atomTypeCount = in.integer();
    forceField.types.resize(in.count("i"));
    for (ForceField::Type& type : forceField.types)
        type.function = in.index(forceField.functions.size(), "an interaction function");
    refusals.addIf(in.floating(8) != 12, "[ defaults ] with a repulsion power other than 12");
    forceField.coulomb14Scale = in.real();
    for (ForceField::Type& type : forceField.types)
        readParameters(in, forceField.functions[type.function], type);
    forceField.lennardJones = lennardJonesOf(in, forceField, atomTypeCount, refusals);
    return forceField;
}

Interactions readInteractions(Cursor& in, const ForceField& forceField, int atomCount)
{
    Interactions interactions;
    for (int number = 0; number < std::ssize(forceField.functions); ++number) {
        const Function& function = forceField.functions[number];
        const int length = in.count("i");
        if (length == 0) continue;
        if (!function.kind) {
            in.require(!function.name.empty(), "an energy term has a list of atoms");
            interactions.refusals.add(std::string(function.name));
            in.skip("i", length);
            continue;
        }
        interactions.hasBondConstraints |= function.isBondConstraint;
        InteractionList& list = interactions.lists.emplace_back(InteractionList{.kind = *function.kind});
        const int width = atomsIn(list.kind);
        in.require(length % (width + 1) == 0, "a list of interactions has a wrong length");
        for (int n = 0; n < length / (width + 1); ++n) {
            const int type = in.integer();
            if (type == -1 && list.kind == Interaction::Connection) {
                in.skip("ii"); // what is left of a bond that QM/MM or a neural network has taken over
                continue;
            }
            in.checkIndex(type, forceField.types.size(), "an interaction type");
            in.require(forceField.types[type].function == number, "an interaction has another's parameters");
            checkGeometry(in, list.kind, forceField.types[type].parameters, interactions.refusals);
            list.parameterSet.push_back(type);
            for (int earlier = 0; earlier < width; ++earlier) {
                const int atom = in.index(atomCount, "an atom of an interaction");
                in.require(std::count(list.atoms.end() - earlier, list.atoms.end(), atom) == 0,
                           "an interaction names an atom twice");
                list.atoms.push_back(atom);
            }
        }
        if (list.kind == Interaction::VirtualSiteN) checkMeanSites(in, list, forceField);
        if (list.size() == 0) interactions.lists.pop_back();
    }
    return interactions;
}

} // namespace quadrille::tpr
