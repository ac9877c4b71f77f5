#pragma once

namespace quadrille::cli {

inline constexpr const char* version = QUADRILLE_VERSION;

} // namespace quadrille::cli
