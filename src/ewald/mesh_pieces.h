#pragma once

#include "comm/device_exchange.h"
#include "ewald/kernels/mesh_piece.h"
#include "ewald/kernels/window.h"
#include "ewald/mesh_owners.h"

namespace quadrille {

/// Carries the planes of each rank's window to their owners, and back. All ranks make each call together.
class MeshPieces {
public:
    MeshPieces(Device& device, Int4 mesh, const MeshOwners& owners, const Communicator& ranks);

    /// It waits for the device if any rank's has changed.
    void setWindow(const MeshWindow& window);
    [[nodiscard]] const Buffer<MeshWindow>& window() const { return window_; }

    /// From the fixed-point sums on the windows, which it clears, to the density on the owners' slabs.
    void collect(Buffer<int>& sums, float unit, Buffer<float>& slab, Buffer<Status>& status);
    /// From the potential on the slabs to that on the windows.
    void distribute(const Buffer<float>& slab, Buffer<float>& potential);

private:
    [[nodiscard]] std::vector<Route> routesOfWindow(const MeshWindow& window) const;
    void plan(std::span<const MeshWindow> windows);

    Communicator ranks_;
    MeshOwners owners_;
    Int4 mesh_;
    Items planes_; ///< this rank's
    int lanes_;
    Program program_;
    std::optional<MeshWindow> own_;
    Buffer<MeshWindow> window_;
    Buffer<MeshPiece> pieces_;
    Buffer<int> firstPieces_; ///< by plane, and then the end
    DeviceExchange toOwners_, fromOwners_;
};

/// How many items share a row of the mesh: neighbouring threads of a GPU should touch neighbouring words.
inline int lanesPerRow(const Device& device)
{
    return device.traits().backend == Backend::Host ? 1 : 16;
}

} // namespace quadrille
