#include "api/simulation/stepper_set.h"

#include "api/boundary.h"
#include "run/exchange/link.h"

#include <future>
#include <list>
#include <set>

namespace quadrille::api {
namespace {

/// Those who wait for a simulation that has ended so throw ReplicaLost.
constexpr char failedOutcome = 1;

std::vector<std::string> namesOfMembers(size_t count, std::vector<std::string> folders)
{
    std::set<std::filesystem::path> seen;
    for (const std::string& folder : folders) {
        std::error_code error;
        const std::filesystem::path path = std::filesystem::canonical(folder, error);
        if (error || !is_directory(path))
            throw InputError("folders has '{}', which is not a folder.", folder);
        if (!seen.insert(path).second) throw InputError("folders has '{}' twice.", folder);
    }
    while (folders.size() < count)
        folders.push_back(fmt::format("simulation {}", folders.size()));
    return folders;
}

} // namespace

StepperSet::StepperSet(std::span<const System* const> systems, std::vector<std::string> folders,
                       const Options& options)
    : hasFolders_(!folders.empty()), names_(namesOfMembers(systems.size(), std::move(folders))),
      mayUseGpu_(options.mayUseGpu())
{
    if (!options.ranks().isAlone())
        throw UnsupportedError(
            "A set takes no communicator. Give each rank a set or a simulation of its own.");
    RunOptions common;
    options.run.applyTo(common);
    if (common.writesFiles && !hasFolders_)
        throw InputError("A set with a prefix needs folders, one for each.");
    if (common.files.isGiven(plumedRole))
        throw UnsupportedError("A set can't have PLUMED, which needs a working folder for each simulation.");
    if (common.exchange.interval > 0 && count() < 2)
        throw InputError("exchange_interval needs at least two simulations.");
    const std::optional<AwhSettings>& awh = systems.front()->input().settings.awh;
    areWalkers_ = awh && awh->isShared && count() > 1 && common.exchange.interval == 0 && !common.isRerun();
    seats_ = options.shareHardware(count());
}

void StepperSet::enrol(RunOptions& options, int number)
{
    options.membership = {&switchboard_, names_, number, areWalkers_};
    if (hasFolders_) options.files.folder = std::filesystem::canonical(names_[number]);
}

void StepperSet::forEach(const std::function<void(int number)>& work, const std::function<void()>& meanwhile)
{
    struct Outcome {
        int status = QDR_OK;
        std::string message;
        bool isCutOff = false;
    };
    const auto run = [&](int number) {
        Outcome outcome;
        bool goesOn = false;
        outcome.status = guardedOnDevice(mayUseGpu_, [&] {
            try {
                work(number);
            } catch (const ReplicaLost&) {
                outcome.isCutOff = true;
                throw;
            } catch (const ReporterFailure&) {
                goesOn = true;
                throw;
            }
        });
        if (outcome.status != QDR_OK) outcome.message = lastError();
        if (outcome.status != QDR_OK && !goesOn) switchboard_.end(number, failedOutcome);
        return outcome;
    };

    std::vector<std::future<Outcome>> threads;
    try {
        for (int number = 0; number < count(); ++number)
            threads.push_back(std::async(std::launch::async, run, number));
    } catch (const std::system_error&) {
        for (int number = static_cast<int>(threads.size()); number < count(); ++number)
            switchboard_.end(number, failedOutcome);
        throw;
    }
    std::optional<Outcome> worst;
    for (int number = 0; number < count(); ++number) {
        while (threads[number].wait_for(std::chrono::milliseconds(20)) != std::future_status::ready)
            meanwhile();
        Outcome outcome = threads[number].get();
        outcome.message = fmt::format("{}: {}", names_[number], outcome.message);
        if (outcome.status != QDR_OK && (!worst || (worst->isCutOff && !outcome.isCutOff))) worst = outcome;
    }
    if (worst) throw Failure(worst->status, worst->message);
}

void StepperSet::advance(std::span<Stepper* const> members, std::int64_t stepCount)
{
    const std::shared_ptr<StepperSet>& set = members.front()->set_;
    for (int number = 0; Stepper * member : members) {
        if (!set || member->set_ != set || std::ssize(members) != set->count() ||
            member->options_.membership.number != number++)
            throw InputError("simulations must be all that were made together, in their order.");
        member->requireAdvanceable(stepCount);
    }
    // One that can't go on must not leave those that depend on it waiting.
    for (Stepper* member : members)
        if (member->hasCompany() && !member->endCause_ && stepCount > 0) {
            member->requireIntact();
            member->begin();
        }

    std::list<Stepper::Hold> holds;
    std::list<ScopedValue<bool>> polled;
    for (Stepper* member : members) {
        holds.emplace_back(*member);
        polled.emplace_back(member->isPolledBySet_, true);
        member->wantsStop_ = false;
        member->polledStep_ = member->nextStep();
    }
    const auto poll = [&] {
        for (const Stepper* asker : members)
            if (asker->polls(asker->polledStep_))
                for (Stepper* member : members)
                    member->wantsStop_ = true;
    };
    set->forEach([&](int number) { members[number]->runSteps(stepCount); }, poll);
}

} // namespace quadrille::api
