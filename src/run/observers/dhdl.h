#pragma once

#include "fileio/dhdl_xvg.h"
#include "run/run.h"

namespace quadrille {

/// The derivatives by lambda, and the energies of other lambda states. Its steps are among those of
/// nstcalcenergy, so none has to stop for it.
class DhdlOutput : public Observer {
public:
    static constexpr FileRole role{"dhdl", "dhdl", ".xvg .dat",
                                   "dH/dl and the energies of other lambda states"};

    static bool isWanted(const RunInput& input, const RunOptions& /*options*/)
    {
        return hasDhdlFile(input.settings);
    }

    static void checkAppending(const RunInput& input, const Checkpoint& /*start*/,
                               const std::filesystem::path& path)
    {
        if (!hasDhdlColumnsOf(path, input.settings)) refuseOtherColumns(path);
    }

    explicit DhdlOutput(const OutputStart& start) : dhdl_(start.path, start.input.settings, start.keptBytes)
    {
    }

    void observe(const Report& report) override
    {
        if (report.energies) dhdl_.observe(*report.energies);
    }
    const OutputFile* file() override { return &dhdl_.file(); }

private:
    DhdlWriter dhdl_;
};

} // namespace quadrille
