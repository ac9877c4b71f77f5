#include "comm/borrowed.h"
#include "comm/job.h"
#include "core/errors.h"

namespace quadrille {

Job::Job(LaunchedCount launched, std::shared_ptr<void> gpu) : gpu_(std::move(gpu))
{
    if (launched.least > 1)
        throw UnsupportedError("The launcher started {} processes, but this Quadrille was built without MPI. "
                               "Install Open MPI and build it again, or start one process.",
                               launched.least);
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
    throw UnsupportedError("A communicator was given, but this Quadrille was built without MPI.");
}

} // namespace quadrille
