#pragma once

#include "core/errors.h"
#include "core/vectors.h"
#include "gpu_utils/buffer.h"

#include <cstdint>

namespace quadrille {

/// The values of a Totals, by slot.
struct TotalValues {
    std::vector<double> values;

    double operator[](int slot) const { return values[slot]; }
    /// What kernels added with addTensorToTotal.
    [[nodiscard]] Tensor tensor(int firstSlot) const;
};

/// A term was too large or not a number. All that share the work throw it together.
struct TotalsOverflow : SimulationError {
    using SimulationError::SimulationError;
};

/// Energies, virials and the like, which kernels sum with addToTotal from kernels/totals.h.
class Totals {
public:
    /// `what` names them in an error, as in "the bonded energy".
    Totals(Device& device, int slotCount, std::string what);

    [[nodiscard]] Buffer<std::int64_t>& buffer() { return stripes_; }
    [[nodiscard]] const Buffer<std::int64_t>& buffer() const { return stripes_; }
    void zero() { stripes_.zero(); }

    /// Replaces each number by its sum over all that share the work.
    using Pooling = std::function<void(std::span<std::int64_t>)>;

    /// Waits for the device. May throw TotalsOverflow.
    [[nodiscard]] TotalValues read(const Pooling& pool = {}) const;
    /// From the three words of each slot's WideTotal.
    [[nodiscard]] TotalValues valuesOf(std::vector<std::int64_t> words, const Pooling& pool) const;
    [[nodiscard]] int slotCount() const { return slotCount_; }

private:
    int slotCount_;
    std::string what_;
    Buffer<std::int64_t> stripes_;
};

/// Where kernels leave a part of the virial, for a barostat to find on the device.
struct VirialPart {
    const Totals* totals;
    int firstSlot;
    int halves = 2; ///< the part is this many halves of the tensor there
};

/// The whole virial of the forces.
struct VirialSources {
    std::vector<VirialPart> parts;
    double uniform = 0; ///< kJ/mol nm^3: the isotropic virial that no kernel sums is this over the volume
};

} // namespace quadrille
