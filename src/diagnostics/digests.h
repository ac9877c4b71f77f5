// Short sums of every bit that each stage of a step gives, by which two runs can be told apart.
#pragma once

#include "context/report.h"
#include "gpu_utils/device.h"

#include <map>

namespace quadrille {

/// In the order in which a step gives them, so that a wrong one spoils only those after it.
enum class Stage {
    Input, ///< as the host has built it
    Start, ///< the atoms and the box, once the device has constrained and wrapped them
    Sites,
    Pairs,
    Mesh,
    Bonded,
    Forces, ///< their sum, after those on virtual sites have been passed on
    Potential,
    Positions, ///< this and the next two are what the step leaves for the next
    Velocities,
    Box,
    Observables, ///< the kinetic energy, the virial and all that follows from them
};

/// Such as "the mesh's forces".
std::string_view describe(Stage stage);

/// A step, and a stage of it.
using Moment = std::pair<std::int64_t, Stage>;
using Digests = std::map<Moment, std::uint32_t>;

/// Of the values as files hold them: in single precision, where a C library's last bit does not show.
std::uint32_t digestOfFloats(std::span<const double> values);

/// Adds those of the report's frame and energies.
void addDigests(const Report& report, const Topology& topology, Digests& digests);

/// Runs the input as mdrun does. Each step that is due for a frame or for energies has their digests. A run
/// that blows up throws, and leaves those up to then. `frames` gets the frames.
void digestRun(Device& device, const RunInput& input, Digests& digests, std::vector<Frame>& frames);

/// Computes the pair forces of a run's frames again: alone, with the mesh's, and with the bonded ones.
void digestPartsOfForces(Device& device, const RunInput& input, std::span<const Frame> frames,
                         Digests& digests);

/// The first of those found that is not known, or has another value.
std::optional<Moment> firstDifference(const Digests& found, const Digests& known);

/// A line for each step, such as "12 sites=0a1b2c3d forces=4e5f6a7b".
std::string asText(const Digests& digests);
Digests digestsFromText(std::string_view text);

} // namespace quadrille
