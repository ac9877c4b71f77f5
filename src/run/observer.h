// How outputs plug into a run.
#pragma once

#include "context/report.h"
#include "core/errors.h"
#include "fileio/cpt.h"
#include "fileio/log.h"
#include "run/files.h"

namespace quadrille {

class OutputPlan;
struct RunOptions;

/// Writes one output. It lives on the first rank, and is made once the run's first step has succeeded.
class Observer {
public:
    virtual ~Observer() = default;

    /// Gets the report of every step at which dynamics stops, whoever has asked for the stop, and of every
    /// frame of a rerun or a minimisation. A GPU passes the steps whose energies only enter the averages.
    /// Their reports may follow those of later steps, unless these have energies or NMR samples.
    virtual void observe(const Report& report) = 0;

    /// The first step, from `step` on, at which dynamics must stop for it. It is asked again once that step
    /// has run. The steps of DueOutputs are observed anyway, and no stop changes a bit of the trajectory.
    [[nodiscard]] virtual std::int64_t nextDue(std::int64_t /*step*/) const { return never; }

    /// The file that it appends to, if any, with all that it has observed. Checkpoints record its length.
    virtual const OutputFile* file() { return nullptr; }

    /// Adds to a checkpoint whatever else it needs to go on from there.
    virtual void save(Checkpoint& /*checkpoint*/) const {}

    /// Follows the last step of dynamics, or the last frame of a rerun.
    virtual void finish() {}
};

/// What an observer is made from. The references outlive it.
struct OutputStart {
    const RunInput& input;
    const RunOptions& options;
    std::filesystem::path path; ///< any earlier file of this name has been backed up, unless it is continued
    std::int64_t keptBytes;     ///< for OutputFile: the file's length at the checkpoint, or 0 for a new one
    LogWriter& log;
    const OutputPlan& plan;
};

/// For `checkAppending`.
[[noreturn]] inline void refuseOtherColumns(const std::filesystem::path& path)
{
    throw InputError("Can't append to {}, because the run input asks for other columns. Use -noappend to go "
                     "on in new files.",
                     path.string());
}

/// The registration of an output.
struct OutputKind {
    FileRole role;
    bool (*isWanted)(const RunInput&, const RunOptions&);
    std::unique_ptr<Observer> (*make)(const OutputStart&);
    bool isWrittenWhole = false; ///< under another name, and then renamed
    /// If it is set, it throws InputError when the run's records would not fit those that the file has.
    void (*checkAppending)(const RunInput&, const Checkpoint&, const std::filesystem::path&) = nullptr;

    /// For an observer with a static `isWanted`, and perhaps a static `checkAppending`.
    template <typename Output>
    static OutputKind of(FileRole role, bool isWrittenWhole = false)
    {
        const auto make = [](const OutputStart& start) -> std::unique_ptr<Observer> {
            return std::make_unique<Output>(start);
        };
        OutputKind kind{role, Output::isWanted, make, isWrittenWhole};
        if constexpr (requires { Output::checkAppending; }) kind.checkAppending = Output::checkAppending;
        return kind;
    }
};

/// Those that any run may write, in the order in which they observe a step.
std::vector<OutputKind> standardOutputs();

} // namespace quadrille
