#pragma once

#include <array>
#include <cmath>

namespace quadrille {

/// An applied electric field along one axis, which is the same everywhere. Caleman and van der Spoel,
/// Angew. Chem. Int. Ed. 47, 1417 (2008).
struct FieldComponent {
    double amplitude = 0; ///< E0, V/nm
    double frequency = 0; ///< omega, rad/ps
    double peakTime = 0;  ///< t0, ps; only a pulse has one
    double width = 0;     ///< sigma, ps; a pulse if it is positive

    /// In V/nm, at a time in ps.
    [[nodiscard]] double at(double time) const
    {
        if (width <= 0) return amplitude * std::cos(frequency * time);
        const double delay = time - peakTime;
        return amplitude * std::cos(frequency * delay) * std::exp(-delay * delay / (2 * width * width));
    }
};

inline bool hasField(const std::array<FieldComponent, 3>& field)
{
    return field[0].amplitude != 0 || field[1].amplitude != 0 || field[2].amplitude != 0;
}

} // namespace quadrille
