// A part of quadrille.hpp: a system of atoms, and the form of their potential.
#pragma once

#include <quadrille/parts/base.hpp>

#include <span>

namespace quadrille {
inline namespace v1 {

enum class CombinationRule { LorentzBerthelot = QDR_LORENTZ_BERTHELOT, Geometric = QDR_GEOMETRIC };

enum class Coulomb {
    Pme = QDR_COULOMB_PME,
    ReactionField = QDR_COULOMB_REACTION_FIELD,
    ShiftedCutoff = QDR_COULOMB_SHIFTED_CUTOFF,
    PlainCutoff = QDR_COULOMB_PLAIN_CUTOFF,
};

enum class LjModifier {
    PotentialShift = QDR_LJ_POTENTIAL_SHIFT,
    Unmodified = QDR_LJ_UNMODIFIED,
    ForceSwitch = QDR_LJ_FORCE_SWITCH,
    PotentialSwitch = QDR_LJ_POTENTIAL_SWITCH,
};

/// Views of the caller's arrays, which a Calculator copies. Whatever the system lacks is left empty.
struct System {
    std::span<const double> charges{};

    // Lennard-Jones is either 4 epsilon ((sigma/r)^12 - (sigma/r)^6), with each atom's own two numbers,
    std::span<const double> sigmas{}, epsilons{};
    CombinationRule combinationRule = CombinationRule::LorentzBerthelot;
    // or c12/r^12 - c6/r^6, with each atom's type and two square, symmetric tables.
    std::span<const int> types{};
    std::span<const double> c6{}, c12{};

    std::span<const int> exclusions{}; ///< two atoms for each pair, in any order

    /// Two atoms for each pair, such as a 1-4 pair, that is excluded and has plain Coulomb and Lennard-Jones
    /// terms instead, at any distance.
    std::span<const int> scaledPairs{};
    std::span<const double> coulombScales{}, ljScales{};  ///< one for each of those, or else all are 1
    std::span<const double> pairSigmas{}, pairEpsilons{}; ///< likewise, or else those of the two atoms
};

struct Options {
    double cutoff = 1;
    Coulomb coulomb = Coulomb::Pme;
    double pmeTolerance = 1e-4; ///< the relative error of the Coulomb forces
    double epsilonR = 1;        ///< the relative permittivity
    double epsilonRf = 0;       ///< that beyond a reaction field's cut-off; 0 for infinity
    LjModifier ljModifier = LjModifier::PotentialShift;
    double ljCutoff = 0; ///< 0 for `cutoff`
    double ljSwitch = 0; ///< where a switch begins
    Execution execution{};
    double pmeCutoff = 0;              ///< where PME's sum over pairs ends; 0 leaves it to the library
    int periodicAxes = 3;              ///< 2 for a slab, which repeats along the first two box vectors alone
    bool dispersionCorrection = false; ///< for Lennard-Jones beyond its cut-off
};

/// The terms of a .tpr that a Calculator leaves out unless it is asked for them.
struct TprTerms {
    bool dispersionCorrection = false;
    bool pairs14 = false;
};

namespace detail {

inline Handle<qdr_system> toHandle(const System& s)
{
    const bool hasSigmas = !s.sigmas.empty() || !s.epsilons.empty();
    const bool hasTable = !s.types.empty() || !s.c6.empty() || !s.c12.empty();
    if (hasSigmas && hasTable)
        throw ArgumentError("Give sigmas and epsilons, or types, c6 and c12, not both.");
    const std::size_t size = !s.charges.empty() ? s.charges.size()
                             : hasTable         ? s.types.size()
                                                : s.sigmas.size();
    if (size == 0) throw ArgumentError("The system has no atoms: give charges, sigmas or types.");

    const int count = countOf("The system", size);
    auto system = make(qdr_system_destroy, qdr_system_create, count);
    if (!s.charges.empty()) check(qdr_system_set_charges(system.get(), count, s.charges.data()));
    if (hasSigmas) {
        requireSize("sigmas", s.sigmas.size(), size);
        requireSize("epsilons", s.epsilons.size(), size);
        check(qdr_system_set_lj(system.get(), count, s.sigmas.data(), s.epsilons.data(),
                                static_cast<int>(s.combinationRule)));
    }
    if (hasTable) {
        std::size_t side = 1;
        while (side * side < s.c6.size())
            ++side;
        requireSize("types", s.types.size(), size);
        requireSize("c6, which is square,", s.c6.size(), side * side);
        requireSize("c12", s.c12.size(), side * side);
        check(qdr_system_set_lj_table(system.get(), count, s.types.data(), countOf("c6", side), s.c6.data(),
                                      s.c12.data()));
    }
    check(qdr_system_set_exclusions(system.get(), countOf("exclusions", s.exclusions.size(), 2),
                                    s.exclusions.data()));

    const int pairCount = countOf("scaled_pairs", s.scaledPairs.size(), 2);
    const auto byPair = [&](const char* name, std::span<const double> values) -> const double* {
        if (values.empty()) return nullptr;
        requireSize(name, values.size(), s.scaledPairs.size() / 2);
        return values.data();
    };
    check(qdr_system_set_scaled_pairs(system.get(), pairCount, s.scaledPairs.data(),
                                      byPair("coulomb_scales", s.coulombScales),
                                      byPair("lj_scales", s.ljScales), byPair("pair_sigmas", s.pairSigmas),
                                      byPair("pair_epsilons", s.pairEpsilons)));
    return system;
}

inline Handle<qdr_options> toHandle(const Options& o)
{
    auto options = toHandle(o.execution);
    const auto set = [&](int option, double x) { check(qdr_options_set_real(options.get(), option, x)); };
    check(qdr_options_set_int(options.get(), QDR_OPTION_COULOMB, static_cast<int>(o.coulomb)));
    check(qdr_options_set_int(options.get(), QDR_OPTION_LJ_MODIFIER, static_cast<int>(o.ljModifier)));
    set(QDR_OPTION_CUTOFF, o.cutoff);
    set(QDR_OPTION_PME_TOLERANCE, o.pmeTolerance);
    set(QDR_OPTION_EPSILON_R, o.epsilonR);
    set(QDR_OPTION_EPSILON_RF, o.epsilonRf);
    set(QDR_OPTION_LJ_CUTOFF, o.ljCutoff);
    set(QDR_OPTION_LJ_SWITCH, o.ljSwitch);
    set(QDR_OPTION_PME_CUTOFF, o.pmeCutoff);
    check(qdr_options_set_int(options.get(), QDR_OPTION_PERIODIC_AXES, o.periodicAxes));
    check(
        qdr_options_set_int(options.get(), QDR_OPTION_DISPERSION_CORRECTION, o.dispersionCorrection ? 1 : 0));
    return options;
}

inline Handle<qdr_options> toHandle(const Execution& execution, const TprTerms& t)
{
    auto options = toHandle(execution);
    check(
        qdr_options_set_int(options.get(), QDR_OPTION_DISPERSION_CORRECTION, t.dispersionCorrection ? 1 : 0));
    check(qdr_options_set_int(options.get(), QDR_OPTION_PAIRS_14, t.pairs14 ? 1 : 0));
    return options;
}

} // namespace detail

} // namespace v1
} // namespace quadrille
