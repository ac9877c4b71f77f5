// GROMACS's full-precision trajectory.
#pragma once

#include "core/run_input.h"
#include "fileio/output_file.h"

namespace quadrille {

class TrrWriter {
public:
    explicit TrrWriter(const std::filesystem::path& path) : file_(path) {}

    /// Appends the box and whichever of the frame's vectors are present, in single precision.
    void write(const Frame& frame);

private:
    OutputFile file_;
};

} // namespace quadrille
