#pragma once

#include "core/box.h"
#include "core/errors.h"

#include <optional>
#include <span>

namespace quadrille::api {

/// In nm. There a float has steps of a picometre.
constexpr double longestBox = 1e4;

/// Where the atoms of a slab may be along z. In nm.
struct Layer {
    double origin = 0; ///< the caller's z of the cell's zero
    double middle = 0, thickness = 0;
};

/// An atom is out of its cell's layer. A call that waits is then repeated with another.
struct LayerError : InputError {
    LayerError()
        : InputError("positions has an atom further out of the slab than was planned for. Repeat that call.")
    {
    }
};

/// A caller's periodic cell, of any shape and orientation, as a Box with the same lattice.
struct Cell {
    /// From three vectors. Throws InputError unless they span a lattice. With two periodic axes the third
    /// vector is ignored, and the cell is as high as any until `enclose`.
    Cell(std::span<const double, 9> vectors, int periodicAxes);

    /// For a slab, whose `middle` is at this distance from the caller's origin.
    void enclose(double middle, double thickness, double height);
    /// Zero unless it is a slab's.
    [[nodiscard]] double thickness() const { return layer ? layer->thickness : 0; }

    /// A position of the caller's in the box's axes, in an image near the origin.
    [[nodiscard]] Vec3 toBox(Vec3 position) const;

    /// From the box's axes to the caller's.
    [[nodiscard]] Tensor toCaller(const Tensor& tensor) const;

    Box box;
    Tensor axes;          ///< the box's x, y and z, as the caller sees them
    double longestCutoff; ///< nm, within which no atom has two images of another
    std::optional<Layer> layer;
};

} // namespace quadrille::api
