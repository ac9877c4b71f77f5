// What is lost with the pairs that are outside a list when it is made, and inside the cut-off when it is
// used. docs/pair-list.md gives the model.
#pragma once

#include "gpu_utils/device.h"
#include "nbnxm/kernels/pair_constants.h"
#include "nbnxm/plan/mobility.h"

namespace quadrille {

/// What a list holds beyond its radius, because it is made of clusters.
struct ListShape {
    double reach = 0; ///< nm; an atom has as many partners as in a sphere this much larger than the radius

    /// Of the pairs x nm beyond the radius, the share that the list lacks: these times 1, x and x^2.
    std::array<double, 3> absent{1, 0, 0};

    double narrowing = 0; ///< nm, by which the radius is shorter for the pairs without LJ
};

/// At one moment. All but the pressure are per atom of the system.
struct Losses {
    double pairs = 0;
    double netEnergy = 0;   ///< kJ/mol, with attractions and repulsions cancelling
    double grossEnergy = 0; ///< kJ/mol, without that
    double pressure = 0;    ///< bar
};

class MissedPairs {
public:
    /// `leastTemperature`, in K, is for a run that has got hotter than its input lets one expect.
    explicit MissedPairs(const RunInput& input, double leastTemperature = 0);

    /// Of the atoms with a charge or LJ. The density is that where they are, in 1/nm^3.
    [[nodiscard]] int activeAtomCount() const { return activeAtomCount_; }
    [[nodiscard]] double density() const { return density_; }

    /// A list of the atoms within its radius of any atom of a cluster: what pruning leaves.
    [[nodiscard]] ListShape atomsNearCluster(int clusterSize) const;

    /// A list of the clusters whose bounding boxes are within its radius: what the search finds.
    [[nodiscard]] ListShape boxesNearBox(int clusterSize) const;

    /// What pruning chooses from. A GPU first narrows the search's list down to single atoms.
    [[nodiscard]] ListShape outerList(const DeviceTraits& device) const
    {
        return device.backend == Backend::Host ? boxesNearBox(device.clusterSize)
                                               : atomsNearCluster(device.clusterSize);
    }

    /// For a list made `age` ps ago. `radius` is at least the cut-off.
    [[nodiscard]] Losses losses(const ListShape& shape, double radius, double age) const;

    /// The least radius at which no missed pair comes near contact. `losses` holds only from there on.
    [[nodiscard]] double leastRadius(double age) const;

    /// The standard deviation along an axis of the most mobile atoms' moves in `age` ps, in nm.
    [[nodiscard]] double widestSpread(double age) const;

    /// About how far the furthest of all the atoms gets in `age` ps, in nm, with this many standard
    /// deviations added.
    [[nodiscard]] double furthestMove(double age, double margin) const;

private:
    /// Sums over every atom of one class with every atom of another. A class's atoms move alike.
    struct ClassPair {
        Mobility first, second;
        double count = 0, c6 = 0, c12 = 0;
        double netCharges = 0, grossCharges = 0; ///< q q and |q q|, with the Coulomb factor

        /// The standard deviation of the change in their distance, nm.
        [[nodiscard]] double spread(double age) const
        {
            return std::sqrt(first.variance(age) + second.variance(age));
        }
    };

    [[nodiscard]] double clusterWidth(int clusterSize) const;
    [[nodiscard]] double unshelteredShare(int clusterSize) const;

    NonbondedSettings settings_;
    PairConstants constants_;
    int atomCount_, activeAtomCount_ = 0;
    double density_ = 0;
    double ljShare_ = 1; ///< of the active atoms
    std::vector<ClassPair> classPairs_;
};

} // namespace quadrille
