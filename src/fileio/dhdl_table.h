// What a free-energy run samples every nstdhdl steps, whichever file takes the samples.
#pragma once

#include "core/energies.h"
#include "core/settings.h"

namespace quadrille {

class DhdlTable {
public:
    /// An energy file stores these numbers, but never has the state.
    enum class Quantity { Difference, Derivative, Energy, PressureVolume, State };

    struct Column {
        Quantity quantity{};
        int index = 0; ///< the other state of a difference, or the place in `kinds` of a derivative
    };

    /// The settings must have free energy.
    explicit DhdlTable(const RunSettings& settings);

    [[nodiscard]] bool isDue(std::int64_t step) const
    {
        return alchemy.dhdl.interval > 0 && step % alchemy.dhdl.interval == 0;
    }

    /// The value of each column, in kJ/mol.
    [[nodiscard]] std::vector<double> rowOf(const Energies& energies) const;

    /// Those of `kinds`.
    [[nodiscard]] std::vector<double> componentsOf(const Lambdas& lambdas) const;

    AlchemySettings alchemy;
    std::vector<LambdaKind> kinds; ///< that have a derivative of their own; the files name only these
    std::vector<Column> columns;

private:
    double pressure_; ///< the barostat's, in kJ/mol/nm^3
};

/// Whether the samples go to dhdl.xvg.
bool hasDhdlFile(const RunSettings& settings);

/// Whether the frames of the energy file have blocks for them instead.
bool hasDhdlBlocks(const RunSettings& settings);

} // namespace quadrille
