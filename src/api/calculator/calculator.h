#pragma once

#include "api/calculator/mesh_planner.h"
#include "api/calculator/slab.h"
#include "api/calculator/terms.h"
#include "api/options.h"
#include "api/system.h"

namespace quadrille::api {

/// The forces of one system, in boxes that hold its cut-off. All ranks construct it, and compute, together.
class Calculator {
public:
    Calculator(const System& system, const Options& options, Communicator ranks);

    [[nodiscard]] const Device& device() const { return *device_.device; }

    void setCharges(int atomCount, const double* charges);
    /// Returns false, and does nothing, if the box is too small.
    [[nodiscard]] bool compute(const Call& call);
    /// Waits for the calls that did not, and throws the error of the first that failed.
    void check();

    /// All zeros if there is none.
    [[nodiscard]] MeshPlan mesh() const { return planner_->plan().value_or(MeshPlan()); }
    /// `numbers` may be null: see MeshPlanner::fix.
    void fixMesh(const double* numbers);
    void releaseMesh() { planner_->release(); }

    /// Of the last `compute`. `term` is a qdr_energy.
    [[nodiscard]] double energy(int term) const;
    [[nodiscard]] const Tensor& virial() const { return lastEnergies().virial; }
    /// `which` is a qdr_calculator_fact.
    [[nodiscard]] std::int64_t fact(int which) const;

protected:
    // For one that makes copies of the system.

    [[nodiscard]] const Communicator& ranks() const { return ranks_; }
    [[nodiscard]] Device& ownDevice() const { return *device_.device; }
    [[nodiscard]] double cutoff() const { return potential_.cutoff(); }
    [[nodiscard]] int periodicAxes() const;
    [[nodiscard]] bool hasFixedMesh() const { return planner_->fixedPlan() != nullptr; }
    /// Those of the system that it was made for.
    [[nodiscard]] int atomsInCell() const { return atomsInCell_; }
    /// With the calculator's own charges.
    [[nodiscard]] const Topology& ownTopology();
    /// Unless it `isReshaped`, only the pairs differ, and the mesh stays.
    void replaceTopology(Topology topology, bool isReshaped);
    void forgetEnergies() { energies_.reset(); }

private:
    [[nodiscard]] Wishes agreeOn(const Call& call, bool& hasCharges);
    void evaluate(Cell& cell, Wishes wishes, bool hasCharges);
    /// Gives the input the present call's charges, or else the calculator's own again.
    void borrowCharges();
    void restoreCharges();
    void noteCharges();
    /// Makes `terms_` fit the charges and the box, and completes a slab's cell.
    void prepare(Cell& cell);
    [[nodiscard]] const PotentialEnergy& lastEnergies() const;

    Communicator ranks_;
    NonbondedSettings potential_; ///< as it was asked for
    std::optional<MeshPlanner> planner_;
    std::optional<Slab> slab_;
    RunInput input_; ///< with the settings and the box that `terms_` was built for

    int atomsInCell_ = 0;
    double chargeCount_ = 0; ///< see effectiveChargeCount
    std::uint64_t chargesFingerprint_ = 0;
    bool hasNewCharges_ = false, termsHaveCharges_ = false;
    bool isPrepared_ = false;        ///< for the planner's last settings
    std::vector<double> ownCharges_; ///< if the input has those of a call instead

    /// Of those that were not to wait, since the last that did all the same. It is empty before the first.
    std::optional<int> callsSinceReview_;
    bool hasUnsettledCalls_ = false;

    Selection device_;
    std::optional<Transfer> transfer_;
    std::optional<Terms> terms_;
    std::optional<PotentialEnergy> energies_;
    std::int64_t searchCount_ = 0;
};

} // namespace quadrille::api
