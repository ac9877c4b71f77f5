// What the machine has, and what we make of it.
#pragma once

#include "hardware/cpu.h"
#include "hardware/policy.h"

namespace quadrille {

struct ListedGpu {
    int id = 0; ///< CUDA's cards come first, under their own numbers; OpenCL's devices follow
    GpuDescription description;
    Verdict verdict;
};

struct Note {
    std::string text;
    bool isWarning = false;         ///< a run shows it on the terminal as well as in the log
    std::optional<Backend> backend; ///< if it tells what the search for that one's devices met with
    bool isFault = false;           ///< a driver failed, rather than found nothing
};

struct Inventory {
    CpuDescription cpu;
    std::vector<ListedGpu> gpus;
    std::vector<Note> notes;
};

std::string hostName();

/// Adds the GPUs, judged but not yet probed, and notes on whatever is missing or overridden. If only CUDA
/// is `wanted`, no OpenCL driver is loaded. `clusterSize` is 0 unless the user forces one.
void detectGpus(Inventory& inventory, const Environment& environment, std::optional<Backend> wanted,
                int clusterSize);

/// Everything, with each usable device probed in both modes: what `quadrille devices` shows.
Inventory takeInventory(const Environment& environment, int clusterSize = 0);

} // namespace quadrille
