// The force field's parameters, and the lists of interactions that refer to them.
#pragma once

#include "fileio/tpr/parts.h"

#include <optional>

namespace quadrille::tpr {

/// One of GROMACS's interaction functions.
struct Function {
    using Fields = std::array<double, 12>;

    std::optional<Interaction> kind; ///< if Quadrille has it
    std::string_view layout;         ///< of its parameters
    std::string_view name;           ///< for a refusal; empty, like `kind`, if it can't have a list
    InteractionParameters (*convert)(const Fields&) = [](const Fields& p) {
        return InteractionParameters{p[0], p[1]};
    };
    bool isBondConstraint = false, isNonbonded = false;
};

struct ForceField {
    struct Type {
        int function = 0;
        InteractionParameters parameters{}, parametersB{};
    };

    std::vector<Function> functions; ///< as this file's version numbers them
    std::vector<Type> types;
    LennardJonesTable lennardJones;
    double coulomb14Scale = 1;
};

ForceField readForceField(Cursor& in, Refusals& refusals);

/// The interactions among the atoms of a molecule, or between molecules.
struct Interactions {
    std::vector<InteractionList> lists; ///< `parameterSet` indexes ForceField::types; a kind may repeat
    Refusals refusals;
    bool hasBondConstraints = false;
};

Interactions readInteractions(Cursor& in, const ForceField& forceField, int atomCount);

} // namespace quadrille::tpr
