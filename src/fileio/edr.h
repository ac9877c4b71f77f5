// GROMACS's energy file.
#pragma once

#include "core/settings.h"
#include "fileio/energy_history.h"
#include "fileio/output_file.h"

#include <span>

namespace quadrille {

/// The names of the terms in the file's frames. Throws InputError.
std::vector<std::string> readEnergyNames(const std::filesystem::path& path);

/// A frame holds the energies of its step, and their sums over the steps since the frame before, from which
/// `gmx energy` takes its averages. So pass each step that has energies to either `observe` or `write`.
class EdrWriter {
public:
    /// With `keptBytes`, it goes on with the file's own columns. Those that the run lacks are written as NaN.
    EdrWriter(const std::filesystem::path& path, const RunSettings& settings, EnergyHistory history,
              std::int64_t keptBytes = 0);

    /// Counts a step towards the sums, if it is a multiple of nstcalcenergy.
    void observe(const Energies& energies);

    /// Observes the step and appends it as a frame.
    void write(const Energies& energies);

    [[nodiscard]] const OutputFile& file() const { return file_; }
    [[nodiscard]] const EnergyHistory& history() const { return history_; }
    /// Both have an entry for each column, once a step has been observed.
    [[nodiscard]] std::span<const std::string> names() const { return names_; }
    [[nodiscard]] const std::vector<bool>& isLacking() const { return isLacking_; }

private:
    /// Leaves them in `values_`, with zeros for those that are lacking.
    void takeColumns(const Energies& energies);

    std::vector<std::string> names_;
    OutputFile file_;
    double timeStep_;
    int energyInterval_;
    bool hasHeader_;
    EnergyHistory history_;
    std::vector<double> values_;
    std::vector<bool> isLacking_;
};

} // namespace quadrille
