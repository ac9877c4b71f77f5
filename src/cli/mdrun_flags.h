#pragma once

#include "cli/checkpoint_flags.h"
#include "cli/device_flags.h"
#include "cli/rank_flags.h"

namespace quadrille::cli {

struct MdrunFlags {
    FileNames files;
    CheckpointFlags checkpoints;
    DeviceFlags device;
    RankFlags ranks;
    std::optional<std::int64_t> resetStep;
    bool resetHalfway = false, finalConfiguration = true, verbose = false, backups = true;
    bool rerunPlacesSites = false;
    std::vector<std::string> notes; ///< on flags that have no effect

    /// False if it printed the help or the version. Throws for flags that are wrong, or refused.
    bool parse(const CommandLine& line, bool isAlone);
};

} // namespace quadrille::cli
