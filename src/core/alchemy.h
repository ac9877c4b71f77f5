// A system that lies between two states, A and B, and how far it has come from one to the other.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

namespace quadrille {

/// The parts of the Hamiltonian that have a lambda each, in GROMACS's order. `Rest` is fep-lambdas, which
/// stands in for those that the input gives no vector. No energy follows `Temperature`.
enum class LambdaKind { Rest, Mass, Coulomb, Vdw, Bonded, Restraint, Temperature };
inline constexpr std::array lambdaKinds{LambdaKind::Rest,       LambdaKind::Mass,   LambdaKind::Coulomb,
                                        LambdaKind::Vdw,        LambdaKind::Bonded, LambdaKind::Restraint,
                                        LambdaKind::Temperature};

/// As in the name of its vector in an .mdp file, such as "coul" for coul-lambdas.
constexpr const char* nameOf(LambdaKind kind)
{
    constexpr std::array names{"fep", "mass", "coul", "vdw", "bonded", "restraint", "temperature"};
    return names[static_cast<size_t>(kind)];
}

template <typename T>
struct ByLambda {
    std::array<T, lambdaKinds.size()> values{};

    T& operator[](LambdaKind kind) { return values[static_cast<size_t>(kind)]; }
    const T& operator[](LambdaKind kind) const { return values[static_cast<size_t>(kind)]; }
    bool operator==(const ByLambda&) const = default;
};

/// Each is 0 in state A and 1 in state B.
using Lambdas = ByLambda<double>;

/// An atom in the states A and B.
struct Perturbation {
    std::array<double, 2> mass{}, charge{}; ///< u and e
    std::array<int, 2> type{};              ///< rows of the LennardJonesTable

    auto operator<=>(const Perturbation&) const = default; // NOLINT(modernize-use-nullptr): a false alarm
};

/// A value that goes linearly from A to B.
inline double between(const std::array<double, 2>& ends, double lambda)
{
    return ends[0] == ends[1] ? ends[0] : (1 - lambda) * ends[0] + lambda * ends[1];
}

enum class SoftCoreKind { Beutler, Gapsys };

/// What keeps the energy finite where an atom that appears or vanishes meets another.
struct SoftCore {
    SoftCoreKind kind = SoftCoreKind::Beutler;

    double alpha = 0;            ///< sc-alpha
    int power = 1;               ///< sc-power
    double sigma = 0.3;          ///< sc-sigma, nm: for a pair that lacks C6 or C12
    double leastSigma = 0;       ///< nm, of any other pair, if `softensCoulomb`
    bool softensCoulomb = false; ///< sc-coul

    double vdwScale = 0.85;    ///< sc-gapsys-scale-linpoint-lj
    double coulombScale = 0.3; ///< sc-gapsys-scale-linpoint-q, nm/e^2
    double gapsysSigma = 0.3;  ///< sc-gapsys-sigma-lj, nm
};

enum class DhdlEnergy { None, Total, Potential };

/// What dhdl.xvg, or the energy file in its place, is to hold.
struct DhdlSettings {
    int interval = 50;                    ///< nstdhdl; 0 means never
    int neighbours = 1;                   ///< calc-lambda-neighbors; -1 means all states
    bool hasOwnFile = true;               ///< separate-dhdl-file
    bool hasDerivatives = true;           ///< dhdl-derivatives
    DhdlEnergy energy = DhdlEnergy::None; ///< dhdl-print-energy
    int histogramSize = 0;                ///< dh-hist-size; 0 means that the energy file gets every sample
    double histogramSpacing = 0.1;        ///< dh-hist-spacing, kJ/mol
    std::optional<double> temperature;    ///< K, of the ensemble, if it has a constant one
};

/// Of AlchemySettings::chosen, in a checkpoint's ForceHistory.
inline constexpr const char* chosenLambdasName = "chosen lambdas";

struct AlchemySettings {
    std::vector<Lambdas> states; ///< from the lambda vectors; there may be none
    ByLambda<bool> isSeparate;   ///< whether the derivative is reported apart from that of `Rest`
    int state = -1;              ///< init-lambda-state, or -1 if `start` is given instead
    double start = -1;           ///< init-lambda
    double perStep = 0;          ///< delta-lambda
    int jumpInterval = 0;        ///< steps between AWH's draws of a new state; 0 if there are none
    SoftCore softCore;
    DhdlSettings dhdl;
    /// What the library's caller has set. They hold instead of `state`, `start` and `perStep`, and may change
    /// between any two steps, so a simulation that is made with them takes them for lambdas that move.
    std::optional<Lambdas> chosen;

    [[nodiscard]] Lambdas lambdasAt(std::int64_t step) const;
    /// Which way each lambda goes as the states pass through this one: 1, 0 or -1, as a mean over its sides.
    [[nodiscard]] Lambdas directionAt(int state) const;
};

/// How the Hamiltonian of one step depends on lambda, in kJ/mol.
struct LambdaEnergies {
    Lambdas lambdas;
    ByLambda<double> derivatives; ///< dH/dl; that of a kind which is not separate has been moved to `Rest`
    /// H in each of AlchemySettings::states, less H as it is. Only steps of nstdhdl, of exchanges and of
    /// jumps, and the frames of a rerun, are sure to have them.
    std::vector<double> differences;
    /// With those, if the state jumps: dH/dl in each state, along its AlchemySettings::directionAt.
    std::vector<double> slopes;
    std::optional<int> state; ///< if it jumps
};

} // namespace quadrille
