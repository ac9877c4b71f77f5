#pragma once

#include "comm/communicator.h"

#include <functional>
#include <thread>

namespace quadrille {

/// Notices a rank of the node that has died or been stopped, wherever the others are waiting for it. A thread
/// of each counts up in memory that they share, so a rank that is only busy, as with a slow disk, is left in
/// peace.
class Pulse {
public:
    /// The node's ranks make it together. Its thread calls `onSilence` once, with a sentence that names the
    /// rank, if one has not counted for `patience` seconds. Time in which this rank was stopped too is left
    /// out. Ranks that can't share memory are not watched.
    Pulse(const Communicator& node, double patience, std::function<void(const std::string&)> onSilence);

private:
    std::jthread thread_;
};

} // namespace quadrille
