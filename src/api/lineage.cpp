#include "api/lineage.h"

#include "hardware/forked_drivers.h"

namespace quadrille::api {

void Lineage::requireUsable(const char* name, const Device& device) const
{
    if (!isInherited()) return;
    if (device.traits().backend != Backend::Host)
        throw DeviceError("{} is on the parent's GPU. {}", name, gpusAfterFork);
    const bool wasBusy = busyIn_ != nowhere && busyIn_ != forkCount();
    if (reason_ != nullptr || wasBusy)
        throw UnsupportedError("{} can't be used in a forked process, because it {}. Make a new one here.",
                               name, reason_ != nullptr ? reason_ : "was in the middle of a call");
}

void Lineage::useInThisProcess(const char* name, const Device& device, bool delays,
                               const std::function<void()>& work)
{
    requireUsable(name, device);
    std::optional<ForkDelay> delay;
    if (delays && device.traits().backend == Backend::Host && reason_ == nullptr) delay.emplace();
    const ScopedValue busy(busyIn_, forkCount());
    work();
}

} // namespace quadrille::api
