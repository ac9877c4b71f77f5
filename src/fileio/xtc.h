// GROMACS's compressed trajectory.
#pragma once

#include "core/run_input.h"
#include "fileio/output_file.h"

namespace quadrille {

class XtcWriter {
public:
    /// Positions are rounded to multiples of 1/precision nm.
    XtcWriter(const std::filesystem::path& path, double precision, std::int64_t keptBytes = 0)
        : file_(path, keptBytes), precision_(precision)
    {
    }

    /// Appends the frame's box and positions.
    void write(const Frame& frame);

    [[nodiscard]] const OutputFile& file() const { return file_; }

private:
    OutputFile file_;
    double precision_;
};

} // namespace quadrille
