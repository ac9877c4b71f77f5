#include "nbnxm/halo/stale_vote.h"

namespace quadrille {

void StaleVote::start(Particles& particles)
{
    if (device_.traits().backend == Backend::Host) return;
    if (!pinned_) pinned_ = device_.allocatePinned(sizeof(Status));
    device_.onStream(Stream::Halo, [&] {
        device_.startRead(pinned_.get(), particles.status.handle(), 0, sizeof(Status));
        device_.mark();
    });
}

bool StaleVote::finish(Particles& particles)
{
    Status status{};
    if (pinned_) {
        device_.onStream(Stream::Halo, [&] { device_.waitForMark(); });
        std::memcpy(&status, pinned_.get(), sizeof(Status));
    } else {
        particles.status.readInto({&status, 1});
    }
    if (ranks_.sumOf(status.fault == staleListFault ? 1 : 0) == 0) return false;

    particles.status.readInto({&status, 1});
    raiseFault(&status, staleListFault, noAtom);
    particles.status.write({&status, 1});
    return true;
}

} // namespace quadrille
