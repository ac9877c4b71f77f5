// Brings a call's positions and charges to the device, and its results back, wherever the caller has them.
#pragma once

#include "api/calculator/call.h"
#include "api/calculator/cell.h"
#include "api/calculator/routing.h"
#include "api/kernels/watched_positions.h"
#include "core/errors.h"
#include "gpu_utils/cuda_caller.h"
#include "gpu_utils/particles.h"
#include "gpu_utils/program.h"

#include <optional>

namespace quadrille::api {

/// Arrays of the whole system in its own order are used where they are. Any others are routed, through the
/// host. All ranks make the calls from `accept` on together.
class Transfer {
public:
    Transfer(Device& device, Communicator ranks, int atomCount);

    /// Takes on a call, whose arrays must last until it has its results. Throws InputError for a bad one.
    void check(const Call& call);
    void accept();

    [[nodiscard]] const Call& call() const { return call_; }
    /// Whether the device's kernels work on the caller's arrays.
    [[nodiscard]] bool isDirect() const
    {
        return !isRouted() && (call_.isOnCuda || device_.traits().backend == Backend::Host);
    }

    /// On every rank. With a cell, the positions are in its box's axes.
    [[nodiscard]] std::vector<Vec3> allPositions();
    [[nodiscard]] std::vector<Vec3> allPositions(const Cell& cell);
    [[nodiscard]] std::vector<double> allCharges();
    /// Any of the call's arrays, through the host. Writing to null does nothing.
    [[nodiscard]] std::vector<double> read(const void* array, size_t count);
    void write(void* array, std::span<const double> values, bool isDouble) const;

    /// After the domain's atoms have changed.
    void forgetHomes() { isConnected_ = false; }

    /// Gives the device's `work` to the caller's stream, if there is one.
    void onCallersStream(const std::function<void()>& work);

    /// Unless it `wraps`, each atom stays in the periodic image nearest to where it was.
    void load(Particles& particles, const Topology& share, const Cell& cell, bool wraps);

    // For a direct call. None waits.

    /// Takes the place of `load` on CUDA, for lists that renew themselves.
    void loadWatched(Particles& particles, const Cell& cell, const WatchedAtoms& watched);
    /// `moments`, unless it is null, is the buffer of a Totals of `chargeSlotCount`.
    void loadCharges(double bound, Buffer<float>& charges, Buffer<Int64>* moments, Particles& particles);
    /// The results go out before the host knows whether they are good, so that it waits once at most.
    void send(const Cell& cell, const ResultSources& sources);
    /// The first fault of the results that have gone out.
    [[nodiscard]] Status report() const;
    void clearReport() { new (report_.get()) Status{}; }

    // For any other call, once no rank has a fault.

    void deliverForces(const Particles& particles, const Cell& cell);
    /// From those of the whole system.
    void deliverPotentials(std::span<const Int64> sums) const;
    void deliverTotals(std::span<const double, callTotalCount> totals) const;

private:
    [[nodiscard]] bool isRouted() const { return call_.numbers != nullptr || !ranks_.isAlone(); }
    void checkArrays();
    [[nodiscard]] std::vector<Vec3> readPositions();
    void onHost(int count, const std::function<void(Items)>& work) const;

    Device& device_;
    Communicator ranks_;
    int atomCount_;
    Call call_;

    std::unique_ptr<CudaCaller> caller_; ///< from the first call with arrays on a CUDA device
    std::optional<Program> watching_;    ///< from the first `loadWatched`
    std::optional<Program> program_;     ///< this and the next from the first direct call
    std::shared_ptr<std::byte> report_;  ///< a Status, pinned

    std::vector<Float4> positionsOnHost_, forcesOnHost_; ///< of the home atoms, if the device is a GPU

    std::optional<Routing> routing_;
    std::vector<int> numbers_;
    std::vector<Vec3> ownPositions_;
    size_t homeCount_ = 0;
    bool isConnected_ = false;
};

/// For the position that comes at this index in the caller's array.
InputError badPosition(int index);

} // namespace quadrille::api
