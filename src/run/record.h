// The lines that make the log a record of the run. Scripts written for GROMACS look for their first words.
#pragma once

#include "nbnxm/plan/list_plan.h"
#include "run/run.h"

namespace quadrille {

/// The local date and time, such as "Tue Dec  1 09:30:00 2026".
std::string dateAndTime();

/// The nodes and their cores, and the first rank's host, process and folder. All ranks call it together.
std::string describeHosts(const Communicator& ranks, const CpuDescription& cpu,
                          const std::filesystem::path& folder);

/// The grid, the path of the halos, and each rank's device, of which `device` describes this one's. All ranks
/// call it together. It is empty for one rank.
std::string describeDomains(const Domain& domain, const DevicePath& path, const std::string& device);

/// A line on the system, and a few on its pair list.
std::string describeRun(const RunInput& input, const ListPlan& plan, const DeviceTraits& device);

/// The listing under its heading. Nothing if the run appends to a log whose latest listing is the same.
std::string describeParameters(const std::string& listing, const std::filesystem::path& appendedLog);

/// In the form that GROMACS gives them. Empty if there are none.
std::string describeWarnings(std::span<const ConstraintWarning> warnings, const RunSettings& settings);

/// A line for each group that is annealed, with its temperature at a time in ps, and then an empty one.
std::string describeAnnealing(const RunSettings& settings, double time);

/// GROMACS's line of all seven, where `moment` is "Initial" or "Current".
std::string describeLambdas(std::string_view moment, const Lambdas& lambdas);

/// The perturbed atoms, and the lambdas at the step that a run starts from. Empty without free energy.
std::string describeAlchemy(const RunInput& input, const Lambdas& first);

} // namespace quadrille
