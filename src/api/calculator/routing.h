// Between the atoms that a caller's rank passes, and those that are at home in its domain.
#pragma once

#include "comm/communicator.h"
#include "core/topology.h"
#include "core/vectors.h"

namespace quadrille::api {

/// Each rank keeps a directory of one block of the atoms' numbers, through which the two sides find each
/// other. Vectors then go straight from one to the other. All ranks make each call together.
class Routing {
public:
    /// `numbers` are this rank's, and in range. Throws InputError, on all ranks, unless the ranks have each
    /// atom once.
    Routing(Communicator ranks, int atomCount, std::vector<int> numbers);

    [[nodiscard]] const std::vector<int>& numbers() const { return numbers_; }

    /// On every rank, the vectors of all atoms.
    [[nodiscard]] std::vector<Vec3> everywhere(std::span<const Vec3> own) const;

    /// Must precede the two below, and follow any change of the domains.
    void connect(const Topology& share);
    [[nodiscard]] std::vector<Vec3> toHomes(std::span<const Vec3> own) const;
    [[nodiscard]] std::vector<Vec3> fromHomes(std::span<const Vec3> atHome) const;

private:
    [[nodiscard]] int keeperOf(int number) const { return number / blockSize_; }
    [[nodiscard]] ByRank<int> sendToKeepers(std::span<const int> numbers) const;
    void requireEachOnce() const;
    [[nodiscard]] std::vector<Vec3> carry(std::span<const Vec3> vectors, const ByRank<int>& from,
                                          const ByRank<int>& to, size_t count) const;

    Communicator ranks_;
    int atomCount_, blockSize_;
    std::vector<int> numbers_;
    ByRank<int> claims_;          ///< the numbers in this rank's block, by the rank that passes them
    ByRank<int> passed_, atHome_; ///< places in this rank's arrays, by the rank at the other end
    size_t homeCount_ = 0;
};

} // namespace quadrille::api
