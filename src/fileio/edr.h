// GROMACS's energy file.
#pragma once

#include "core/nmr_restraints.h"
#include "fileio/dhdl_blocks.h"
#include "fileio/energy_history.h"
#include "fileio/output_file.h"

#include <span>

namespace quadrille {

/// The terms in the file's frames, under their present names. Throws InputError.
std::vector<std::string> readEnergyNames(const std::filesystem::path& path);

/// A frame holds the energies of its step, and their sums over the steps since the frame before, from which
/// `gmx energy` takes its averages. So pass each step that has energies to either `observe` or `write`.
class EdrWriter {
public:
    /// `names` chooses the columns among the run's terms, and is empty for all. With `keptBytes`, they must
    /// be the file's own. The history's sums must be of those columns.
    EdrWriter(const std::filesystem::path& path, const RunSettings& settings, EnergyHistory history,
              std::int64_t keptBytes = 0, std::vector<std::string> names = {});

    /// Counts a step towards the sums, if it is a multiple of nstcalcenergy. If the file is to hold the
    /// samples of a free-energy run, it keeps the step's for the next frame.
    void observe(const Energies& energies);

    /// Observes the step and appends it as a frame, with any arrays that are for `gmx awh` and `gmx nmr`.
    void write(const Energies& energies, std::span<const std::vector<float>> awhArrays = {},
               const NmrSamples& nmr = {});

    /// Appends any samples as a frame without terms, unless it would be the first: readers need the terms
    /// there.
    void writeAlone(std::int64_t step, double time, const NmrSamples& nmr);

    [[nodiscard]] const OutputFile& file() const { return file_; }
    [[nodiscard]] const EnergyHistory& history() const { return history_; }
    /// Of the columns, once a step has been observed.
    [[nodiscard]] std::span<const std::string> names() const { return names_; }

private:
    /// Finds each column among the run's terms, and writes the head of a new file.
    void placeColumns(std::span<const EnergyTerm> terms);
    void writeFrame(std::int64_t step, double time, size_t termCount, std::span<const EnergyBlock> blocks);
    void sampleLambdas(const DhdlTable& table, const Energies& energies);

    std::vector<std::string> names_;
    OutputFile file_;
    double timeStep_;
    int energyInterval_;
    bool hasHeader_;
    EnergyHistory history_;
    std::optional<DhdlTable> dhdl_; ///< unless separate-dhdl-file is on
    std::vector<size_t> places_;    ///< of each column among the run's terms
    std::vector<double> values_;    ///< by column, of the last step observed
};

} // namespace quadrille
