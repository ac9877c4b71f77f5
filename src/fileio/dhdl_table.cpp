#include "fileio/dhdl_table.h"

#include "core/units.h"

namespace quadrille {
namespace {

bool samplesLambdas(const RunSettings& settings)
{
    return settings.alchemy && !settings.minimises();
}

} // namespace

DhdlTable::DhdlTable(const RunSettings& settings)
    : alchemy(settings.alchemy.value()),
      pressure_(dot(settings.barostat.pressure, {1, 1, 1}) / (3 * barPerPressureUnit))
{
    for (const LambdaKind kind : lambdaKinds)
        if (alchemy.isSeparate[kind]) kinds.push_back(kind);

    // With init-lambda, GROMACS keeps to older layouts, which lack some columns and have all the states.
    const DhdlSettings& dhdl = alchemy.dhdl;
    const bool isInState = alchemy.start < 0;
    if (settings.lambdasJump() && dhdl.hasOwnFile) columns.push_back({Quantity::State});
    if (dhdl.energy != DhdlEnergy::None && (isInState || dhdl.hasOwnFile))
        columns.push_back({Quantity::Energy});
    for (int n = 0; dhdl.hasDerivatives && n < std::ssize(kinds); ++n)
        columns.push_back({Quantity::Derivative, n});
    for (int state = 0; state < std::ssize(alchemy.states); ++state)
        if (!isInState || dhdl.neighbours < 0 || std::abs(state - alchemy.state) <= dhdl.neighbours)
            columns.push_back({Quantity::Difference, state});
    if (isInState && settings.barostat.kind != BarostatKind::None)
        columns.push_back({Quantity::PressureVolume});
}

std::vector<double> DhdlTable::rowOf(const Energies& energies) const
{
    const LambdaEnergies& byLambda = energies.alchemy.value();
    const char* energyName = alchemy.dhdl.energy == DhdlEnergy::Potential ? "Potential" : "Total Energy";
    std::vector<double> row;
    for (const auto [quantity, index] : columns) {
        switch (quantity) {
        case Quantity::Difference: row.push_back(byLambda.differences.at(index)); break;
        case Quantity::Derivative: row.push_back(byLambda.derivatives[kinds[index]]); break;
        case Quantity::Energy: row.push_back(termNamed(energies.terms, energyName)); break;
        case Quantity::State: row.push_back(byLambda.state.value()); break;
        case Quantity::PressureVolume: row.push_back(pressure_ * termNamed(energies.boxTerms, "Volume"));
        }
    }
    return row;
}

std::vector<double> DhdlTable::componentsOf(const Lambdas& lambdas) const
{
    std::vector<double> components;
    components.reserve(kinds.size());
    for (const LambdaKind kind : kinds)
        components.push_back(lambdas[kind]);
    return components;
}

bool hasDhdlFile(const RunSettings& settings)
{
    return samplesLambdas(settings) && settings.alchemy->dhdl.hasOwnFile &&
           settings.alchemy->dhdl.interval > 0;
}

bool hasDhdlBlocks(const RunSettings& settings)
{
    return samplesLambdas(settings) && !settings.alchemy->dhdl.hasOwnFile;
}

} // namespace quadrille
