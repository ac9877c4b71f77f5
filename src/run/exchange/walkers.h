// The simulations of a set that share AWH's biases.
#pragma once

#include "awh/walkers.h"
#include "run/exchange/company.h"

namespace quadrille {

class RunWatch;
class Simulation;
struct RunSetup;

/// Whether the folders of -multidir are walkers, as the input of the first has it. The ranks of the `job`
/// call it together.
bool areWalkers(std::span<const std::string> folders, const RunOptions& common, const Communicator& job);

/// Null for a simulation that is no walker. Walkers call it together, before any file is touched. If they
/// can't share their biases, one throws an InputError that says why, and the others throw ReplicaLost.
std::unique_ptr<Walkers> joinWalkers(const RunSetup& setup);

/// It also serves simulations that PLUMED joins. The arguments must outlive it.
std::unique_ptr<Company> companyOfWalker(const RunOptions& options, const Simulation& simulation,
                                         RunWatch& watch);

} // namespace quadrille
