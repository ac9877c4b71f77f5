// The run whose every bit is known: the solution of systems/systems.h, on a reproducible device.
#pragma once

#include "diagnostics/digests.h"

namespace quadrille::acceptance {

/// Up to here every stage of every step is known. Later only the energies are, and a frame at each multiple.
inline constexpr int lastWatchedStep = 100;
/// By then a GPU runs as far ahead of the host as it ever does, and the atoms have been wrapped into the box.
inline constexpr int lastKnownStep = 1000;

/// The interval of its frames changes no bit, but a step with a frame is never part of a graph.
RunInput knownInput(int lastStep, int frameInterval);

/// What the release holds every device to, in the form of `asText`. admin/write-digests makes its file.
extern const char* const knownDigests;

/// What they would be if they were made on this device.
Digests makeKnownDigests(Device& device);

} // namespace quadrille::acceptance
