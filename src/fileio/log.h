// The .log file, in the layout that scripts written for GROMACS parse.
#pragma once

#include "fileio/energy_history.h"
#include "fileio/output_file.h"

#include <optional>
#include <span>

namespace quadrille {

class LogWriter {
public:
    /// `atomCount` includes virtual sites.
    LogWriter(const std::filesystem::path& path, int atomCount, std::int64_t keptBytes = 0)
        : file_(path, keptBytes), atomCount_(atomCount)
    {
    }

    /// Appends lines of free text, then an empty one.
    void writeParagraph(std::string_view text);

    /// Appends the step, the time, any whole lines of `remarks` and the energy block.
    void write(const Energies& energies, std::string_view remarks = "");

    /// Takes note of each step that has energies.
    void observe(const Energies& energies);

    /// Appends the energy drift over the steps observed, and the averages of a history with these columns.
    void writeStatistics(const EnergyHistory& history, std::span<const std::string> columns);

    /// Appends the `Time:` and `Performance:` lines under their headings. Returns them, less the last line
    /// break.
    std::string writePerformance(double coreSeconds, double wallSeconds, double nsPerDay);

    [[nodiscard]] const OutputFile& file() const { return file_; }

private:
    OutputFile file_;
    int atomCount_;
    std::optional<Energies> first_, last_;
};

} // namespace quadrille
