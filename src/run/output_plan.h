#pragma once

#include "run/continued_terms.h"
#include "run/setup.h"

namespace quadrille {

/// Which files a run writes, and how it treats those that are there already.
class OutputPlan {
public:
    struct File {
        OutputKind kind; ///< the checkpoint and the trace have no observer to make
        std::filesystem::path path;
        OutputMark kept; ///< what it held at the checkpoint; of size 0 unless the run appends to it
    };

    /// Touches no file. Throws if an output can't be written, is an input or another output, is in use, or is
    /// not as the checkpoint left it, or if the energy file to append to has other terms than the input.
    explicit OutputPlan(const RunSetup& setup);

    /// Checks the files again, then renames those of an earlier run that this one would overwrite.
    void backUp() const;

    [[nodiscard]] const File& operator[](const FileRole& role) const;

    int part;
    bool appends;
    std::vector<File> files;
    ContinuedTerms energyTerms;
    EnergyHistory energyHistory;

private:
    void add(const OutputKind& kind, std::filesystem::path path, std::vector<OutputMark>& marks);
    void check() const;
    [[nodiscard]] std::vector<std::filesystem::path> newFiles() const;

    const RunSetup& setup_;
};

} // namespace quadrille
