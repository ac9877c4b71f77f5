// Quadrille works in GROMACS's units: nm, ps, u, e, K and kJ/mol. The constants are from CODATA 2018.
#pragma once

namespace quadrille {

inline constexpr double boltzmann = 8.314462618e-3;      ///< kJ/mol/K
inline constexpr double coulombConstant = 138.935457644; ///< 1/(4 pi eps0), in kJ/mol nm/e^2
inline constexpr double barPerPressureUnit = 16.6053907; ///< bar in one kJ/mol/nm^3
inline constexpr double densityUnit = 1.66053906660;     ///< kg/m^3 in one u/nm^3

} // namespace quadrille
