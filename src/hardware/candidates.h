// Which of the listed GPUs a run may use, and in what order it tries them.
#pragma once

#include "hardware/inventory.h"
#include "hardware/selection.h"

namespace quadrille {

/// The ids of -gpu_id or GMX_GPU_ID, sorted; empty if neither is given. Throws InputError.
std::vector<int> wantedGpuIds(const DeviceRequest& request, const Environment& environment);

/// The ids of the usable devices of this back end, the best first. If `wantedIds` is not empty, only those;
/// then it throws DeviceError, with the report, for one that does not exist or is of the other back end.
std::vector<int> rankCandidates(const Inventory& inventory, std::optional<Backend> backend,
                                std::span<const int> wantedIds);

/// By -gputasks. Throws InputError unless that has an id for every rank of the node.
int gpuIdOfRank(const DeviceRequest& request, int nodeRank, int nodeRankCount);

/// The usable GPUs of the same kind as `id` that -gpu_id or -gputasks allow, itself included.
std::vector<int> offeredGpuIds(const Inventory& inventory, const DeviceRequest& request,
                               const Environment& environment, int id);

/// The candidates in the order that one rank should try them, so that the node's ranks spread over the best.
std::vector<int> dealCandidates(std::vector<int> ids, const Inventory& inventory, int nodeRank,
                                int nodeRankCount);

} // namespace quadrille
