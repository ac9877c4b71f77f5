#pragma once

#include "minimise/atom_vector.h"

namespace quadrille {

/// How cg or l-bfgs chooses the next line to search, from the steps so far. All ranks make each call
/// together.
class SearchDirections {
public:
    virtual ~SearchDirections() = default;

    /// A step of `stride` times the line has changed the forces from `before` to `after`. This replaces the
    /// line by the next, and returns the stride to try first along that.
    virtual double turn(AtomVector& line, double stride, const AtomVector& before,
                        const AtomVector& after) = 0;
    /// Says that the line has been set to the forces instead.
    virtual void forget() = 0;
    /// The share of its first slope that a line may still have where its search ends.
    [[nodiscard]] virtual double slopeLeft() const = 0;
};

/// The space must outlive them.
std::unique_ptr<SearchDirections> makeSearchDirections(const RunSettings& settings, VectorSpace& space);

} // namespace quadrille
