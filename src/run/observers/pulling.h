#pragma once

#include "fileio/pull_xvg.h"
#include "run/run.h"

namespace quadrille {

inline constexpr FileRole pullPositionsRole{"px", "pullx", ".xvg .dat", "Pull coordinates",
                                            /*avoidsClashes=*/true},
    pullForcesRole{"pf", "pullf", ".xvg .dat", "Forces on the pull coordinates", /*avoidsClashes=*/true};

/// The device keeps a journal of the pull coordinates, so no step has to stop for this.
template <PullTable table>
class PullTableOutput : public Observer {
public:
    static bool isWanted(const RunInput& input, const RunOptions& /*options*/)
    {
        const std::optional<PullSettings>& pulling = input.settings.pulling;
        return pulling && outputOf(*pulling, table).interval > 0 && !input.settings.minimises();
    }

    static void checkAppending(const RunInput& input, const Checkpoint& /*start*/,
                               const std::filesystem::path& path)
    {
        if (!hasPullColumnsOf(path, input.settings.pulling.value(), table)) refuseOtherColumns(path);
    }

    explicit PullTableOutput(const OutputStart& start) : file_(start.path, start.keptBytes)
    {
        if (start.keptBytes == 0) file_.write(pullHeading(start.input.settings.pulling.value(), table));
    }

    void observe(const Report& report) override
    {
        std::string lines;
        for (const TableRow& row :
             table == PullTable::Forces ? report.biases.pullForces : report.biases.pullPositions)
            lines += pullLine(row);
        if (!lines.empty()) file_.write(lines);
    }

    const OutputFile* file() override { return &file_; }

private:
    OutputFile file_;
};

} // namespace quadrille
