#pragma once

#include "ewald/convolution.h"
#include "ewald/fft.h"
#include "ewald/mesh_pieces.h"

namespace quadrille {

/// Solves for the potential on the mesh by Fourier transforms, on any number of ranks. All ranks make each
/// call together.
class MeshTransform {
public:
    /// If it `hasChanges`, there will be a second density for each term.
    MeshTransform(Device& device, Int4 mesh, const MeshOwners& owners, const Communicator& ranks,
                  bool hasChanges = false);

    /// Whether the same launches can solve for both densities, which must then share their buffers.
    [[nodiscard]] bool takesBoth() const { return takesBoth_; }

    /// Null on one rank, whose window is the whole mesh.
    [[nodiscard]] MeshPieces* pieces() { return pieces_ ? &*pieces_ : nullptr; }

    /// From the sum of the ranks' windows to the term's potential on this rank's. It clears `sums`.
    /// `totals` has the slots of kernels/points.h. With `ofSecond`, it solves for both.
    void solve(const MeshTerm& term, Buffer<int>& sums, Particles& particles, const InfluenceTables& tables,
               bool energies, Totals& totals, Buffer<float>& potential, Totals* ofSecond = nullptr);

private:
    /// Between a slab's spectrum along y and z, and the one that has every x and this rank's rows.
    struct Transposition {
        Transposition(Device& device, Int4 mesh, const MeshOwners& owners, const Communicator& ranks);
        void forward(Buffer<Float2>& spectrum);
        void backward(const Buffer<Float2>& spectrum);

        int lanes, rowLength;
        Program program;
        Buffer<Float2> ofSlab;
        Buffer<int> rows; ///< those for one rank after those for another
        DeviceExchange toRows, fromRows;
    };

    [[nodiscard]] Buffer<Float2>& slabSpectrum()
    {
        return transposition_ ? transposition_->ofSlab : spectrum_;
    }
    /// Turns the spectrum of the density into that of the potential. With slabs, it transforms along x too.
    void convolve(const MeshTerm& term, Particles& particles, const InfluenceTables& tables, bool energies,
                  Totals& totals, Totals* ofSecond);

    Int4 mesh_;
    Items planes_, rows_; ///< this rank's
    bool tallies_;        ///< false if another rank has the same waves, and counts their energy
    bool takesBoth_ = false;
    Program program_;
    std::optional<Convolution> convolution_; ///< on a GPU, in place of the next two
    std::unique_ptr<Fft> inSlab_, alongX_;
    std::optional<Program> tally_; ///< with those two, on a reproducible device
    Buffer<Float2> spectrum_;

    // For several ranks.
    Buffer<float> slab_;
    std::optional<MeshPieces> pieces_;
    std::optional<Transposition> transposition_; ///< if there are several slabs
};

} // namespace quadrille
