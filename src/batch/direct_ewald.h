// The Coulomb terms of many small structures in a few launches, with no list and no mesh.
#pragma once

#include "batch/plan.h"
#include "gpu_utils/cuda_caller.h"
#include "gpu_utils/program.h"

#include <deque>
#include <optional>

namespace quadrille {

struct Wave;

/// The structures' atoms follow one another in the arrays. Any output may be null.
struct BatchCall {
    std::span<const int> atomCounts;
    std::span<const double> boxes; ///< as BatchPlan takes them
    const void* positions = nullptr;
    const void* charges = nullptr;
    void* forces = nullptr;
    void* potentials = nullptr;
    double* totals = nullptr;
    bool isDouble = false, isOnCuda = false, waits = true;
    void* stream = nullptr;
};

class DirectEwald {
public:
    /// `factor` is Coulomb's constant over the permittivity. The device must outlive this.
    DirectEwald(Device& device, double tolerance, double factor);
    ~DirectEwald();

    /// A structure with a bad number, or with two atoms in one place, gets NaN. That throws InputError or
    /// SimulationError: here, or else from a later `evaluate` or `check`.
    void evaluate(const BatchCall& call);
    /// Waits for all calls so far.
    void check();

private:
    /// What a call on CUDA needs in pinned memory until it has ended: its fault, and its plan.
    struct Docket {
        std::shared_ptr<std::byte> memory;
        int room = 0, structureCount = 0;

        [[nodiscard]] volatile int& fault() const;
        [[nodiscard]] Structure* structures() const;
        [[nodiscard]] DualBasis* duals() const;
    };

    void checkArrays(const BatchCall& call);
    void makeRoom();
    /// From the sites to the fields.
    void sum();
    void evaluateThroughHost(const BatchCall& call);
    void evaluateOnCuda(const BatchCall& call);
    Docket fillDocket();
    /// Throws the first fault of the calls that have ended.
    void collect();

    Device& device_;
    BatchPlan plan_;
    double factor_;
    Program sums_;

    Buffer<Structure> structures_{device_, 0};
    Buffer<Site> sites_{device_, 0};
    Buffer<Wave> waves_;
    Buffer<Field> shares_{device_, 0}, fields_{device_, 0};
    Buffer<int> faults_{device_, 0};

    // For a CUDA device, from the first call with its arrays on.
    std::unique_ptr<CudaCaller> caller_;
    std::optional<Program> arrays_;
    Buffer<DualBasis> duals_{device_, 0};
    std::deque<Docket> underWay_;
    std::vector<Docket> spare_;
};

} // namespace quadrille
