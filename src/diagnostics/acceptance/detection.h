// Which GPUs a rank checks, and what is wrong with those that it can't.
#pragma once

#include "diagnostics/acceptance/report.h"
#include "hardware/inventory.h"
#include "hardware/launcher.h"

#include <filesystem>

namespace quadrille::acceptance {

/// A device that has opened, for the other items to check.
struct Subject {
    std::unique_ptr<Device> device;
    std::string name;
    std::optional<ListedGpu> gpu;
    bool isBroken = false; ///< it has thrown an error
};

struct Detection {
    std::vector<Finding> findings;
    std::vector<Subject> subjects; ///< first the one that mdrun would give this rank
};

struct DetectionRequest {
    Backend backend = Backend::Cuda;
    bool isRequired = false;    ///< so that its absence is a failure
    std::vector<int> wantedIds; ///< empty for all
    NodePlace place;
    std::string cacheFolder;
    std::filesystem::path pciDevices; ///< Linux's folder of them; empty not to look
};

/// Opens and probes this rank's share of a back end's devices. The node's ranks cover them all.
Detection detect(const Inventory& inventory, const DetectionRequest& request);

/// Given the findings of all ranks, fails those that have no device if another has: they can't run together.
void requireDevicesOnAllRanks(Item& detection);

} // namespace quadrille::acceptance
