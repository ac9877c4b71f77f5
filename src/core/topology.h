// What a system is made of. Atoms are numbered from 0 through the whole system.
#pragma once

#include "core/alchemy.h"
#include "core/interactions.h"

#include <string>

namespace quadrille {

/// A set of axes has 1 for x, 2 for y and 4 for z.
inline constexpr int allAxes = 7;

/// It has no padding, as atoms are compared by their bytes.
struct Atom {
    double mass = 0;     ///< u; zero for a virtual site
    double charge = 0;   ///< e
    int type = 0;        ///< its row in the LennardJonesTable
    int energyGroup = 0; ///< its index in Topology::energyGroups, if there are any
    int comGroup = 0;    ///< the one of comm-grps that it is in
    int frozenAxes = 0;  ///< those that it may not move along
    /// Its index in Topology::perturbations, if its states A and B differ. It then has no charge here and a
    /// type without LJ, so that only the alchemy gives it pair forces, and its mass is that of the first
    /// step.
    int perturbation = -1;
    int accelerationGroup = 0; ///< the one of acc-grps that it is in

    [[nodiscard]] bool isPerturbed() const { return perturbation >= 0; }

    /// In 1/u; zero for a particle that no force moves.
    [[nodiscard]] double inverseMass() const { return mass > 0 && frozenAxes != allAxes ? 1 / mass : 0; }
    [[nodiscard]] bool isFrozenAlong(int axis) const { return (frozenAxes >> axis & 1) != 0; }
};

/// V(r) = c12/r^12 - c6/r^6
struct LennardJones {
    double c6 = 0;  ///< kJ/mol nm^6
    double c12 = 0; ///< kJ/mol nm^12
};

struct LennardJonesTable {
    int typeCount = 0;
    std::vector<LennardJones> pairs; ///< typeCount x typeCount, symmetric

    [[nodiscard]] const LennardJones& operator()(int a, int b) const
    {
        return pairs[static_cast<size_t>(a) * typeCount + b];
    }
};

/// For each atom, the other atoms that it has no nonbonded interaction with. Symmetric, without repeats.
struct Exclusions {
    std::vector<int> starts{0}; ///< where each atom's partners begin, then where the last one's end
    std::vector<int> partners;

    [[nodiscard]] std::span<const int> of(int atom) const
    {
        return std::span(partners).subspan(starts[atom], starts[atom + 1] - starts[atom]);
    }

    /// From pairs in any order. Repeats, and pairs of an atom with itself, are dropped.
    static Exclusions fromPairs(int atomCount, std::span<const std::array<int, 2>> pairs);
};

/// How files and messages name an atom.
struct AtomLabel {
    int name = 0, residueName = 0; ///< indices into Topology::names
    int residueNumber = 1;
};

struct Topology {
    std::string title;
    std::vector<Atom> atoms;
    LennardJonesTable lennardJones;
    Exclusions exclusions;
    std::vector<InteractionList> interactions; ///< at most one of each kind; empty ones only in a share
    double coulomb14Scale = 1;                 ///< fudgeQQ
    bool periodicMolecules = false;            ///< whether a molecule may be bonded to its own image
    bool hasBondConstraints = false;           ///< whether any of [ constraints ] has function 1
    std::vector<CorrectionMap> correctionMaps;
    std::vector<SplinePiece> splinePieces;   ///< of all the tables of tabulated interactions
    std::vector<std::string> energyGroups;   ///< their names: none, or at least two
    std::vector<Perturbation> perturbations; ///< all different
    std::vector<AtomLabel> labels;
    std::vector<std::string> names;

    // One rank's share of a system has its home atoms, and then copies of others.
    std::vector<int> globalNumbers; ///< of each atom in the whole system; empty if this is the whole
    int copyCount = 0;

    /// What an outline keeps of the atoms and the interactions that it leaves out: see outline.h.
    struct Omitted {
        int atomCount = 0;
        double mass = 0;
        std::array<int, interactionKinds.size()> interactionCounts{}; ///< by kind
    };
    Omitted omitted;

    [[nodiscard]] bool isOutline() const { return omitted.atomCount > 0; }
    [[nodiscard]] int atomCount() const { return static_cast<int>(atoms.size()) + omitted.atomCount; }
    [[nodiscard]] int homeCount() const { return atomCount() - copyCount; }
    [[nodiscard]] int globalNumber(int atom) const
    {
        return globalNumbers.empty() ? atom : globalNumbers[atom];
    }

    /// In u.
    [[nodiscard]] double mass() const;

    /// The number of interactions of this kind.
    [[nodiscard]] int countOf(Interaction kind) const;

    /// Whether it has a list of any such kind.
    [[nodiscard]] bool has(bool (*isSuch)(Interaction)) const;

    /// The list of this kind, or null.
    [[nodiscard]] const InteractionList* find(Interaction kind) const;

    /// Of any atom, perturbed or not.
    [[nodiscard]] Perturbation endsOf(const Atom& atom) const
    {
        if (atom.isPerturbed()) return perturbations[atom.perturbation];
        return {{atom.mass, atom.mass}, {atom.charge, atom.charge}, {atom.type, atom.type}};
    }

    /// Whether the nth of a list depends on lambda. A 1-4 pair also does through its atoms.
    [[nodiscard]] bool isPerturbed(const InteractionList& list, int n) const;
    [[nodiscard]] bool hasPerturbedForces() const;
    [[nodiscard]] bool hasPerturbedMasses() const;

    /// For estimates of errors: with the larger charge and the more repulsive type of its states A and B.
    [[nodiscard]] Atom atItsStrongest(Atom atom) const;

    /// Such as "atom 17 (OW of SOL 6)", counting from 1 as users do.
    [[nodiscard]] std::string describe(int atom) const;
};

} // namespace quadrille
