#pragma once

#include "hardware/inventory.h"

namespace quadrille {

/// "CPU", "CUDA" or "OpenCL".
std::string_view nameOf(Backend backend);

/// Whole lines: the CPU, each device with its reason and remedy, then the notes.
std::string asText(const Inventory& inventory);

/// docs/devices.md gives the format.
std::string asJson(const Inventory& inventory);

} // namespace quadrille
