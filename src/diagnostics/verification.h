// The pair kernels of a device against the double-precision reference.
#pragma once

#include "core/run_input.h"
#include "gpu_utils/device.h"
#include "nbnxm/reference/all_pairs.h"

#include <optional>

namespace quadrille {

/// How far a result is from the reference, and how far rounding could take it.
struct Deviation {
    double error = 0, limit = 0;

    /// False too if the error is not a number.
    [[nodiscard]] bool isAllowed() const { return error <= limit; }
};

/// What a device made of one system.
struct Accuracy {
    int worstAtom = -1; ///< whose force takes up most of its limit; -1 if the device gave no results
    Deviation force;    ///< on that atom, kJ/mol/nm
    Deviation lennardJones, coulomb, virial; ///< kJ/mol; the virial's worst element
    std::string failure;                     ///< sentences; empty if all is well

    [[nodiscard]] bool passed() const { return failure.empty(); }
};

/// A system and its reference values, which are computed once for any number of devices. A large system has
/// the forces on a sample of its atoms checked, and the energies and virial of a part that is cut out of it.
class Verification {
public:
    /// A system, and the reference's values for some of its atoms.
    struct Sample {
        RunInput input;
        std::vector<int> atoms;
        ReferenceSums reference;
    };

    /// Takes about a second at most, plus a time linear in the atoms. Throws InputError if the box is too
    /// small.
    explicit Verification(RunInput input);

    /// Searches, prunes, and runs the pair kernel with and without energies, in the device's own mode. A
    /// failure of the device is a result, and is not thrown.
    [[nodiscard]] Accuracy check(Device& device) const;

    [[nodiscard]] const Topology& topology() const { return whole_.input.topology; }
    /// The atoms whose forces are checked, and those whose energies are.
    [[nodiscard]] int forceSampleSize() const { return static_cast<int>(whole_.atoms.size()); }
    [[nodiscard]] int energySampleSize() const
    {
        return (part_ ? *part_ : whole_).input.topology.atomCount();
    }

private:
    Sample whole_;
    std::optional<Sample> part_; ///< for the energies, if the whole is too large
};

/// Small systems that between them have each form of the pair potential. Each has a short name as its title,
/// and makes a GPU compile two kernels.
std::vector<RunInput> verificationSystems();

} // namespace quadrille
