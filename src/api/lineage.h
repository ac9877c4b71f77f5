#pragma once

#include "gpu_utils/device.h"
#include "gpu_utils/forks.h"

namespace quadrille::api {

/// The part of a handle that knows what the child of a fork may do with its copy.
class Lineage {
public:
    /// A handle hides this with true if its calls are short and call nobody back. Forks then wait for them.
    static constexpr bool delaysForks = false;

    /// The handle holds something that two processes can't share. `reason` is a literal that follows "it".
    void keepFromChildren(const char* reason) { reason_ = reason; }

    /// Then it is never destroyed, which would free or flush what is the parent's, or wait for lost threads.
    [[nodiscard]] bool isInherited() const { return madeIn_ != forkCount(); }

    /// Throws if a fork has made the handle of this name unusable.
    void requireUsable(const char* name, const Device& device) const;
    /// Likewise, and then calls `work`.
    void useInThisProcess(const char* name, const Device& device, bool delays,
                          const std::function<void()>& work);

private:
    static constexpr int nowhere = -1;

    int madeIn_ = forkCount(), busyIn_ = nowhere; ///< processes, by their `forkCount`
    const char* reason_ = nullptr;
};

} // namespace quadrille::api
