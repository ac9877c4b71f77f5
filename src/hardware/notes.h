// The notes of an inventory, each with its remedy. Internal to hardware.
#pragma once

#include "hardware/inventory.h"

namespace quadrille {

/// One for each variable that changes what is listed or used.
void noteOverrides(const Environment& environment, std::vector<Note>& notes);

/// Why a back end found nothing, or less than it might have.
void noteSearch(Backend backend, const GpuSearch& search, const Environment& environment,
                std::vector<Note>& notes);

} // namespace quadrille
