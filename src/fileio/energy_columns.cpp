#include "fileio/energy_columns.h"

#include <algorithm>

namespace quadrille {
namespace {

std::vector<EnergyTerm> tensorColumns(const Energies& energies)
{
    std::vector<EnergyTerm> columns;
    const auto add = [&](const std::string& prefix, const Tensor& tensor, const std::string& unit) {
        for (int row = 0; row < 3; ++row)
            for (int column = 0; column < 3; ++column)
                columns.push_back({tensorColumn(prefix, row, column), tensor[row][column], unit});
    };
    if (hasPressure(energies)) {
        add("Vir-", energies.virial, "kJ/mol");
        add("Pres-", energies.pressure, "bar");
    }
    return columns;
}

} // namespace

std::vector<EnergyTerm> concatenate(std::initializer_list<std::span<const EnergyTerm>> parts)
{
    std::vector<EnergyTerm> all;
    for (const std::span<const EnergyTerm> part : parts)
        all.insert(all.end(), part.begin(), part.end());
    return all;
}

std::vector<EnergyTerm> columnsOf(const Energies& energies)
{
    std::vector<EnergyTerm> stresses = tensorColumns(energies);
    if (hasPressure(energies)) stresses.push_back({"#Surf*SurfTen", energies.surfaceTension, "bar nm"});
    return concatenate({energies.terms, energies.constraintTerms, energies.boxTerms, stresses,
                        energies.flowTerms, energies.groupEnergies, energies.groupTemperatures,
                        energies.thermostatTerms});
}

std::vector<EnergyTerm> firstReleaseColumnsOf(const Energies& energies)
{
    return concatenate({energies.terms, energies.boxTerms, energies.flowTerms, tensorColumns(energies),
                        energies.groupEnergies, energies.groupTemperatures});
}

std::string presentName(const std::string& column)
{
    if (column == "Restricted Angles") return "Restr. Angles";
    if (column == "Periodic Improper Dih.") return "Per. Imp. Dih.";
    if (column == "Flat-bottom posres") return "Flat-b. P-R.";
    return column;
}

std::string tensorColumn(const std::string& prefix, int row, int column)
{
    return prefix + "XYZ"[row] + "XYZ"[column];
}

bool hasPressure(const Energies& energies)
{
    return std::ranges::count(energies.terms, "Pressure", &EnergyTerm::name) > 0;
}

} // namespace quadrille
