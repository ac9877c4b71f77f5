#pragma once

#include "fileio/xvg.h"
#include "run/run.h"

namespace quadrille {

/// The applied field at each step of dynamics or frame of a rerun, as GROMACS's `-field` writes it. The field
/// follows from the time alone, so no step has to stop for it.
class FieldOutput : public Observer {
public:
    static constexpr FileRole role{"field", "field", ".xvg .dat",
                                   "Applied electric field, if the flag is given"};

    static bool isWanted(const RunInput& input, const RunOptions& options)
    {
        return options.files.isGiven(role) && hasField(input.settings.electricField) &&
               !input.settings.minimises();
    }

    explicit FieldOutput(const OutputStart& start)
        : settings_(start.input.settings), isRerun_(start.options.isRerun()),
          file_(start.path, start.keptBytes)
    {
        if (start.keptBytes == 0) file_.write(xvgTitles("Applied electric field", "E (V/nm)"));
    }

    void observe(const Report& report) override
    {
        if (isRerun_) return file_.write(rowAt(report.frame.value().time));
        if (report.step < nextStep_) return; // averages that a GPU has passed
        std::string rows;
        for (std::int64_t step = nextStep_.value_or(report.step); step <= report.step; ++step)
            rows += rowAt(settings_.timeAt(step));
        file_.write(rows);
        nextStep_ = report.step + 1;
    }

    const OutputFile* file() override { return &file_; }

private:
    [[nodiscard]] std::string rowAt(double time) const
    {
        const auto& [x, y, z] = settings_.electricField;
        return fmt::format("{:10.10g}  {:10g}  {:10g}  {:10g}\n", time, x.at(time), y.at(time), z.at(time));
    }

    const RunSettings& settings_;
    bool isRerun_;
    OutputFile file_;
    std::optional<std::int64_t> nextStep_;
};

} // namespace quadrille
