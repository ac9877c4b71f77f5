#pragma once

#include "api/calculator/calculator.h"
#include "api/calculator/supercell.h"

namespace quadrille::api {

/// What a qdr_calculator holds: a Calculator that takes any box. One that is too small for the cut-off is
/// repeated, through the host, and the results are those of one cell. Each function is as the Calculator's.
class RepeatingCalculator : Calculator {
public:
    using Calculator::Calculator;
    using Calculator::check, Calculator::device, Calculator::fact, Calculator::releaseMesh;

    void setCharges(int atomCount, const double* charges);
    void compute(const Call& call);

    /// A mesh is that of the repeated cell, and so has its copies too.
    [[nodiscard]] MeshPlan::Numbers mesh() const;
    void fixMesh(const double* numbers);

    [[nodiscard]] double energy(int term) const { return Calculator::energy(term) / copyCount(); }
    [[nodiscard]] Tensor virial() const { return (1.0 / copyCount()) * Calculator::virial(); }

private:
    /// What the Calculator's atoms are copies of.
    struct Original {
        Topology topology;
        std::vector<int> hops;       ///< as Supercell::hopsOf gave them
        std::vector<Vec3> positions; ///< of the last call, unless that must leave no trace
    };

    [[nodiscard]] int copyCount() const { return copies_[0] * copies_[1] * copies_[2]; }

    /// Takes on the call. Nothing, if its box needs no copies. All ranks throw if one does.
    [[nodiscard]] std::optional<Supercell> accept(const Call& call);
    /// Gives the Calculator the copies of these atoms, unless it has them.
    void repeat(const Supercell& supercell, std::span<const Vec3> positions);
    void computeCopies(const Call& call, const Supercell& supercell, std::span<const Vec3> positions);

    static constexpr Copies single{1, 1, 1};

    std::optional<Original> original_; ///< while the Calculator has copies
    std::optional<Transfer> arrays_;   ///< the caller's, from the first box that needs copies on
    Copies copies_ = single;           ///< that the Calculator has
    Copies copiesOfMesh_ = single;     ///< those, unless the caller has fixed a mesh since
};

} // namespace quadrille::api
