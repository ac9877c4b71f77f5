// The outputs of energies.
#pragma once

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
        if (report.due.log) log_.write(*report.energies, describeAnnealing(settings_, report.energies->time));
    }
    const OutputFile* file() override { return &log_.file(); }

private:
    const RunSettings& settings_;
    LogWriter& log_;
};

class EdrOutput : public Observer {
public:
    static bool isWanted(const RunInput& /*input*/, const RunOptions& /*options*/) { return true; }
    explicit EdrOutput(const OutputStart& start)
        : edr_(start.path, start.input.settings, start.plan.energyHistory, start.keptBytes,
               start.plan.energyTerms.names),
          log_(start.log)
    {
    }

    void observe(const Report& report) override
    {
        if (!report.energies) return;
        if (report.due.energies) return edr_.write(*report.energies);
        edr_.observe(*report.energies);
    }
    const OutputFile* file() override { return &edr_.file(); }
    void save(Checkpoint& checkpoint) const override { checkpoint.energies = edr_.history(); }
    void finish() override { log_.writeStatistics(edr_.history(), edr_.names()); }

private:
    EdrWriter edr_;
    LogWriter& log_;
};

} // namespace quadrille
