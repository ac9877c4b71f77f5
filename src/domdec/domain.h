// One rank's share of a system. With one rank it is the whole, and nothing here costs anything.
#pragma once

#include "comm/communicator.h"
#include "domdec/domain_grid.h"
#include "gpu_utils/particles.h"

namespace quadrille {

class AtomCopies;
class LocalTopology;
struct ForceSum;

/// How a system is to be shared out.
struct Decomposition {
    Communicator ranks;
    GridShape shape{};    ///< -dd; zeros leave the choice to Domain
    bool balances = true; ///< -dlb
};

/// Per-atom arrays hold the home atoms, which this rank moves and sums over, and then copies of the others
/// that its topology needs. All ranks must make the calls from `select` on together.
class Domain {
public:
    /// Takes its atoms from `input.start`. The input must outlive it, and on all ranks but the first an
    /// outline will do. Throws InputError if the shape does not fit the number of ranks.
    Domain(Device& device, const RunInput& input, const Decomposition& decomposition = {});
    ~Domain();

    [[nodiscard]] const Communicator& ranks() const { return ranks_; }
    [[nodiscard]] bool balances() const { return balances_; }
    [[nodiscard]] const DomainGrid& grid() const { return grid_; }
    [[nodiscard]] Region region() const { return grid_.regionOf(ranks_.rank()); }

    /// See LocalTopology. Whatever is built from it must be built again after `load` and `migrate`.
    [[nodiscard]] const Topology& topology() const;

    /// Gives `topology()` the charges that the input has now. That must not be an outline.
    void recharge();

    /// Null on a rank that is alone.
    [[nodiscard]] const LocalTopology* local() const;
    /// The number in `topology()` of an atom of the whole system, or -1 unless it is at home here.
    [[nodiscard]] int homeNumberOf(int globalNumber) const;
    /// The temperature group of an atom of `topology()`.
    [[nodiscard]] int bathOf(int atom) const;

    /// This rank's part of an array of the whole system, or of a frame. Only the first rank's arrays are
    /// read.
    [[nodiscard]] std::vector<Vec3> select(std::span<const Vec3> whole) const;
    [[nodiscard]] Frame select(const Frame& whole) const;

    /// Shares out the atoms afresh, by the first rank's frame. The caller then selects its arrays.
    void load(const Frame& whole);

    /// Moves the boundaries to balance `work`, which is this rank's, and hands each atom to the domain that
    /// it is now in, with its position and its values in `carried`. Forces, and the values of copies, become
    /// zero.
    void migrate(Particles& particles, std::span<Buffer<Float4>* const> carried, double work);

    /// Before virtual sites are constructed, and after their forces have been spread.
    void updateCopies(Particles& particles);
    void returnForces(Particles& particles);

    /// On a GPU, if only bonded terms use the copies, those two leave them alone. The terms then exchange
    /// them on their own stream, beside the pairs. Otherwise this is null.
    [[nodiscard]] AtomCopies* copiesOfBonds();

    /// A float sum of an atom's forces would depend on which of them its own rank has computed. So in a
    /// reproducible run, a provider that may act on a copy adds to these sums, and then calls `returnForces`,
    /// which sends them home, adds them to the forces there, and clears them. Null in other runs, if there
    /// are no such forces, and on a lone rank, where the provider adds each atom's sum to its force itself.
    [[nodiscard]] Buffer<ForceSum>* forceSums();

    /// Gives the copies in constraint networks their values from home, so that each rank can solve for its
    /// own atoms.
    void updateNetworks(std::span<Buffer<Float4>* const> arrays);

    /// On the first rank, the array of the whole system; elsewhere nothing. The second adds the values of
    /// copies in.
    [[nodiscard]] std::vector<Vec3> gather(const Buffer<Float4>& values) const;
    [[nodiscard]] std::vector<Vec3> gatherWithCopies(const Buffer<Float4>& values) const;

    /// Takes the values now, and leaves the rest of `gather` to a function that any thread may call. For a
    /// large system on a GPU, filling fresh memory with them takes as long as tens of steps.
    [[nodiscard]] std::function<std::vector<Vec3>()> gatherLazily(const Buffer<Float4>& values);

private:
    struct Shared;
    struct Sums;

    [[nodiscard]] bool hasCopiesForAll() const;
    void assign(std::span<const int> homeAtoms);
    [[nodiscard]] std::vector<Vec3> gatherFirst(int count, const Buffer<Float4>& values) const;

    const Topology& whole_;
    const std::vector<int>& baths_; ///< by atom of the whole
    Communicator ranks_;
    bool balances_;
    DomainGrid grid_;
    std::unique_ptr<Shared> shared_; ///< null on one rank
    std::unique_ptr<Sums> sums_;
    std::shared_ptr<std::vector<Float4>> snapshot_; ///< used again when no such function holds it
};

} // namespace quadrille
