#include "fileio/log.h"

#include "fileio/energy_columns.h"

#include <fmt/format.h>

#include <algorithm>

namespace quadrille {
namespace {

/// Rows of five names over their values, each in 15 columns.
std::string block(std::string_view title, std::span<const EnergyTerm> terms)
{
    std::string text = fmt::format("   {}\n", title);
    while (!terms.empty()) {
        const auto row = terms.first(std::min<size_t>(terms.size(), 5));
        for (const EnergyTerm& term : row) {
            const bool showUnit = term.unit == "bar";
            text += fmt::format("{:>15.15}", showUnit ? term.name + " (bar)" : term.name);
        }
        text += '\n';
        for (const EnergyTerm& term : row)
            text += fmt::format("{:15.5e}", term.value);
        text += '\n';
        terms = terms.subspan(row.size());
    }
    return text;
}

std::string block(std::string_view title, const Tensor& tensor)
{
    std::string text = fmt::format("   {}\n", title);
    for (const Vec3& row : tensor.rows)
        text += fmt::format("{:15.5e}{:15.5e}{:15.5e}\n", row.x, row.y, row.z);
    return text;
}

/// A row for each pair of groups. The terms are named as "Coul-SR:Protein-SOL" is, and come row by row.
std::string groupTable(std::span<const EnergyTerm> terms)
{
    const auto columnOf = [](const EnergyTerm& term) { return term.name.substr(0, term.name.find(':')); };
    std::string heading = "  Epot (kJ/mol)", rows;
    int rowCount = 0;
    for (const EnergyTerm& term : terms) {
        const std::string column = columnOf(term);
        if (column == columnOf(terms.front())) {
            rows += fmt::format("\n{:>15}", term.name.substr(column.size() + 1));
            ++rowCount;
        }
        if (rowCount == 1) heading += fmt::format("{:>15}", column);
        rows += fmt::format("{:15.5e}", term.value);
    }
    return heading + rows;
}

/// Without a thermostat there is no such term, and the total energy is what is conserved.
double conservedEnergy(const Energies& energies)
{
    double total = 0;
    for (const EnergyTerm& term : energies.terms) {
        if (term.name == "Conserved En.") return term.value;
        if (term.name == "Total Energy") total = term.value;
    }
    return total;
}

} // namespace

void LogWriter::writeParagraph(std::string_view text)
{
    file_.write(fmt::format("{}{}\n", text, text.ends_with('\n') ? "" : "\n"));
}

void LogWriter::write(const Energies& energies, std::string_view remarks)
{
    const std::vector<EnergyTerm> terms = concatenate({energies.terms, energies.constraintTerms});
    writeParagraph(fmt::format("{:>15}{:>15}\n{:15}{:15.5f}\n\n{}{}", "Step", "Time", energies.step,
                               energies.time, remarks, block("Energies (kJ/mol)", terms)));
}

void LogWriter::observe(const Energies& energies)
{
    if (!first_) first_ = energies;
    last_ = energies;
}

void LogWriter::writeStatistics(const EnergyHistory& history, std::span<const std::string> columns)
{
    if (!last_) return;
    const double duration = last_->time - first_->time;
    if (duration > 0 && hasPressure(*last_)) {
        const double drift = (conservedEnergy(*last_) - conservedEnergy(*first_)) / (duration * atomCount_);
        writeParagraph(fmt::format("Energy conservation from {:g} to {:g} ps\n"
                                   "  Conserved energy drift: {:.2e} kJ/mol/ps per atom",
                                   first_->time, last_->time, drift));
    }
    const EnergyHistory::Stretch& whole = history.whole;
    if (whole.sampleCount == 0) return;

    const auto columnOf = [&](const std::string& name) -> size_t {
        return std::ranges::find(columns, name) - columns.begin();
    };
    const auto meanOf = [&](const std::string& name) {
        return whole.sums.at(columnOf(name)) / static_cast<double>(whole.sampleCount);
    };
    const auto means = [&](std::vector<EnergyTerm> terms) {
        // A run that release 0.1.0 began has no sums of the terms that came later.
        std::erase_if(terms, [&](const EnergyTerm& term) { return columnOf(term.name) == columns.size(); });
        for (EnergyTerm& term : terms)
            term.value = meanOf(term.name);
        return terms;
    };
    const auto meanTensor = [&](const std::string& prefix) {
        Tensor tensor;
        for (int element = 0; element < 9; ++element)
            tensor[element / 3][element % 3] = meanOf(tensorColumn(prefix, element / 3, element % 3));
        return tensor;
    };
    writeParagraph(fmt::format(
        "\t<====  A V E R A G E S  ====>\n\n\tStatistics over {} steps using {} frames",
        hasPressure(*last_) ? last_->step - whole.firstStep + 1 : whole.sampleCount, whole.sampleCount));
    writeParagraph(block("Energies (kJ/mol)", means(concatenate({last_->terms, last_->constraintTerms}))));
    if (!last_->boxTerms.empty())
        writeParagraph(block("Box", means(concatenate({last_->boxTerms, last_->flowTerms}))));
    if (hasPressure(*last_)) {
        writeParagraph(block("Total Virial (kJ/mol)", meanTensor("Vir-")));
        writeParagraph(block("Pressure (bar)", meanTensor("Pres-")));
    }
    if (!last_->groupEnergies.empty()) writeParagraph(groupTable(means(last_->groupEnergies)));
    if (last_->groupTemperatures.size() > 1)
        writeParagraph(block("Temperatures (K)", means(last_->groupTemperatures)));
}

std::string LogWriter::writePerformance(double coreSeconds, double wallSeconds, double nsPerDay)
{
    std::string text =
        fmt::format("               Core t (s)   Wall t (s)        (%)\n"
                    "       Time: {:12.3f} {:12.3f} {:10.1f}\n"
                    "                 (ns/day)    (hour/ns)\n"
                    "Performance: {:12.3f} {:12.3f}",
                    coreSeconds, wallSeconds, 100 * coreSeconds / wallSeconds, nsPerDay, 24 / nsPerDay);
    file_.write(text + '\n');
    return text;
}

} // namespace quadrille
