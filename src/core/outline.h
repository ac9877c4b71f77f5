// An outline is a description of a system without anything that it lists by atom or by interaction. Of
// several ranks, only the first needs more than that.
#pragma once

#include "core/parcel.h"
#include "core/run_state.h"

namespace quadrille {

/// Its lists of interactions have only their kinds and parameter sets. Its counts and its mass are still
/// those of the whole.
Topology outlineOf(const Topology& topology);

Frame outlineOf(const Frame& frame);
RunInput outlineOf(const RunInput& input);
RunState outlineOf(const RunState& state);

void carryFields(Parcel& parcel, CouplingState& state);
void carryFields(Parcel& parcel, Frame& frame);
void carryFields(Parcel& parcel, RunInput& input);
void carryFields(Parcel& parcel, RunState& state);

} // namespace quadrille
