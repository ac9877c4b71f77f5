#include "fileio/log.h"

#include <fmt/core.h>

#include <span>

namespace quadrille {
namespace {

/// Rows of five names over their values, each in 15 columns.
std::string block(std::string_view title, std::span<const EnergyTerm> terms, double scale)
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
            text += fmt::format("{:15.5e}", scale * term.value);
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

void accumulate(std::vector<EnergyTerm>& sums, const std::vector<EnergyTerm>& terms)
{
    for (size_t n = 0; n < sums.size(); ++n)
        sums[n].value += terms[n].value;
}

} // namespace

void LogWriter::writeParagraph(std::string_view text)
{
    file_.write(fmt::format("{}{}\n", text, text.ends_with('\n') ? "" : "\n"));
}

void LogWriter::write(const Energies& energies)
{
    writeParagraph(fmt::format("{:>15}{:>15}\n{:15}{:15.5f}\n\n{}", "Step", "Time", energies.step,
                               energies.time, block("Energies (kJ/mol)", energies.terms, 1)));
}

void LogWriter::observe(const Energies& energies, bool averaged)
{
    last_ = {energies.step, energies.time, conservedEnergy(energies)};
    if (observedCount_++ == 0) first_ = last_;
    if (!averaged) return;
    if (averagedCount_++ == 0) {
        sums_ = energies;
        return;
    }
    accumulate(sums_.terms, energies.terms);
    accumulate(sums_.groupTemperatures, energies.groupTemperatures);
    sums_.virial += energies.virial;
    sums_.pressure += energies.pressure;
}

void LogWriter::writeStatistics()
{
    if (const double duration = last_.time - first_.time; duration > 0) {
        const double drift = (last_.conservedEnergy - first_.conservedEnergy) / (duration * atomCount_);
        writeParagraph(fmt::format("Energy conservation from {:g} to {:g} ps\n"
                                   "  Conserved energy drift: {:.2e} kJ/mol/ps per atom",
                                   first_.time, last_.time, drift));
    }
    if (averagedCount_ == 0) return;

    const double scale = 1 / static_cast<double>(averagedCount_);
    writeParagraph(
        fmt::format("\t<====  A V E R A G E S  ====>\n\n\tStatistics over {} steps using {} frames",
                    last_.step - first_.step + 1, averagedCount_));
    writeParagraph(block("Energies (kJ/mol)", sums_.terms, scale));
    writeParagraph(block("Total Virial (kJ/mol)", scale * sums_.virial));
    writeParagraph(block("Pressure (bar)", scale * sums_.pressure));
    if (sums_.groupTemperatures.size() > 1)
        writeParagraph(block("Temperatures (K)", sums_.groupTemperatures, scale));
}

std::string LogWriter::writePerformance(double nsPerDay)
{
    std::string text = fmt::format("{:>25}{:>13}\nPerformance: {:12.3f} {:12.3f}\n", "(ns/day)", "(hour/ns)",
                                   nsPerDay, 24 / nsPerDay);
    file_.write(text);
    return text;
}

} // namespace quadrille
