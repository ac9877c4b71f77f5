// The terms of the energy file of a run that goes on from a checkpoint.
#pragma once

#include "fileio/cpt.h"
#include "run/files.h"

namespace quadrille {

/// The energy of PLUMED's biases. GROMACS's files have no such term.
inline constexpr const char* plumedTerm = "PLUMED";

struct ContinuedTerms {
    std::vector<std::string> names; ///< of the file's columns; empty for all of the run's terms
    std::string note;               ///< for the user, unless those are all, and the same as before
};

/// For appending to the first `keptBytes` of `file`. Throws InputError unless that has the terms of this
/// input, as any supported GROMACS or any release of ours writes them.
ContinuedTerms termsToAppend(const RunInput& input, const Checkpoint& start,
                             const std::filesystem::path& file, std::int64_t keptBytes);

/// For a new numbered part. `wasInParts` says whether the checkpoint's outputs are numbered parts too.
ContinuedTerms termsOfNewPart(const RunInput& input, const Checkpoint& start, const RunFiles& files,
                              bool wasInParts);

/// The checkpoint's samples of dH/dl, unless the last part went on to write them in a frame of its own.
DhdlSamples samplesOfNewPart(const RunInput& input, const Checkpoint& start, const RunFiles& files);

} // namespace quadrille
