#pragma once

#include "comm/communicator.h"
#include "gpu_utils/particles.h"

namespace quadrille {

/// Lets every rank know, within a step, whether any of them has raised `staleListFault`. A GPU is kept busy
/// meanwhile. All ranks make each call together.
class StaleVote {
public:
    StaleVote(Device& device, Communicator ranks) : device_(device), ranks_(std::move(ranks)) {}

    /// After the halo's stream has been forked from all that may raise the fault.
    void start(Particles& particles);

    /// If any rank has raised it, it is raised on all that have no other.
    [[nodiscard]] bool finish(Particles& particles);

private:
    Device& device_;
    Communicator ranks_;
    std::shared_ptr<std::byte> pinned_;
};

} // namespace quadrille
