// Ranks of a program that has started MPI itself, and ours for a library.
#pragma once

#include "comm/communicator.h"

namespace quadrille {

/// A duplicate of the communicator with this Fortran handle, so that our messages never meet the caller's. It
/// is freed with its last copy. Its ranks call this together. Throws InputError if MPI is not running or the
/// handle names no group of ranks, and UnsupportedError in a build without MPI.
Communicator borrowRanks(int fortranHandle);

/// The Fortran handle of a group of several ranks, for a library that makes its own duplicate.
int lendRanks(const Communicator& ranks);

} // namespace quadrille
