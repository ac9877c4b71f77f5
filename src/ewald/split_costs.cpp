#include "ewald/split_costs.h"

#include "ewald/kernels/splines.h"
#include "ewald/mesh_owners.h"

namespace quadrille {

SplitCosts SplitCosts::on(const DeviceTraits& device, const Communicator& ranks, double volume)
{
    SplitCosts costs{9e-4, 3.4e-5, 0.035, {0.10, 0.19, 0.31}, 0.21};
    if (device.reproducible) return costs;
    if (device.backend == Backend::Host) costs = {0.25, 0.01, 5, {35, 90, 130}, 0.14};
    if (ranks.isAlone()) return costs;
    costs.ofSharedMesh = [=, path = costsOfPath(device.backend, ranks)](const std::array<int, 3>& size) {
        const MeshTask task{size, lowestOrder, volume, device, ranks.size(), path};
        return 1e3 * ranks.deviceCount() * costOf(chooseOwners(task), task);
    };
    return costs;
}

double SplitCosts::ofAtom(int order) const
{
    return atom[order - lowestOrder];
}

} // namespace quadrille
