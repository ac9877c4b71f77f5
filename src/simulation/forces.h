#pragma once

#include "listed/virtual_sites.h"
#include "nbnxm/halo/pair_halo.h"
#include "nbnxm/halo/stale_vote.h"
#include "simulation/observables.h"
#include "simulation/schedule.h"

namespace quadrille {

/// Every force on a domain's atoms. All ranks make each call together.
class Forces {
public:
    /// The arguments must outlive it.
    Forces(Device& device, const RunInput& input, Domain& domain, const ListPlan& plan);

    /// Builds the per-atom tables again, for the atoms that the domain has from this step on.
    void adopt(std::int64_t step);

    /// From the positions of the home atoms to the forces on them. It places the virtual sites too.
    void compute(Particles& particles, const StepWork& work);

    /// After `compute` in a step: whether some rank has found its lists stale, which voids the forces. A GPU
    /// that is alone is not asked, as it stops by itself.
    [[nodiscard]] bool areVoid(Particles& particles);

    /// The first thing that `compute` does.
    void placeCopiesAndSites(Particles& particles);

    /// The end of `compute`: from forces on virtual sites and copies to those on the home atoms.
    void spread(Particles& particles, bool wantVirial);

    /// Throws DeviceError unless the device agrees with the host on a sample of the forces.
    void prove(Particles& particles);

    /// Over all ranks, of the last `compute` with energies. It leaves the kinetic part to the caller.
    [[nodiscard]] StepSums sums() const;

    /// Where `compute` leaves the virial on the device, if this work samples the pressure. A barostat sees
    /// these parts, and no others that `sums` may have.
    [[nodiscard]] std::vector<VirialPart> virialParts(const StepWork& work) const;

    /// Before a search in a box that has changed.
    void followBox(const Box& box) { nonbonded_.followBox(box); }

    [[nodiscard]] const Nonbonded& nonbonded() const { return nonbonded_; }
    [[nodiscard]] Nonbonded& nonbonded() { return nonbonded_; }
    [[nodiscard]] const PairHalo& halo() const { return pairs_; }

private:
    void buildListed();
    [[nodiscard]] bool isLoneGpu() const;
    [[nodiscard]] bool missesNoPair() const { return plan_.missesNoPair || device_.traits().reproducible; }
    [[nodiscard]] bool takesVote() const { return plan_.needsGuard() && !isLoneGpu(); }
    void followAtoms(Particles& particles, ListNeed need);
    /// What the plan asks for, or what the atoms' moves do if the lists must miss no pair.
    [[nodiscard]] ListNeed listNeed(Particles& particles, const StepWork& work);
    /// Leaves forces on virtual sites and, unless the run is reproducible, on copies.
    void computeTerms(Particles& particles, const StepWork& work);

    Device& device_;
    const RunInput& input_;
    Domain& domain_;
    const ListPlan& plan_;
    std::optional<VirtualSites> virtualSites_; ///< these two are built anew for each set of atoms
    std::optional<Bonded> bonded_;
    int siteLevelCount_ = 0; ///< over all ranks, in a reproducible run
    Nonbonded nonbonded_;
    PairHalo pairs_;
    std::optional<Mesh> mesh_;
    StaleVote vote_;
};

} // namespace quadrille
