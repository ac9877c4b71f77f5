#pragma once

#include "comm/device_exchange.h"
#include "ewald/convolution.h"
#include "ewald/fft.h"
#include "ewald/kernels/mesh_piece.h"
#include "ewald/kernels/window.h"
#include "gpu_utils/program.h"

namespace quadrille {

struct Status;

/// Solves for the potential on the mesh by Fourier transforms, on any number of ranks. Each owns a slab of
/// planes along x in real space, and of rows along y in the spectrum; either may be empty. In a reproducible
/// run the first rank owns all, and so transforms it just as one rank alone does. All ranks make each call
/// together.
class MeshTransform {
public:
    MeshTransform(Device& device, Int4 mesh, const Communicator& ranks);

    /// The block that this rank's sums and potentials are on. One rank alone has the whole mesh.
    void setWindow(const MeshWindow& window);

    /// From the sum of the ranks' windows to the term's potential on this rank's. It clears `sums`.
    /// `totals` has the slots of kernels/points.h.
    void solve(const MeshTerm& term, Buffer<int>& sums, Particles& particles, const InfluenceTables& tables,
               bool energies, Totals& totals, Buffer<float>& potential);

private:
    /// Between the slab and the spectrum, which has every x and this rank's rows.
    void forward(Buffer<float>& slab);
    void backward(Buffer<float>& slab);
    /// A rank's part of `count` planes or rows.
    [[nodiscard]] Items ownedBy(int rank, int count) const;
    void planTransposes();
    void planPieces();
    void reorder(const Buffer<int>& sourceRows, const Buffer<Float2>& from, Buffer<Float2>& to) const;

    Communicator ranks_;
    int ownerCount_; ///< the first so many ranks
    Int4 mesh_;
    Items planes_, rows_;
    int lanes_;
    Program program_;
    std::optional<Convolution> convolution_; ///< on a GPU that has the whole mesh, in place of the next two
    std::unique_ptr<Fft> inSlab_, alongX_;
    Buffer<Float2> spectrum_;

    // The rest is for several ranks.
    std::vector<MeshWindow> windows_; ///< by rank
    Buffer<MeshPiece> pieces_;
    Buffer<int> firstPieces_, pieceSums_;
    Buffer<float> piecePotentials_, slab_;
    Buffer<Float2> slabSpectrum_, packed_; ///< the second has the rows for one rank after those for another
    Buffer<int> packing_, unpacking_;
    DeviceExchange toOwners_, fromOwners_, toRows_, fromRows_;
};

/// How many items share a row of the mesh: neighbouring threads of a GPU should touch neighbouring words.
inline int lanesPerRow(const Device& device)
{
    return device.traits().backend == Backend::Host ? 1 : 16;
}

} // namespace quadrille
