#include "api/boundary.h"

#include "api/failure.h"
#include "core/out_of_memory.h"
#include "gpu_utils/cuda_caller.h"
#include "gpu_utils/forks.h"
#include "hardware/forked_drivers.h"

#include <omp.h>
#include <quadrille/quadrille.h>

#include <optional>

namespace quadrille::api {
namespace {

/// It is not on the heap, which may be what has failed.
thread_local std::array<char, 4096> message;

void remember(std::string_view text)
{
    message[text.copy(message.data(), message.size() - 1)] = '\0';
}

} // namespace

const char* lastError() noexcept
{
    return message.data();
}

int guarded(const std::function<void()>& work) noexcept
{
    prepareToThrow();
    try {
        work();
        return QDR_OK;
    } catch (const std::exception& error) {
        const int status = statusOfCurrentException();
        const bool isOurs = dynamic_cast<const Error*>(&error) != nullptr ||
                            dynamic_cast<const OutOfHostMemory*>(&error) != nullptr;
        remember(status == QDR_ERROR_MEMORY && !isOurs ? "The host is out of memory." : error.what());
        return status;
    } catch (...) {
        remember("An exception of an unknown type was thrown.");
        return QDR_ERROR_INTERNAL;
    }
}

int guardedOnDevice(bool mayUseCuda, const std::function<void()>& work) noexcept
{
    std::optional<KeptCudaContext> context;
    if (mayUseCuda && !areGpusLostToFork()) {
        const ForkDelay delay; // the first one loads the driver
        context.emplace();
    }
    int status = QDR_OK;
    if (omp_get_level() == 0) {
        const int wasDynamic = omp_get_dynamic();
        omp_set_dynamic(0);
        status = guarded(work);
        omp_set_dynamic(wasDynamic);
        return status;
    }
    // Our barriers and thread numbers must not be those of the caller's team. The settings end with the
    // region.
#pragma omp parallel num_threads(1)
    {
        omp_set_dynamic(0);
        omp_set_max_active_levels(omp_get_active_level() + 1);
        status = guarded(work);
    }
    return status;
}

void requireTeam(int threadCount)
{
    if (threadCount == 1 || (omp_get_level() == 0 && omp_get_max_active_levels() > 0)) return;
    int granted = 0;
#pragma omp parallel num_threads(threadCount)
#pragma omp single
    granted = omp_get_num_threads();
    if (granted != threadCount)
        throw DeviceError("OpenMP grants {} threads here, but the option threads was {}. Ask for fewer.",
                          granted, threadCount);
}

} // namespace quadrille::api
