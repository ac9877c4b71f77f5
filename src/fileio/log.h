// The .log file, in the layout that scripts written for GROMACS parse.
#pragma once

#include "core/energies.h"
#include "fileio/output_file.h"

namespace quadrille {

class LogWriter {
public:
    /// `atomCount` includes virtual sites.
    LogWriter(const std::filesystem::path& path, int atomCount) : file_(path), atomCount_(atomCount) {}

    /// Appends lines of free text, then an empty one.
    void writeParagraph(std::string_view text);

    /// Appends the step, the time and the energy block.
    void write(const Energies& energies);

    /// Takes note of each step that has energies. Those that are `averaged` enter the averages.
    void observe(const Energies& energies, bool averaged);

    /// Appends the energy drift and the averages, as far as the steps observed define them.
    void writeStatistics();

    /// Appends the `Performance:` line, and returns it with its heading.
    std::string writePerformance(double nsPerDay);

private:
    struct Sample {
        std::int64_t step = 0;
        double time = 0, conservedEnergy = 0;
    };

    OutputFile file_;
    int atomCount_;
    std::int64_t observedCount_ = 0, averagedCount_ = 0;
    Sample first_, last_;
    Energies sums_;
};

} // namespace quadrille
