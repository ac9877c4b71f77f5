// What the functions of quadrille.h share.
#pragma once

#include "api/boundary.h"
#include "api/failure.h"
#include "api/lineage.h"
#include "api/options.h"
#include "api/system.h"
#include "gpu_utils/host_device.h"

#include <quadrille/quadrille.h>

struct qdr_options : quadrille::api::Options {};

struct qdr_system : quadrille::api::System {
    using System::System;
};

namespace quadrille::api {

/// Leaves null where a new handle is to go, until there is one.
template <typename Handle>
Handle*& emptied(const char* name, Handle** place)
{
    return required(name, place) = nullptr;
}

template <typename Handle>
bool isOnCuda(const Handle* handle)
{
    return handle != nullptr && handle->device().traits().backend == Backend::Cuda;
}

/// For a calculator or a simulation, whose handle is also a Lineage.
template <typename Handle>
int create(const qdr_system* system, const qdr_options* given, const char* name, Handle** place)
{
    const Options defaults;
    const Options& options = given != nullptr ? *given : defaults;
    return guardedOnDevice(options.mayUseGpu(), [&] {
        if (place != nullptr) *place = nullptr;
        const Communicator ranks = options.ranks();
        failTogether(ranks, [&] {
            required("system", system);
            required(name, place);
        });
        *place = new Handle(*system, options, ranks);
        if (!ranks.isAlone()) (*place)->keepFromChildren("has a communicator");
    });
}

template <typename Handle, typename Work>
int use(const char* name, Handle* handle, const Work& work)
{
    const auto checkedWork = [&] {
        const Device& device = required(name, handle).device();
        if (device.traits().backend == Backend::Host) requireTeam(hostThreadCount(device));
        handle->useInThisProcess(name, device, Handle::delaysForks, std::cref(work));
    };
    return guardedOnDevice(isOnCuda(handle), std::cref(checkedWork));
}

/// For a getter that needs no device.
template <typename Handle>
const Handle& readable(const char* name, const Handle* handle)
{
    required(name, handle).requireUsable(name, handle->device());
    return *handle;
}

template <typename Handle>
void destroy(Handle* handle)
{
    if (handle == nullptr || handle->isInherited()) return;
    guardedOnDevice(isOnCuda(handle), [&] { delete handle; });
}

inline void copyOut(const std::vector<double>& numbers, int64_t size, double* values)
{
    if (size != std::ssize(numbers))
        throw InputError("size is {}, but the array has {} numbers.", size, numbers.size());
    std::ranges::copy(numbers, required("values", values, numbers.size()).begin());
}

} // namespace quadrille::api
