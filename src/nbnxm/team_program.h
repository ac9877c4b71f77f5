#pragma once

#include "gpu_utils/program.h"

namespace quadrille {

/// What a file of team kernels is compiled with. See kernels/team.h.
inline Defines teamDefines(const DeviceTraits& device)
{
    // A team that meets at barriers has to be a group of its own.
    return {{"CLUSTER_SIZE", device.clusterSize},
            {"LANES", device.laneCount},
            {"TEAMS", device.laneExchange == LaneExchange::LocalMemory ? 1 : 2},
            {"INLINE_PTX", device.laneExchange == LaneExchange::InlinePtx}};
}

/// A file of kernels in which a team of a GPU's lanes works on each row of the pair list.
class TeamProgram {
public:
    TeamProgram(Device& device, std::string_view file, const Defines& defines)
        : program_(device, file, defines), teamCount_(defines.at("TEAMS")), laneCount_(defines.at("LANES")),
          teamsPerRow_(defines.contains("TEAMS_PER_ROW") ? defines.at("TEAMS_PER_ROW") : 1)
    {
    }

    /// The kernel's first parameter is the first of the rows.
    template <typename Signature>
    void launch(GroupKernel<Signature> kernel, Items rows, auto&&... arguments) const
    {
        program_.launchGroups(kernel, (rows.end - rows.begin) * teamsPerRow_ / teamCount_,
                              teamCount_ * laneCount_, rows.begin, arguments...);
    }

private:
    Program program_;
    int teamCount_, laneCount_, teamsPerRow_;
};

} // namespace quadrille
