// dhdl.xvg. Programs that analyse it take the temperature and the lambdas from its subtitle and its legends.
#pragma once

#include "fileio/dhdl_table.h"
#include "fileio/output_file.h"

namespace quadrille {

class DhdlWriter {
public:
    DhdlWriter(const std::filesystem::path& path, const RunSettings& settings, std::int64_t keptBytes = 0);

    /// Appends a row, if the step is a multiple of nstdhdl.
    void observe(const Energies& energies);

    [[nodiscard]] const OutputFile& file() const { return file_; }

private:
    DhdlTable table_;
    OutputFile file_;
};

/// Whether the rows of a run with these settings would fit under the file's legends. Throws InputError if the
/// file can't be read.
bool hasDhdlColumnsOf(const std::filesystem::path& path, const RunSettings& settings);

} // namespace quadrille
