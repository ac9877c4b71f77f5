// Short-range nonbonded forces on any device: the one class that the rest of Quadrille uses.
#pragma once

#include "core/energies.h"
#include "gpu_utils/particles.h"
#include "gpu_utils/totals.h"

#include <memory>

namespace quadrille {

/// Each includes those before it.
enum class PairOutputs { Forces, EnergiesAndVirial, ShiftForces };

/// What the lists need, to be sure of holding every pair within the cut-off.
enum class ListNeed { Nothing, Pruning, Search };

class HaloClusters;
struct AtomLists;
struct MoveGuard;

/// The rows of the pair list whose own clusters are at home, or in the halo.
/// Only a GPU takes the halves.
enum class Rows { Home, FirstHalfOfHome, SecondHalfOfHome, Halo };

struct PairEnergies {
    double lennardJones = 0; ///< kJ/mol
    double coulomb = 0;      ///< kJ/mol, with the terms of excluded pairs and of each charge with itself
    Tensor virial;           ///< -1/2 the sum over pairs of r (x) F, in kJ/mol
    std::vector<GroupPairEnergy> byGroup; ///< empty without energy groups
};

/// The force on all the atoms that acted from one periodic image. With x the atoms' positions in the brick
/// [0, a.x) x [0, b.y) x [0, c.z) as of the last search, the virial is -1/2 (sum x (x) F + sum shift (x)
/// force).
struct ShiftForce {
    Vec3 shift; ///< nm
    Vec3 force; ///< kJ/mol/nm
};

/// The home atoms that have a charge or LJ, with neighbours close together. Some slots hold -1.
struct AtomOrder {
    const Buffer<int>& atomInSlot;
    int slotCount;
};

class Nonbonded {
public:
    /// `start` gives the box, and the density that the grid is sized for.
    Nonbonded(Device& device, const Topology& topology, const NonbondedSettings& settings, const Frame& start)
        : Nonbonded(device, topology, settings, start, topology)
    {
    }
    /// For the home atoms of one rank's share. The other arguments are of the whole system, and `topology`
    /// must last until the last `adopt`.
    Nonbonded(Device& device, const Topology& topology, const NonbondedSettings& settings, const Frame& start,
              const Topology& share);
    ~Nonbonded();

    /// Takes on another share. `search` must follow.
    void adopt(const Topology& share);

    /// Takes on the charges that the whole topology has now, for the share that it has. It must have had some
    /// from the start, and no energy groups. Says whether the lists still serve: if an atom has become
    /// active, `search` must follow.
    [[nodiscard]] bool recharge(const Topology& share);

    /// Before a search in another box. Between searches the list follows the box on the device by itself.
    void followBox(const Box& box);

    /// Forms clusters, and lists the pairs of them within `radius`. Waits for the device, and grows
    /// the list as needed. Call it again if an atom is moved by a box vector. `prune` must follow.
    void search(Particles& particles, double radius);

    /// Before `follow`, for watched lists: spares them a search if atoms have been moved by box vectors.
    void unwrap(const Particles& particles);

    /// Takes in this step's positions, for `prune` and `compute`.
    void follow(const Particles& particles);

    /// Also raises `staleListFault` if a home atom or the box is beyond the guard's limits, and this step's
    /// forces are then void. It must be used from a search on, and is not for a reproducible device.
    void follow(Particles& particles, const MoveGuard& guard);

    /// Keeps, of the pairs that the search found, those now within `radius`.
    void prune(double radius, Rows rows = Rows::Home);

    /// From the next search on, follows how far the atoms and the box move, so that the lists can be proved
    /// complete; or ceases to. A reproducible device starts out so.
    void watchLists(bool isOn = true);

    /// After `follow`, for watched lists. It knows of home atoms only, so ranks must take the greatest need
    /// of any. Waits for the device.
    [[nodiscard]] ListNeed listNeed(Particles& particles);

    /// In its place, without a halo and without waiting: prunes, at the last radius, if that is needed. Where
    /// a search is, it raises `staleListFault`, and this step's forces are void.
    void upholdLists(Particles& particles);

    /// Overwrites every atom's force.
    void compute(Particles& particles, PairOutputs outputs);

    /// Of the last `compute`, which must have asked for them, and before the next `follow` or search.
    /// They wait for the device.
    [[nodiscard]] PairEnergies energies(const Totals::Pooling& pool = {}) const;
    [[nodiscard]] std::vector<ShiftForce> shiftForces() const;
    [[nodiscard]] VirialPart virialPart() const;

    /// As of the last search.
    [[nodiscard]] AtomOrder atomOrder() const;

    /// The pairs that `compute` evaluates, in range or not. Waits for the device.
    [[nodiscard]] std::int64_t listedPairCount() const;

    /// Both lists in atom numbers, for a whole system. Waits for the device.
    [[nodiscard]] AtomLists lists() const;

    // `search` and `compute` in stages, for a caller who brings the halo between them.

    /// The home atoms should be in `region`, or near it.
    void sort(Particles& particles, const Region& region, double radius);
    [[nodiscard]] HaloClusters& halo();
    /// No home cluster may reach further than `stray` out of the region.
    void listPairs(const Particles& particles, double radius, double stray);
    /// The pairs of atoms in the outer list.
    [[nodiscard]] std::int64_t searchedPairCount() const;

    void beginForces(PairOutputs outputs);
    void addForces(Particles& particles, PairOutputs outputs, Rows rows);
    void collectForces(Particles& particles);

private:
    struct Parts;
    std::unique_ptr<Parts> parts_;
};

} // namespace quadrille
