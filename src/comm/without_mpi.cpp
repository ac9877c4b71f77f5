#include "comm/borrowed.h"
#include "comm/job.h"
#include "core/errors.h"

namespace quadrille {
namespace {

constexpr const char* howToGetMpi =
    "Its wheels leave MPI out. To get it, install Open MPI or MPICH and build Quadrille from its source, "
    "with pip or CMake, or build its conda package: docs/install.md tells how.";

} // namespace

Job::Job(LaunchedCount launched, std::shared_ptr<void> gpu) : gpu_(std::move(gpu))
{
    if (launched.least > 1)
        throw UnsupportedError("The launcher started {} processes, but this Quadrille was built without MPI. "
                               "{} Or start one process.",
                               launched.least, howToGetMpi);
}

Job::~Job() = default;

std::optional<bool> Job::isCudaAware() const
{
    return std::nullopt;
}

std::optional<int> Job::callRoll() const
{
    return std::nullopt;
}

void Job::fail(const std::function<void(bool)>& report) const
{
    report(true);
}

Communicator borrowRanks(int /*fortranHandle*/)
{
    throw UnsupportedError("A communicator was given, but this Quadrille was built without MPI. {}",
                           howToGetMpi);
}

} // namespace quadrille
