#pragma once

#include "context/context.h"
#include "context/report.h"

namespace quadrille {

/// For a rerun: the potential energies of a frame that every rank has, and its positions and forces if its
/// step is due for them. Throws a BlowUp if atoms overlap.
Report evaluate(Context& context, const Frame& frame, bool placesSites);

} // namespace quadrille
