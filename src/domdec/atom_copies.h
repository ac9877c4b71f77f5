#pragma once

#include "comm/device_exchange.h"
#include "domdec/local_topology.h"
#include "gpu_utils/kernels/fixed_sums.h"
#include "gpu_utils/program.h"

namespace quadrille {

/// Keeps some of a rank's copies of atoms in touch with their homes, however far off those are. All ranks
/// make each call together.
class AtomCopies {
public:
    /// What travels.
    enum class Cargo {
        PositionsAndForces, ///< one array out, and Float4s back
        PositionsAndSums,   ///< one array out, and ForceSums back
        Motion              ///< up to three arrays out
    };

    AtomCopies(Device& device, const Communicator& ranks, Cargo cargo);

    /// Finds the homes of these copies, which are global numbers.
    void connect(const LocalTopology& local, std::span<const int> copies);

    /// Overwrites the copies' values with those at home, in one exchange for all the arrays. Other work may
    /// be given between its two halves.
    void update(std::span<Buffer<Float4>* const> arrays)
    {
        startUpdate(arrays);
        finishUpdate(arrays);
    }
    void startUpdate(std::span<Buffer<Float4>* const> arrays);
    void finishUpdate(std::span<Buffer<Float4>* const> arrays);

    /// Moves the copies' values to their homes, where they are added.
    void addToHomes(Buffer<Float4>& values)
    {
        startReturn(values);
        finishReturn();
        addReturned(values);
    }
    void startReturn(Buffer<Float4>& values);
    void finishReturn();
    void addReturned(Buffer<Float4>& values);
    /// Here the copies keep theirs.
    void addToHomes(Buffer<ForceSum>& sums);

private:
    /// The atoms of one end of the exchange, rank after rank.
    struct End {
        int count = 0;
        Buffer<int> atoms;

        /// Returns the atoms' local numbers.
        std::vector<int> assign(const ByRank<int>& globalNumbers, const LocalTopology& local);
    };

    Communicator ranks_;
    Cargo cargo_;
    int width_ = cargo_ == Cargo::Motion ? 3 : 1; ///< the values that go out for each atom
    Program program_;
    DeviceExchange out_, back_;
    End homes_, copies_;
    bool isIdle_ = true; ///< no rank has such copies
    int copiedAtomCount_ = 0;
    Buffer<int> firstPlaces_, nextPlaces_;
};

} // namespace quadrille
