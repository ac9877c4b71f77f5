// Runs the items of `quadrille acceptance` on each rank's devices.
#pragma once

#include "comm/job.h"
#include "diagnostics/acceptance/checks.h"
#include "diagnostics/acceptance/detection.h"
#include "hardware/selection.h"

namespace quadrille::acceptance {

/// In the order in which they run. Those in which one rank's error ends the job come last.
inline constexpr std::array<std::string_view, 12> itemNames = {
    "detection", "compilation", "accuracy", "digests",  "timers", "speed",
    "stress",    "mps",         "sharing",  "exchange", "peers",  "ranks"};

struct Wishes {
    std::vector<Backend> backends;  ///< these must work; if empty, whichever are there
    std::vector<std::string> items; ///< empty for all; detection runs anyway
    DeviceRequest devices;          ///< for its ids and threads
    double stressSeconds = 20;      ///< for all the devices of a rank together
    std::optional<bool> mps;

    [[nodiscard]] bool include(Backend backend) const;
    [[nodiscard]] bool include(std::string_view item) const;
};

/// All ranks make it, and go through its items, together.
class Checklist {
public:
    /// The job must outlive it.
    Checklist(const Job& job, Environment environment, Wishes wishes);

    [[nodiscard]] std::map<std::string, int> settings() const;
    /// All that are to be run, without findings.
    [[nodiscard]] std::vector<Item> items() const;

    /// This rank's findings. It throws only an error that has struck amid messages, which the other ranks
    /// are still waiting for: the caller must then end the job.
    [[nodiscard]] std::vector<Finding> check(const Item& item);

    /// Gives the first rank's item the findings of all.
    void collect(Item& item, std::vector<Finding> own) const;

private:
    std::vector<Finding> detectDevices(Backend backend);
    Finding checkAlone(std::string_view item, const Subject& subject);
    std::vector<Finding> checkTogether(std::string_view item, const Subject& subject) const;
    /// The subject's hardware once more.
    [[nodiscard]] std::unique_ptr<Device> reopen(const Subject& subject, bool reproducible) const;
    /// The ranks of the node whose first device is the same card.
    [[nodiscard]] Communicator ranksOnCard(const Subject* first) const;
    [[nodiscard]] Workload workloadOf(const Subject& subject) const;

    const Job& job_;
    Communicator node_;
    Environment environment_;
    Wishes wishes_;
    std::vector<int> wantedIds_;
    std::optional<Inventory> inventory_;
    std::map<Backend, std::vector<Subject>> subjects_;
    std::vector<Verification> systems_;
};

} // namespace quadrille::acceptance
