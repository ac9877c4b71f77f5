// What the built-in systems have in common.
#pragma once

#include "core/run_input.h"

#include <initializer_list>

namespace quadrille {

struct LjType {
    double sigma = 0;   ///< nm
    double epsilon = 0; ///< kJ/mol
};

inline constexpr LjType waterOxygen{0.316557, 0.650194};

/// Of rigid SPC/E molecules. The oxygen's type is 0, and type 1 has no LJ.
Topology waterTopology(int moleculeCount);

/// With the geometric combination rule.
LennardJonesTable combineLjTypes(const std::vector<LjType>& types);

/// Appends an interaction to a list that has a single parameter set.
void addInteraction(InteractionList& list, std::initializer_list<int> atoms);

/// Wraps the positions into a rectangular box with these edges.
void putInBox(Frame& frame, Vec3 edges);

/// From the Maxwell-Boltzmann distribution.
void drawVelocities(RunInput& input, double temperature);

/// Sets both cut-offs and the time step, and couples the system to a thermostat.
void setUpLiquid(RunInput& input, double cutoff, double timeStep, double temperature, int constraintCount);

} // namespace quadrille
