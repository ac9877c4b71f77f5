// AWH's section of a checkpoint, as GROMACS has it. Our own checkpoints have it too, so that GROMACS can go
// on from them, but we go by their trailer, which has the history to the bit.
#pragma once

#include "core/run_state.h"
#include "fileio/tpr/cursor.h"
#include "fileio/xdr.h"

namespace quadrille::cpt {

/// What the header says of the section.
inline int awhMaskFor(const RunSettings& settings)
{
    constexpr int partCount = 10;
    return settings.awh ? (1 << partCount) - 1 : 0;
}

void encodeAwh(XdrEncoder& out, const ForceHistory& arrays, const RunSettings& settings);
void decodeAwh(tpr::Cursor& in, int fileVersion, const AwhSettings& settings, ForceHistory& arrays);

} // namespace quadrille::cpt
