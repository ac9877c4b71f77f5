#pragma once

#include "cli/flags/device_flags.h"
#include "cli/flags/rank_flags.h"
#include "cli/flags/set_flags.h"

namespace quadrille::cli {

struct MdrunFlags {
    RunOptions run;
    DeviceFlags device;
    RankFlags ranks;
    SetFlags set;
    bool verbose = false, backups = true;

    /// False if it printed the help or the version. Throws for flags that are wrong, or refused.
    bool parse(const CommandLine& line, bool isAlone);
};

/// Throws InputError on all the ranks of a simulation unless their input files have the same contents, and
/// their flags ask for the same steps. They all take the first rank's -v, by which they pause together.
void agreeOnRun(RunOptions& run, const DeviceFlags& device);

} // namespace quadrille::cli
