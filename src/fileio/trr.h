// GROMACS's full-precision trajectory.
#pragma once

#include "core/run_input.h"
#include "fileio/output_file.h"

namespace quadrille {

inline constexpr int trrMagicNumber = 1993;
inline constexpr std::string_view trrSignature = "GMX_trn_file";

class TrrWriter {
public:
    explicit TrrWriter(const std::filesystem::path& path, std::int64_t keptBytes = 0) : file_(path, keptBytes)
    {
    }

    /// Appends the box and whichever of the frame's vectors are present, in single precision.
    void write(const Frame& frame, double lambda = 0);

    [[nodiscard]] const OutputFile& file() const { return file_; }

private:
    OutputFile file_;
};

} // namespace quadrille
