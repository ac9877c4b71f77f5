// The lines that make the log a record of the run. Scripts written for GROMACS look for their first words.
#pragma once

#include "comm/communicator.h"
#include "core/settings.h"
#include "hardware/cpu.h"

#include <ctime>
#include <filesystem>

namespace quadrille::cli {

/// The local date and time, such as "Tue Dec  1 09:30:00 2026".
std::string dateAndTime();

/// The nodes and their cores, and the first rank's host, process and folder. All ranks call it together.
std::string describeHosts(const Communicator& ranks, const CpuDescription& cpu);

/// The listing under its heading. Nothing if the run appends to a log whose latest listing is the same.
std::string describeParameters(const std::string& listing, const std::filesystem::path& appendedLog);

/// A line for each group that is annealed, with its temperature at a time in ps, and then an empty one.
std::string describeAnnealing(const RunSettings& settings, double time);

/// What precedes the first step, and what follows everything else if there was no error.
std::string startedLine(const RunSettings& settings);
std::string finishedLine();

/// The processor time of all threads of all ranks, from now on.
class CoreTimer {
public:
    /// The `Time:` line and its heading. All ranks call it together.
    [[nodiscard]] std::string describe(const Communicator& ranks, double wallSeconds) const;

private:
    std::clock_t start_ = std::clock();
};

} // namespace quadrille::cli
