#include "cli/flags/set_flags.h"

#include "cli/flags/rank_agreement.h"
#include "core/errors.h"

#include <set>

namespace quadrille::cli {

void SetFlags::addTo(Options& options)
{
    constexpr int most = std::numeric_limits<int>::max();
    options.words("multidir", folders_, "FOLDER...", "Run a simulation in each, on any number of ranks");
    options.integer("replex", interval_, "Steps between attempts to exchange replicas; 0 for none (0)", 0,
                    most);
    options.integer("nex", trialCount_, "Trials of any two replicas in each attempt; 0 for neighbours (0)", 0,
                    most);
    options.integer("reseed", seed_, "Seed of the exchanges; -1 for the first replica's ld-seed (-1)",
                    -most - 1);
    options.flag("hrex", evaluates_,
                 "Exchange between different topologies, by evaluating the partner's atoms");
}

std::vector<std::string> SetFlags::applyTo(RunOptions& run) const
{
    run.exchange = {static_cast<int>(interval_.value_or(0)), static_cast<int>(trialCount_.value_or(0)),
                    seed_ == -1 ? std::nullopt : seed_, evaluates_};
    if (run.exchange.interval > 0) {
        if (folders_.size() < 2) throw InputError("-replex needs -multidir, with at least two folders.");
        if (run.isRerun()) throw InputError("-replex can't be combined with -rerun.");
        return {};
    }
    if (evaluates_) throw InputError("-hrex needs -replex, with the steps between attempts.");
    std::vector<std::string> notes;
    if (trialCount_) notes.emplace_back("Note: -nex has no effect without -replex.");
    if (seed_) notes.emplace_back("Note: -reseed has no effect without -replex.");
    return notes;
}

void SetFlags::agree(const Communicator& job, const RunOptions& run) const
{
    CommandLine plainNames;
    for (const std::string& folder : folders_)
        plainNames.push_back((std::filesystem::path(folder) / "").lexically_normal().parent_path());
    const auto& [interval, trialCount, seed, evaluates] = run.exchange;
    requireAgreement(job, {{"-multidir", folders_.empty() ? "not given" : asTyped(plainNames)},
                           {"-replex", fmt::to_string(interval)}});
    if (interval > 0)
        requireAgreement(job, {{"-nex", fmt::to_string(trialCount)},
                               {"-reseed", fmt::to_string(seed.value_or(-1))},
                               {"-hrex", evaluates ? "yes" : "no"},
                               {"-maxh", fmt::to_string(run.mostHours)},
                               {"-cpt", fmt::to_string(run.checkpointMinutes)},
                               {"-confout", run.finalConfiguration ? "yes" : "no"}});

    std::set<std::filesystem::path> seen;
    for (const std::string& folder : folders_) {
        std::error_code error;
        const std::filesystem::path path = std::filesystem::canonical(folder, error);
        if (error || !std::filesystem::is_directory(path))
            throw InputError("-multidir names '{}', which is not a folder.", folder);
        if (!seen.insert(path).second) throw InputError("-multidir names the folder '{}' twice.", folder);
    }
}

} // namespace quadrille::cli
