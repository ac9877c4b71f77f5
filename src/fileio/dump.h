// The pair kernel's inputs and outputs at one step, as a NumPy .npz. docs/verification.md gives the format.
#pragma once

#include "core/atom_lists.h"
#include "core/run_input.h"
#include "fileio/backup.h"

namespace quadrille {

/// Where a term of the potential ends, and the most that one pair's part of it jumps there.
struct DumpedCutoff {
    double radius = 0;     ///< nm
    double energyJump = 0; ///< kJ/mol
    double forceJump = 0;  ///< kJ/mol/nm
};

std::vector<Vec3> toVec3s(std::span<const std::array<float, 3>> triples);

/// Atoms are numbered from 0, as in the topology.
struct Dump {
    std::string system; ///< a digest of the charges, LJ parameters and exclusions
    std::string device, backend;
    bool reproducible = false;
    std::int64_t step = 0;

    Box box;
    std::array<DumpedCutoff, 2> cutoffs;         ///< of Coulomb, then of LJ
    std::vector<std::array<float, 3>> positions; ///< nm
    AtomLists lists;

    // Only these may be other than finite.
    std::vector<std::array<float, 3>> forces; ///< kJ/mol/nm
    std::vector<Vec3> shiftForces;            ///< by shift, with each atom in the brick; kJ/mol/nm
    double coulomb = 0, lennardJones = 0;     ///< kJ/mol
    Tensor virial;                            ///< kJ/mol

    [[nodiscard]] double cutoff() const { return std::max(cutoffs[0].radius, cutoffs[1].radius); }
    /// The step, the box and the positions.
    [[nodiscard]] Frame frame() const { return {.step = step, .box = box, .positions = toVec3s(positions)}; }
};

/// Equal dumps give equal files. An older file is backed up as `backUp` does. Throws OutputError, and then
/// leaves that file as it was.
std::vector<Backup> writeDump(const std::filesystem::path& path, const Dump& dump, int mostBackups = 0);

/// Throws an InputError that names the file. In what it returns, all sizes agree and all indices are in
/// range.
Dump readDump(const std::filesystem::path& path);

} // namespace quadrille
