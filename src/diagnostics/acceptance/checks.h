// The items of the checklist, each on one device. Unless it says otherwise, a check throws the device's
// errors.
#pragma once

#include "comm/device_exchange.h"
#include "comm/device_path.h"
#include "diagnostics/acceptance/known_run.h"
#include "diagnostics/acceptance/report.h"
#include "diagnostics/verification.h"

namespace quadrille::acceptance {

/// How much a check gives a device to do.
struct Workload {
    int waterAtoms, stepCount, polymerAtoms;
    int knownStepCount;
};

inline constexpr Workload cpuWorkload{3000, 100, 12'000, lastWatchedStep};
inline constexpr Workload gpuWorkload{48'000, 400, 192'000, lastKnownStep};

/// Builds and runs all the kernels of a step, with the mesh's transforms.
Finding checkCompilation(Device& device, Workload workload);

Finding checkAccuracy(Device& device, std::span<const Verification> systems);

/// The run of known_run.h, on a reproducible device. A failure names the first step and stage that differ.
Finding checkDigests(Device& device, Workload workload, const Digests& known);

/// The kernels' timers against the host's clock. Nothing else should be using the card.
Finding checkTimers(Device& device, Workload workload);

/// Repeats one run for `seconds`, and at least once.
Finding checkStress(Device& device, Workload workload, double seconds);

/// Poly-CH2 at its best, as `ns_per_day`. Whether that is enough is for a Baseline to say.
Finding measureSpeed(Device& device, Workload workload);

/// `isOn` is what the driver says, and `isWanted` what the user does.
Finding checkMps(std::optional<bool> isOn, std::optional<bool> isWanted);

// Several ranks call these together.

/// `card` are the ranks that use this one's card. A device's error is a failure, and is not thrown.
Finding checkSharing(Device& device, Workload workload, const Communicator& card);

/// Round a ring of the ranks, by the path that has been set for them.
Finding checkExchange(Device& device, const Communicator& ranks, const DevicePath& path);

/// Each pair of a node's peers in turn, in graphs. Both ranks of a pair have a finding.
std::vector<Finding> checkPeers(Device& device, const Communicator& ranks, const DevicePath& path);

/// On a reproducible device. Only the first rank has a finding.
std::optional<Finding> checkRanks(Device& device, Workload workload, const Communicator& ranks);

} // namespace quadrille::acceptance
