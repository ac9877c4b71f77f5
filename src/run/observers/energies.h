// The outputs of energies.
#pragma once

#include "core/errors.h"
#include "fileio/edr.h"
#include "run/output_plan.h"
#include "run/record.h"

namespace quadrille {

class LogOutput : public Observer {
public:
    static bool isWanted(const RunInput& /*input*/, const RunOptions& /*options*/) { return true; }
    explicit LogOutput(const OutputStart& start) : settings_(start.input.settings), log_(start.log) {}

    void observe(const Report& report) override
    {
        if (!report.energies) return;
        log_.observe(*report.energies);
        if (!report.due.log) return;
        log_.write(*report.energies, describeAnnealing(settings_, report.energies->time));
        if (settings_.lambdasChange())
            log_.writeParagraph(describeLambdas("Current", report.energies->alchemy.value().lambdas));
    }
    const OutputFile* file() override { return &log_.file(); }

private:
    const RunSettings& settings_;
    LogWriter& log_;
};

class EdrOutput : public Observer {
public:
    static bool isWanted(const RunInput& /*input*/, const RunOptions& /*options*/) { return true; }

    static void checkAppending(const RunInput& input, const Checkpoint& start,
                               const std::filesystem::path& path)
    {
        const RunSettings& settings = input.settings;
        const size_t columnCount = hasDhdlBlocks(settings) ? DhdlTable(settings).columns.size() : 0;
        if (settings.alchemy && columnCount != start.energies.dhdl.columns.size())
            throw InputError(
                "Can't append to {}, because the run input asks for other samples of dH/dl in it. "
                "Use -noappend to go on in new files.",
                path.string());
    }

    explicit EdrOutput(const OutputStart& start)
        : edr_(start.path, start.input.settings, start.plan.energyHistory, start.keptBytes,
               start.plan.energyTerms.names),
          settings_(start.input.settings), log_(start.log)
    {
    }

    void observe(const Report& report) override
    {
        const BiasReport& biases = report.biases;
        if (report.energies && report.due.energies)
            return edr_.write(*report.energies, biases.awhBlocks, biases.nmr);
        if (report.energies) edr_.observe(*report.energies);
        edr_.writeAlone(report.step, settings_.timeAt(report.step), biases.nmr);
    }
    const OutputFile* file() override { return &edr_.file(); }
    void save(Checkpoint& checkpoint) const override { checkpoint.energies = edr_.history(); }
    void finish() override { log_.writeStatistics(edr_.history(), edr_.names()); }

private:
    EdrWriter edr_;
    const RunSettings& settings_;
    LogWriter& log_;
};

} // namespace quadrille
