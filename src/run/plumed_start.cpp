#include "run/plumed_start.h"

#include "comm/borrowed.h"
#include "run/exchange/link.h"

namespace quadrille {
namespace {

/// Each simulation has a folder of its own, so a name within that is no other's.
void refuseLoneWalkers(const PlumedScript& script, const std::filesystem::path& folder)
{
    for (const PlumedAction& action : script.actions()) {
        if (action.valueOf("WALKERS_N").value_or("1") == "1") continue;
        const std::filesystem::path hills =
            std::filesystem::path(action.valueOf("WALKERS_DIR").value_or(".")) /
            action.valueOf("FILE").value_or("HILLS");
        const std::filesystem::path named = (folder / hills).lexically_normal().parent_path();
        const bool leaves = hills.is_absolute() || std::ranges::count(hills, "..") > 0;
        if (std::error_code unknown; !leaves && weakly_canonical(named, unknown) == named)
            throw InputError(
                "{}: Under -multidir, this walker would keep its hills in its own folder, and see no "
                "other's. Give them all one WALKERS_DIR, such as WALKERS_DIR=..",
                action.place);
    }
}

void checkForExchanges(const PlumedScript& script)
{
    if (const auto use = script.find({"RANDOM_EXCHANGES"}))
        throw UnsupportedError("{}: {} is not supported. Leave it out, and use -nex to try any two replicas.",
                               use->place, use->word);
    if (const auto use = script.find({"NL_STRIDE", "NEIGH_STRIDE", "NEIGH_FREQ", "NL_BUFFER"}))
        throw UnsupportedError(
            "{}: With -replex, PLUMED can't be told that an exchange has made the neighbour "
            "list of {} stale. Leave out that list.",
            use->place, use->word);
    if (const auto use =
            script.find({"METAINFERENCE", "DOSCORE", "EMMI", "EMMIVOX", "RESCALE", "CS2BACKBONE"}))
        throw UnsupportedError("{}: {} can't be combined with -replex, as PLUMED would take the trial of an "
                               "exchange for a step.",
                               use->place, use->word);
}

void checkForMpi(const PlumedScript::Use& use, const RunSetup& setup)
{
    const RunOptions& options = setup.options;
    const std::string otherwise =
        use.word == "WALKERS_MPI"
            ? " Or share hills through files, with WALKERS_N, WALKERS_ID and WALKERS_DIR."
            : "";
    if (options.membership.firstRanks == nullptr)
        throw UnsupportedError(
            "{}: {} joins the simulations by MPI, so each needs a rank of its own. Start them "
            "with `mpirun -np {}`.{}",
            use.place, use.word, options.membership.folders.size(), otherwise);
    if (!options.plumed->sharesOurMpi())
        throw UnsupportedError(
            "{}: {} joins the simulations by MPI, but PLUMED_KERNEL was not built with the MPI "
            "that Quadrille uses. Install a PLUMED that was.{}",
            use.place, use.word, otherwise);
    if (options.isRerun() || setup.input.settings.minimises())
        throw UnsupportedError("{}: {} joins the simulations at every step, and so needs dynamics.",
                               use.place, use.word);
}

PlumedScript readScript(const RunSetup& setup, std::optional<int> replica)
{
    const RunFiles& files = setup.options.files;
    PlumedScript script(files[plumedRole], files.resolve(""), replica);
    if (!replica) return script;
    refuseLoneWalkers(script, files.folder);
    if (setup.ladder) checkForExchanges(script);
    if (const auto use = script.firstUseOfMpi()) checkForMpi(*use, setup);
    return script;
}

/// Whether any simulation's PLUMED uses MPI. They would wait for each other for ever unless they all take the
/// same steps.
bool agreeToJoin(const RunSetup& setup, bool usesMpi)
{
    struct Wish {
        bool usesMpi, hasCheckpoint;
        std::int64_t firstStep, lastStep;
    };
    const Wish own{usesMpi, setup.start.has_value(), setup.firstStep(), setup.input.settings.lastStep()};
    std::vector<Wish> all;
    try {
        all = ReplicaLink(setup.options).allGather(own);
    } catch (const ReplicaLost&) {
        if (usesMpi) throw;
    }
    if (std::ranges::none_of(all, &Wish::usesMpi)) return false;
    for (size_t n = 0; n < all.size(); ++n)
        if (const Wish& other = all[n]; other.firstStep != own.firstStep || other.lastStep != own.lastStep ||
                                        other.hasCheckpoint != own.hasCheckpoint)
            throw InputError(
                "Simulations that PLUMED joins by MPI must start at the same step, all from checkpoints "
                "or none, and end at the same step. This one and that in {} would not.",
                setup.options.membership.folders[n]);
    return true;
}

} // namespace

StartedPlumed startPlumed(const RunSetup& setup)
{
    const RunOptions& options = setup.options;
    const Membership& member = options.membership;
    const auto replica = member.folders.size() > 1 ? std::optional(member.number) : std::nullopt;
    std::optional<PlumedScript> script;
    const bool usesMpi = fromFirst(
        setup.ranks, [&] { return script.emplace(readScript(setup, replica)).firstUseOfMpi().has_value(); });

    StartedPlumed started;
    started.joinsSet = replica && member.firstRanks != nullptr && agreeToJoin(setup, usesMpi);
    if (started.joinsSet) *member.failsWithJob = true;
    onFirst(setup.ranks, [&] {
        started.plumed = std::make_unique<Plumed>(
            PlumedSetup{*options.plumed, setup.input, options.files.folder, replica,
                        setup.start ? &setup.start->state.forces : nullptr,
                        started.joinsSet ? std::optional(lendRanks(*member.firstRanks)) : std::nullopt},
            script.value());
    });
    return started;
}

} // namespace quadrille
