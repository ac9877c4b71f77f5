#pragma once

#include "ewald/host_atoms.h"
#include "ewald/kernels/points.h"
#include "ewald/mesh_terms.h"
#include "gpu_utils/program.h"
#include "gpu_utils/totals.h"

namespace quadrille {

/// A term's second density, in a perturbed system: see mesh_changes.h.
struct MeshChange {
    explicit MeshChange(Device& device) : device(device) {}

    Device& device;
    Buffer<float> sources{device, 0};  ///< d, by atom of the share
    Buffer<float> weighted{device, 0}; ///< l (1 - l) d
    Buffer<Float2> ends{device, 0};    ///< by perturbed atom: its source in state A, and d
    Buffer<int> sums{device, 0};
    Buffer<float> potential{device, 0};
    int firstPoint = 0; ///< unless this is zero, those two are empty, and it lies here in the first density's
    Totals totals{device, coulombSlopeSlot, "the energy of the PME mesh"};
    bool isNeeded = false; ///< in the present computation
};

/// One term on a rank's window of the mesh.
struct MeshDensity {
    explicit MeshDensity(Device& device) : sources(device, 0), sums(device, 0), potential(device, 0) {}

    /// A window that `mayGrow`, as a rank's does when its atoms stray, gets room to spare.
    void makeRoom(const MeshWindow& window, bool mayGrow, bool sharesBuffers);

    MeshTerm term;
    Buffer<float> sources; ///< by atom of the share
    Buffer<int> sums;      ///< zero between steps
    Buffer<float> potential;
    std::optional<MeshChange> change; ///< if any atom is perturbed
};

/// Takes atoms to the mesh and back, on any device.
class MeshAtoms {
public:
    MeshAtoms(const ForceSetup& setup, int order);

    /// For any number of calls to the two below. On several ranks `ownWindow` holds the window. The atoms'
    /// `positionsAndCharges`, if they are given, take the place of the sources.
    void locate(Particles& particles, const AtomOrder& atoms, const MeshWindow& window,
                const Buffer<MeshWindow>* ownWindow);

    void spread(MeshDensity& density);

    /// Adds to the particles' forces, or else writes them `bySlot`.
    void gather(const MeshDensity& density, Buffer<Float4>* bySlot = nullptr);

    void addPotentials(const MeshDensity& density, const PotentialSums& potentials);

    /// The arguments of `WINDOW`.
    [[nodiscard]] MeshWindow whole() const { return {mesh_, {}, mesh_}; }
    [[nodiscard]] const Buffer<MeshWindow>& ownWindow() const
    {
        return ownWindow_ != nullptr ? *ownWindow_ : noWindow_;
    }

private:
    int order_;                                    ///< of the splines
    std::optional<Program> spreading_, gathering_; ///< on a GPU
    std::optional<Program> potentials_;            ///< if the charges are variables
    std::optional<HostAtoms> onHost_;
    Buffer<MeshWindow> noWindow_;

    Particles* particles_ = nullptr;
    AtomOrder atoms_;
    const Buffer<Float4>* positions_ = nullptr; ///< this and the next are arguments of `atomOnMesh`
    float sourcePerCharge_ = 0;
    Int4 mesh_{};
    const Buffer<MeshWindow>* ownWindow_ = nullptr;
};

} // namespace quadrille
