#include "fileio/dhdl_xvg.h"

#include "fileio/xvg.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace quadrille {
namespace {

/// In the markup of Grace, which has the Greek letters in its symbol font.
namespace grace {
constexpr std::string_view lambda = R"(\xl\f{})", derivative = R"(dH/d\xl\f{})", difference = R"(\xD\f{}H)";
} // namespace grace

class DhdlHeading {
public:
    explicit DhdlHeading(const DhdlTable& table)
        : table_(table), alchemy_(table.alchemy), isOneNumber_(alchemy_.start >= 0 && table.kinds.size() == 1)
    {
        if (alchemy_.start >= 0)
            start_.values.fill(alchemy_.start);
        else
            start_ = alchemy_.states.at(alchemy_.state);
    }

    [[nodiscard]] std::string text() const
    {
        const bool hasStates = !alchemy_.states.empty();
        const std::string title = hasStates ? fmt::format("{} and {}", grace::derivative, grace::difference)
                                            : std::string(grace::derivative);
        return xvgTitles(title, fmt::format("{} (kJ/mol [{}]\\S-1\\N)", title, grace::lambda)) +
               fmt::format("@ subtitle \"{}\"\n", subtitle()) + xvgLegend(legends());
    }

    /// A file without lambda states has none.
    [[nodiscard]] std::vector<std::string> legends() const
    {
        std::vector<std::string> names;
        for (size_t n = 0; !alchemy_.states.empty() && n < table_.columns.size(); ++n)
            names.push_back(legendOf(table_.columns[n]));
        return names;
    }

private:
    [[nodiscard]] std::string nameAt(size_t place) const
    {
        return fmt::format("{}-lambda", nameOf(table_.kinds[place]));
    }

    /// Of a list with an item for each kind of lambda. A single item has no brackets.
    [[nodiscard]] std::string asVector(const std::string& list) const
    {
        return table_.kinds.size() > 1 ? fmt::format("({})", list) : list;
    }

    [[nodiscard]] std::string valuesOf(const Lambdas& lambdas) const
    {
        return asVector(fmt::format("{:.4f}", fmt::join(table_.componentsOf(lambdas), ", ")));
    }

    [[nodiscard]] std::string subtitle() const
    {
        const std::optional<double>& kelvins = alchemy_.dhdl.temperature;
        std::string temperature = kelvins ? fmt::format("T = {:g} (K) ", *kelvins) : "";
        if (alchemy_.perStep != 0 || alchemy_.jumpInterval > 0) return temperature;
        if (isOneNumber_) return fmt::format("{}{} = {}", temperature, grace::lambda, valuesOf(start_));
        std::vector<std::string> names(table_.kinds.size());
        for (size_t n = 0; n < names.size(); ++n)
            names[n] = nameAt(n);
        return fmt::format("{}{} state {}: {} = {}", temperature, grace::lambda, alchemy_.state,
                           asVector(fmt::to_string(fmt::join(names, ", "))), valuesOf(start_));
    }

    [[nodiscard]] std::string legendOf(DhdlTable::Column column) const
    {
        using enum DhdlTable::Quantity;
        switch (column.quantity) {
        case Difference:
            return fmt::format("{} {} {}{}", grace::difference, grace::lambda, isOneNumber_ ? "" : "to ",
                               valuesOf(alchemy_.states[column.index]));
        case Derivative:
            return fmt::format("{} {} {:.4f}", grace::derivative,
                               isOneNumber_ ? std::string(grace::lambda) : nameAt(column.index) + " =",
                               start_[table_.kinds[column.index]]);
        case Energy:
            return alchemy_.dhdl.energy == DhdlEnergy::Potential ? "Potential Energy (kJ/mol)"
                                                                 : "Total Energy (kJ/mol)";
        case State: return "Thermodynamic state";
        case PressureVolume: break;
        }
        return "pV (kJ/mol)";
    }

    const DhdlTable& table_;
    const AlchemySettings& alchemy_;
    bool isOneNumber_; ///< init-lambda and one derivative, for which GROMACS keeps an older wording
    Lambdas start_;
};

} // namespace

DhdlWriter::DhdlWriter(const std::filesystem::path& path, const RunSettings& settings, std::int64_t keptBytes)
    : table_(settings), file_(path, keptBytes)
{
    if (keptBytes == 0) file_.write(DhdlHeading(table_).text());
}

void DhdlWriter::observe(const Energies& energies)
{
    if (!table_.isDue(energies.step)) return;
    std::string row = fmt::format("{:.4f}", energies.time);
    for (size_t n = 0; const double value : table_.rowOf(energies))
        row += table_.columns[n++].quantity == DhdlTable::Quantity::State ? fmt::format(" {:4}", value)
                                                                          : fmt::format(" {:#.8g}", value);
    file_.write(row + '\n');
}

bool hasDhdlColumnsOf(const std::filesystem::path& path, const RunSettings& settings)
{
    const DhdlTable table(settings);
    return hasXvgColumns(path, DhdlHeading(table).legends(), table.columns.size());
}

} // namespace quadrille
