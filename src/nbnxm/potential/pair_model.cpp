#include "nbnxm/potential/pair_model.h"

#include "core/units.h"
#include "nbnxm/kernels/scalar_potential.h"
#include "nbnxm/potential/ewald_split.h"
#include "nbnxm/potential/split_shape.h"

#include <map>

namespace quadrille {
namespace {

Float2 toFloat2(double x, double y)
{
    return {static_cast<float>(x), static_cast<float>(y)};
}

double reactionFieldK(const NonbondedSettings& s)
{
    if (s.coulomb != CoulombForm::ReactionField) return 0;
    const double screening =
        s.epsilonRf == 0 ? 0.5 : (s.epsilonRf - s.epsilonR) / (2 * s.epsilonRf + s.epsilonR);
    return screening / std::pow(s.coulombCutoff, 3);
}

double reactionFieldC(const NonbondedSettings& s)
{
    if (s.coulomb == CoulombForm::PlainCutoff || s.hasCoulombMesh()) return 0;
    return 1 / s.coulombCutoff + reactionFieldK(s) * s.coulombCutoff * s.coulombCutoff;
}

/// The force switch makes the force and its slope vanish at the cut-off, and the shift the potential.
ModifiedPower modifiedPower(const NonbondedSettings& s, int n)
{
    const double rc = s.vdwCutoff, r1 = s.vdwSwitch, width = rc - r1;
    double a = 0, b = 0, shift = 0;
    if (s.vdwModifier == VdwModifier::ForceSwitch) {
        a = -((n + 4) * rc - (n + 1) * r1) / (std::pow(rc, n + 2) * std::pow(width, 2));
        b = ((n + 3) * rc - (n + 1) * r1) / (std::pow(rc, n + 2) * std::pow(width, 3));
    }
    if (s.vdwModifier == VdwModifier::ForceSwitch || s.vdwModifier == VdwModifier::PotentialShift)
        shift = a / 3 * std::pow(width, 3) + b / 4 * std::pow(width, 4) - std::pow(rc, -n) / n;
    return {static_cast<float>(a), static_cast<float>(b), static_cast<float>(shift)};
}

/// The topology's types in use that have LJ with any other such, or with either state of a perturbed atom.
/// The list of perturbed pairs relies on the moves of those atoms being watched.
std::vector<int> typesWithLj(const Topology& topology)
{
    const LennardJonesTable& table = topology.lennardJones;
    std::vector<bool> used(table.typeCount);
    for (const Atom& atom : topology.atoms)
        used[atom.type] = true;
    std::vector<bool> isMet = used;
    for (const Perturbation& ends : topology.perturbations)
        isMet[ends.type[0]] = isMet[ends.type[1]] = true;
    std::vector<int> types;
    for (int a = 0; a < table.typeCount; ++a) {
        bool hasLj = false;
        for (int b = 0; used[a] && b < table.typeCount; ++b)
            hasLj = hasLj || (isMet[b] && (table(a, b).c6 != 0 || table(a, b).c12 != 0));
        if (hasLj) types.push_back(a);
    }
    return types;
}

/// What `combineLj` takes for a type, from its 6 C6 and 12 C12 with itself.
Float2 combinable(int rule, Float2 own)
{
    const double c6 = own.x, c12 = own.y;
    if (rule == ljGeometric) return toFloat2(std::sqrt(c6), std::sqrt(c12));
    if (c12 == 0) return {0, 0};
    const double sigma6 = c12 / (2 * c6);
    return toFloat2(std::pow(sigma6, 1.0 / 6) / 2, std::sqrt(c6 / sigma6));
}

/// Sets `ljOfType` by this rule, and says whether that gives the whole table to within its rounding.
bool fitRule(PairModel& model, int rule)
{
    constexpr float tolerance = 2e-6F;
    const auto close = [](float a, float b) { return std::abs(a - b) <= tolerance * std::abs(b); };
    const size_t n = model.variant.typeCount;
    model.ljOfType.clear();
    for (size_t type = 0; type < n; ++type)
        model.ljOfType.push_back(combinable(rule, model.ljTable[type * n + type]));
    for (size_t pair = 0; pair < n * n; ++pair) {
        const Float2 i = model.ljOfType[pair / n], j = model.ljOfType[pair % n];
        const LjPair combined = combineLj(rule, i.x, i.y, j.x, j.y);
        if (!close(combined.c6, model.ljTable[pair].x) || !close(combined.c12, model.ljTable[pair].y))
            return false;
    }
    return true;
}

/// The table gives each pair's own LJ, which leaves `ljOfType` free for what the mesh gives it.
void addDispersionMesh(PairModel& model, const NonbondedSettings& settings)
{
    const double atZero = EwaldSplit::ofDispersion(settings).smoothEnergy(0);
    for (size_t type = 0; type < model.ljOfType.size(); ++type) {
        const Float2 own = model.ljTable[type * model.variant.typeCount + type];
        const MeshDispersion onMesh({own.x / 6.0, own.y / 12.0}, settings.mesh.dispersion);
        model.ljOfType[type] = toFloat2(onMesh.radius, onMesh.strength);
        model.ljSelfEnergies[type] = 0.5 * onMesh.c6With(onMesh) * atZero;
    }
    for (const int type : model.types)
        model.ljSelfEnergy += model.ljSelfEnergies[type];
    model.variant.ljRule = ljTabulated;
    model.variant.dispersionTerms = model.constants.smoothDispersion.termCount;
}

} // namespace

int ljEndingOf(VdwModifier modifier)
{
    if (modifier == VdwModifier::ForceSwitch) return ljForceSwitch;
    return modifier == VdwModifier::PotentialSwitch ? ljPotentialSwitch : ljCutOff;
}

double coulombFactor(const NonbondedSettings& settings)
{
    return settings.epsilonR == 0 ? 0 : coulombConstant / settings.epsilonR;
}

PairConstants pairConstants(const NonbondedSettings& settings)
{
    const double switchWidth = settings.vdwCutoff - settings.vdwSwitch;
    SmoothPart coulomb{}, dispersion{};
    if (settings.hasCoulombMesh()) {
        const EwaldSplit split = EwaldSplit::ofCoulomb(settings);
        coulomb = split.fit();
        if (settings.coulomb == CoulombForm::ShiftedEwald)
            coulomb.shift = static_cast<float>(split.tolerance / split.cutoff);
    }
    if (settings.hasDispersionMesh()) {
        // `lennardJones` has shifted all of 1/r^6, so here only the smooth part's share is put back.
        const EwaldSplit split = EwaldSplit::ofDispersion(settings);
        dispersion = split.fit();
        if (settings.vdwModifier == VdwModifier::PotentialShift)
            dispersion.shift = static_cast<float>(-split.smoothEnergy(split.cutoff * split.cutoff));
    }
    for (SmoothPart* part : {&coulomb, &dispersion})
        part->energy[0] += part->shift;
    return {.coulombCutoff2 = static_cast<float>(settings.coulombCutoff * settings.coulombCutoff),
            .ljCutoff2 = static_cast<float>(settings.vdwCutoff * settings.vdwCutoff),
            .kRf = static_cast<float>(reactionFieldK(settings)),
            .cRf = static_cast<float>(reactionFieldC(settings)),
            .switchRadius = static_cast<float>(settings.vdwSwitch),
            .inverseSwitchWidth = static_cast<float>(switchWidth > 0 ? 1 / switchWidth : 0),
            .dispersion = modifiedPower(settings, 6),
            .repulsion = modifiedPower(settings, 12),
            .smoothCoulomb = coulomb,
            .smoothDispersion = dispersion,
            .split =
                settings.split ? SplitShape(*settings.split).pairPart(settings.split->cutoff) : SplitPart{}};
}

PairModel::PairModel(const Topology& topology, const NonbondedSettings& settings)
    : constants(pairConstants(settings)), narrowing(static_cast<float>(settings.narrowing()))
{
    const std::vector<int> withLj = typesWithLj(topology);
    ownTypes.resize(topology.lennardJones.typeCount);
    // Force fields have many types that differ in their bonded terms alone.
    std::map<std::vector<double>, int> typeOfRow;
    for (const int a : withLj) {
        std::vector<double> row;
        for (const int b : withLj)
            row.insert(row.end(), {topology.lennardJones(a, b).c6, topology.lennardJones(a, b).c12});
        ownTypes[a] = typeOfRow.try_emplace(std::move(row), typeOfRow.size() + 1).first->second;
    }
    const int typeCount = variant.typeCount = static_cast<int>(typeOfRow.size()) + 1;
    ljTable.resize(static_cast<size_t>(typeCount) * typeCount);
    for (const int a : withLj)
        for (const int b : withLj) {
            const auto [c6, c12] = topology.lennardJones(a, b);
            ljTable[static_cast<size_t>(ownTypes[a]) * typeCount + ownTypes[b]] = toFloat2(6 * c6, 12 * c12);
        }

    for (const Atom& atom : topology.atoms)
        types.push_back(typeOf(atom));
    chargeScale = std::sqrt(coulombFactor(settings));
    selfEnergyOfUnitCharge =
        -0.5 * (settings.hasCoulombMesh() ? EwaldSplit::ofCoulomb(settings).smoothEnergy(0) : constants.cRf);
    if (const auto& split = settings.split)
        selfExcessOfUnitCharge =
            -0.5 * SplitShape(*split).atOrigin() / split->cutoff - selfEnergyOfUnitCharge;
    isActive.assign(types.size(), settings.listsAllAtoms);
    setCharges(topology);
    ljSelfEnergies.resize(typeCount);

    variant.hasCharges =
        settings.chargeBound > 0 || std::ranges::any_of(charges, [](float charge) { return charge != 0; });
    variant.twinCutoffs = variant.hasCharges && constants.coulombCutoff2 != constants.ljCutoff2;
    variant.ljEnding = ljEndingOf(settings.vdwModifier);
    variant.ljRule = fitRule(*this, ljGeometric)          ? ljGeometric
                     : fitRule(*this, ljLorentzBerthelot) ? ljLorentzBerthelot
                                                          : ljTabulated;
    for (int type = 0; type < typeCount && variant.ljRule == ljTabulated; ++type)
        ljOfType[type] = toFloat2(type, 0);
    variant.coulombTerms = variant.hasCharges ? constants.smoothCoulomb.termCount : 0;
    variant.splitTerms = variant.hasCharges ? constants.split.termCount : 0;
    if (settings.hasDispersionMesh()) addDispersionMesh(*this, settings);
}

bool PairModel::setCharges(const Topology& topology)
{
    activeAtoms.clear();
    charges.resize(types.size());
    double squaredCharges = 0;
    for (int atom = 0; atom < topology.atomCount(); ++atom) {
        const double charge = chargeScale * topology.atoms[atom].charge;
        squaredCharges += charge * charge;
        charges[atom] = static_cast<float>(charge);
        if (charges[atom] != 0 || types[atom] != 0 || topology.atoms[atom].isPerturbed())
            isActive[atom] = true;
        if (isActive[atom]) activeAtoms.push_back(atom);
    }
    selfEnergy = squaredCharges * selfEnergyOfUnitCharge;
    selfEnergyExcess = squaredCharges * selfExcessOfUnitCharge;
    return std::exchange(activeCount, static_cast<int>(activeAtoms.size())) < std::ssize(activeAtoms);
}

void carryFields(Parcel& parcel, PairModel& model)
{
    auto& [variant, constants, narrowing, selfEnergy, ljSelfEnergy, selfEnergyExcess, selfEnergyOfUnitCharge,
           selfExcessOfUnitCharge, chargeScale, activeAtoms, activeCount, isActive, charges, types, ownTypes,
           ljSelfEnergies, ljOfType, ljTable] = model;
    parcel(variant, constants, narrowing, selfEnergy, ljSelfEnergy, selfEnergyExcess, selfEnergyOfUnitCharge,
           selfExcessOfUnitCharge, chargeScale, activeCount, ownTypes, ljSelfEnergies, ljOfType, ljTable);
}

} // namespace quadrille
