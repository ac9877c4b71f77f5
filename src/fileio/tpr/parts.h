// The parts of a .tpr file. Each reader takes its part from the cursor and notes the features in it that
// Quadrille lacks, so that one error can list them all.
#pragma once

#include "core/run_input.h"
#include "fileio/tpr/parameters.h"

namespace quadrille::tpr {

/// Unsupported features, by the names that users know, in the order found.
struct Refusals {
    std::vector<std::string> features;

    void add(const std::string& feature)
    {
        if (std::ranges::find(features, feature) == features.end()) features.push_back(feature);
    }
    void addIf(bool used, const std::string& feature)
    {
        if (used) add(feature);
    }
};

inline constexpr std::string_view implicitSolvent = "implicit-solvent (which needs GROMACS 2018 or older)";

/// A division of the atoms into named groups, such as tc-grps.
struct Grouping {
    std::vector<std::string> names;
    std::vector<int> groupOfAtom; ///< empty if every atom is in the first group; may be one past the last
};

struct Groupings {
    Grouping temperature, energy, comRemoval, compressedOutput, freeze, acceleration, orientationFit;
};

struct System {
    Topology topology;
    Groupings groupings;
};

/// Every list has its state B, and perturbed atoms are still as in state A, until `settleStates`.
System readSystem(Cursor& in, int atomCount, Refusals& refusals);

/// Also sets the topology's `periodicMolecules`, which the file keeps among the run options.
RunSettings readSettings(ParameterCursor& in, System& system, Refusals& refusals);

/// Forgets state B unless the run uses it, and otherwise leaves the topology as core/topology.h describes it.
void settleStates(const Cursor& in, const RunSettings& settings, Topology& topology, Refusals& refusals);

/// Throws InputError unless the condition holds, which the `value` of an option must meet.
void requireOption(bool condition, std::string_view option, double value);

/// Throws InputError for values that no run can use. Only for an input without refusals.
void checkSettings(const RunSettings& settings);

/// For an input that has [ constraints ] and asks for SHAKE: sets lincs-order and lincs-iter.
void standInForShake(RunInput& input);

/// Reads refcoord-scaling and its centres of mass, and anchors the position restraints by them.
/// `groupOfAtom` is that of comm-grps, whatever the comm-mode. Only periodic axes scale.
void readRestraintScaling(ParameterCursor& in, Topology& topology, std::span<const int> groupOfAtom,
                          int periodicAxisCount);

void readWalls(ParameterCursor& in, RunSettings& settings, const Topology& topology, Refusals& refusals);
/// Puts a slab in its cell, and gives a plain Ewald sum its mesh. Only for an input without refusals.
void fitCellAndMesh(RunInput& input);

/// From pcoupl to compressibility. The integrator must have been read.
void readBarostat(ParameterCursor& in, RunSettings& settings, Refusals& refusals);
/// Its lower triangle.
Box readMatrix(ParameterCursor& in, std::string_view name);
void readAccelerations(ParameterCursor& in, size_t groupCount, const Grouping& grouping,
                       RunSettings& settings, Topology& topology);
void refuseUnfitDriving(int version, const RunSettings& settings, Refusals& refusals);
void readFreezeGroups(ParameterCursor& in, size_t groupCount, const Grouping& grouping, Topology& topology);
void readAnnealing(ParameterCursor& in, std::span<TemperatureGroup> groups);
void assignComGroups(const Grouping& grouping, RunSettings& settings, Topology& topology);
void readFreeEnergy(ParameterCursor& in, RunSettings& settings, Refusals& refusals);
/// From disre to nstorireout. It moves the restraints from the topology to the settings.
void readNmrRestraints(ParameterCursor& in, const Grouping& fit, RunSettings& settings, Topology& topology,
                       Refusals& refusals);
std::optional<PullSettings> readPulling(ParameterCursor& in, int atomCount, Refusals& refusals);
/// Throws InputError for coordinates that can't be computed, or that nothing provides the potential of.
void checkPulling(const RunSettings& settings);
/// It follows the pull code's options, and leaves the temperature to the caller.
void readAwh(ParameterCursor& in, RunSettings& settings);
/// A part of `checkSettings`.
void checkAwh(const RunSettings& settings);

// Methods that Quadrille lacks. Their sections are present, if only as a flag, in every file.
void readExtendedEnsembles(ParameterCursor& in, std::int64_t lambdaCount, Refusals& refusals);
void readRotation(ParameterCursor& in, Refusals& refusals);
void readInteractiveMd(ParameterCursor& in, Refusals& refusals);
void readSwapping(ParameterCursor& in, Refusals& refusals);
void readQmmm(ParameterCursor& in, Refusals& refusals);
// These are only in old files.
void readImplicitSolvent(Cursor& in, Refusals& refusals);
void readAdress(Cursor& in, Refusals& refusals);

/// The electric field of a file that is older than the modules.
void readOldField(ParameterCursor& in, RunSettings& settings, Refusals& refusals);
/// The key-value trees in which GROMACS's newer modules keep their options.
void readModules(ParameterCursor& in, RunSettings& settings, Refusals& refusals);

} // namespace quadrille::tpr
