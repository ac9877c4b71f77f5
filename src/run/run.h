// A whole run, from its input files to its outputs: dynamics, a rerun or a minimisation.
#pragma once

#include "comm/device_path.h"
#include "core/stopwatch.h"
#include "domdec/domain.h"
#include "hardware/selection.h"
#include "run/observer.h"
#include "run/signals.h"

namespace quadrille {

class PlumedKernel;
class Switchboard;

inline constexpr const char* version = QUADRILLE_VERSION;

/// Takes a run's words for the user.
struct Console {
    std::function<void(const std::string& lines)> tell = [](const std::string&) {};
    /// The progress of dynamics. A passing line may be overwritten by the next.
    std::function<void(const std::string& line, bool isPassing)> progress = [](const std::string&, bool) {};
    bool verbose = false;        ///< whether progress is shown unasked
    double progressSeconds = 10; ///< between such lines
};

struct RunDevice {
    Selection selection;
    DevicePath path;     ///< of the halos
    std::string warning; ///< for the user and the log, if there is one
};

/// docs/many-simulations.md explains these.
struct ExchangeOptions {
    int interval = 0;                 ///< -replex: the steps between attempts; 0 for none
    int trialCount = 0;               ///< -nex: of any two replicas; 0 to try neighbours in turn
    std::optional<std::int64_t> seed; ///< -reseed
    bool evaluates = false;           ///< -hrex
};

/// A simulation's place in a SimulationSet.
struct Membership {
    Switchboard* switchboard = nullptr;
    std::span<const std::string> folders; ///< of them all, as the user named them
    int number = 0;
    bool isWalker = false;                    ///< all of them share AWH's biases
    const Communicator* firstRanks = nullptr; ///< of them all; null if a rank runs several
    /// To be set once the others may wait for this one within a library, where no word of its failure would
    /// reach them.
    bool* failsWithJob = nullptr;

    /// What simulations that depend on each other are called.
    [[nodiscard]] const char* title() const { return isWalker ? "walker" : "replica"; }
};

/// All ranks must agree on whatever decides the steps at which they stop. docs/mdrun.md explains each option.
struct RunOptions {
    RunFiles files;
    std::vector<OutputKind> moreOutputs; ///< than the standard ones
    bool writesFiles = true;
    /// The outputs are left unchecked until Surroundings::planOutputs, as forces may still be added.
    bool plansLater = false;
    /// If it is set, it gives the input and the listing of its options, in place of `runInputRole`.
    std::function<RunInput(std::string& parameters)> takeInput;
    /// On every rank, it gets the energies of each step that has them, in order, before the outputs do.
    std::function<void(Energies&)> reviewEnergies = [](Energies&) {};
    Decomposition decomposition;
    /// It is called once the inputs have been read and the outputs checked, as a device is slow to open.
    std::function<RunDevice(int atomCount)> openDevice;
    std::function<Signals()> pollSignals = [] { return Signals{}; }; ///< see cli/signals.h
    Console console;
    std::string commandLine, notes; ///< for the head of the log; the console gets the notes too

    std::shared_ptr<PlumedKernel> plumed; ///< for the file of `plumedRole`; null for a run without it

    Membership membership;
    ExchangeOptions exchange; ///< with the other members
    Stopwatch sinceStart;     ///< for `mostHours`

    std::optional<std::int64_t> stepCount; ///< in place of the input's; -1 for no end
    double mostHours = -1;                 ///< if positive, the run stops at a checkpoint within this time
    double checkpointMinutes = 15;         ///< between checkpoints; there are none if it is negative
    bool numbersCheckpoints = false;
    std::optional<bool> append;     ///< unless given, a run appends if it can
    int backupLimit = 99;           ///< of each output; below 1, outputs are overwritten
    bool finalConfiguration = true; ///< and the checkpoint of the last step
    bool tunesPme = true;
    bool rerunPlacesSites = false;
    bool poolsDistanceRestraints =
        false; ///< the user asks for their average over the members, which is refused
    std::optional<std::int64_t> resetStep; ///< the timers restart after so many steps
    bool resetHalfway = false;

    [[nodiscard]] bool isRerun() const { return files.isGiven(rerunRole); }
};

/// What the clocks and the signals ask of a run.
struct Interruption {
    std::string stopCause; ///< empty if the run is to go on
    bool bySignal = false;
    bool checkpointIsDue = false;
    bool halfTheTimeIsUp = false;
    bool progressIsDue = false; ///< on the first rank, if any has had SIGUSR1

    [[nodiscard]] bool stops() const { return !stopCause.empty(); }
};

/// All ranks call it together. Each reads the inputs and runs the steps, and the first writes. The result has
/// a cause if the run was stopped before its end.
Interruption runToEnd(const RunOptions& options);

} // namespace quadrille
