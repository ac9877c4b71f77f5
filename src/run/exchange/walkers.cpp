#include "run/exchange/walkers.h"

#include "awh/grid.h"
#include "fileio/digest.h"
#include "fileio/tpr.h"
#include "run/exchange/link.h"
#include "run/setup.h"
#include "run/watch.h"
#include "simulation/simulation.h"

#include <fmt/ranges.h>

namespace quadrille {
namespace {

bool sharesBiases(const RunSettings& settings)
{
    return settings.awh && settings.awh->isShared;
}

/// Something that walkers must have in common.
struct Likeness {
    std::string what, value;
    std::string remedy;
};

void carryFields(Parcel& parcel, Likeness& likeness)
{
    parcel(likeness.what, likeness.value, likeness.remedy);
}

/// By share group. Those of group 0 are for all walkers.
using Likenesses = std::map<int, std::vector<Likeness>>;

std::string checksumOf(std::vector<double> numbers)
{
    Parcel parcel;
    parcel(numbers);
    const std::string digest = digestOf(parcel.take());
    return fmt::format("checksum {:02x}",
                       fmt::join(std::vector<unsigned char>(digest.begin(), digest.begin() + 8), ""));
}

std::vector<Likeness> likenessesOfRun(const RunSetup& setup)
{
    const RunSettings& settings = setup.input.settings;
    const RunOptions& options = setup.options;
    std::vector<Likeness> all{{"awh-share-multisim", sharesBiases(settings) ? "yes" : "no"}};
    if (!sharesBiases(settings)) return all;
    const auto add = [&](const char* what, const auto& value) {
        all.push_back({what, fmt::to_string(value)});
    };
    const AwhSettings& awh = settings.awh.value();
    add("awh-nstsample", awh.sampleInterval);
    add("awh-nsamples-update", awh.samplesPerUpdate);
    add("awh-nstout", awh.outputInterval);
    add("start", fmt::format("step {} of {}", setup.firstStep(), setup.start ? "a checkpoint" : "the input"));
    all.back().remedy =
        fmt::format(" A run that was killed as it wrote its checkpoints leaves some ahead. In those folders, "
                    "put {} in the checkpoint's place.",
                    previousCheckpoint(options.files[continuationRole]).string());
    add("last step", settings.stepCount < 0 ? "none" : fmt::to_string(settings.lastStep()));
    add("-maxh", options.mostHours);
    add("-cpt", options.checkpointMinutes);
    return all;
}

/// A period that follows from the box may differ a little, as long as the points are the same in number.
std::vector<Likeness> likenessesOfBias(const RunSetup& setup, int number)
{
    const RunSettings& settings = setup.input.settings;
    const AwhBiasSettings& bias = settings.awh.value().biases[number];
    std::vector<Likeness> all;
    const auto add = [&](std::string_view what, const auto& value) {
        all.push_back({fmt::format("{} in share group {}", what, bias.shareGroup), fmt::to_string(value)});
    };
    add("temperature", static_cast<float>(settings.awh.value().temperature));
    add("dt", settings.timeStep);
    add("ndim", bias.dimensions.size());
    for (const awh::Grid grid(settings, number); const awh::Axis& axis : grid.axes()) {
        const AwhDimension& own = axis.dimension;
        add("interval", fmt::format("{:g} to {:g} in {} points", own.shownUnit * own.start,
                                    own.shownUnit * own.end, axis.count));
        add("force-constant", static_cast<float>(own.forceConstant));
        add("diffusion", static_cast<float>(own.diffusion));
    }
    add("error-init", static_cast<float>(bias.initialError));
    add("options of the growth", checksumOf({bias.hasInitialStage ? bias.growthFactor : 0,
                                             bias.equilibratesHistogram ? bias.histogramTolerance : -1}));
    add("options of the target", checksumOf({static_cast<double>(bias.target), bias.betaScaling, bias.cutoff,
                                             bias.scalesByMetric ? bias.metricScalingLimit : 0}));
    add("first PMF", bias.userData ? checksumOf(bias.userData->pmf) : "flat");
    add("first target", bias.userData ? checksumOf(bias.userData->target) : "flat");
    std::vector<double> weights;
    if (setup.start)
        for (const AwhHistory history = loadAwhHistory(setup.start->state.forces, number);
             const AwhCounts& counts : history.counts)
            weights.push_back(counts.weight);
    add("history", checksumOf(weights));
    all.back().remedy = " Their checkpoints are from different runs.";
    return all;
}

class LinkedWalkers final : public Walkers {
public:
    explicit LinkedWalkers(const RunSetup& setup)
        : link_(setup.options), folders_(setup.options.membership.folders)
    {
        Likenesses own{{0, likenessesOfRun(setup)}};
        const RunSettings& settings = setup.input.settings;
        for (int number = 0; sharesBiases(settings) && number < std::ssize(settings.awh.value().biases);
             ++number)
            if (const int group = settings.awh.value().biases[number].shareGroup; group > 0)
                own[group] = likenessesOfBias(setup, number);
        const std::vector<Likenesses> all = link_.allGather(std::move(own));
        for (int walker = 0; walker < link_.count(); ++walker)
            for (const auto& [group, likenesses] : all[walker]) {
                members_[group].push_back(walker);
                const int first = members_[group].front();
                compare(walker, likenesses, first, all[first].at(group));
            }
    }

    [[nodiscard]] int countIn(int group) const override
    {
        return static_cast<int>(members_.at(group).size());
    }

    [[nodiscard]] std::vector<std::vector<double>> gather(int group, std::vector<double> own) const override
    {
        return link_.gatherAmong(members_.at(group), std::move(own));
    }

private:
    void compare(int walker, const std::vector<Likeness>& own, int first,
                 const std::vector<Likeness>& ofFirst) const
    {
        const auto [odd, usual] = std::ranges::mismatch(own, ofFirst, {}, &Likeness::value, &Likeness::value);
        if (odd == own.end() || usual == ofFirst.end()) return;
        if (walker != link_.own()) return link_.barrier(); // It throws once that walker has failed.
        throw InputError("AWH's walkers must have the same {}, but this one has {}, and {} has {}.{}",
                         odd->what, odd->value, folders_[first], usual->value, odd->remedy);
    }

    ReplicaLink link_;
    std::span<const std::string> folders_;
    std::map<int, std::vector<int>> members_; ///< by share group
};

/// The biases are shared within the steps, so all that is left to meet for is the clocks and signals.
class WalkerCompany final : public Company {
public:
    WalkerCompany(const RunOptions& options, const Simulation& simulation, RunWatch& watch)
        : link_(options), simulation_(simulation), watch_(watch)
    {
    }

    [[nodiscard]] std::int64_t nextMeeting() const override
    {
        return (simulation_.nextStep() / interval + 1) * interval;
    }

    Interruption meetIfDue() override
    {
        if (simulation_.nextStep() % interval != 0) return {};
        RunWatch::Sighting pooled{};
        for (const RunWatch::Sighting& sighting : link_.allGather(watch_.look()))
            pooled = RunWatch::pool(pooled, sighting);
        return watch_.judge(pooled);
    }

private:
    /// The atoms are wrapped at these steps, so on every device they make a pair list, as a restart does.
    static constexpr int interval = 1000;

    ReplicaLink link_;
    const Simulation& simulation_;
    RunWatch& watch_;
};

} // namespace

bool areWalkers(std::span<const std::string> folders, const RunOptions& common, const Communicator& job)
{
    if (folders.size() < 2 || common.exchange.interval > 0 || common.isRerun()) return false;
    return fromFirst(job, [&] {
        RunFiles files = common.files;
        files.folder = folders.front();
        try {
            return sharesBiases(readTpr(files[runInputRole]).settings);
        } catch (const Error&) {
            return false; // That simulation will say what is wrong.
        }
    });
}

std::unique_ptr<Walkers> joinWalkers(const RunSetup& setup)
{
    const Membership& membership = setup.options.membership;
    if (membership.isWalker) return std::make_unique<LinkedWalkers>(setup);
    if (sharesBiases(setup.input.settings) && membership.folders.size() > 1)
        throw InputError(
            "With awh-share-multisim = yes, every folder of -multidir must be a walker. But the input in {} "
            "does not share its biases, or can't be run.",
            membership.folders.front());
    return nullptr;
}

std::unique_ptr<Company> companyOfWalker(const RunOptions& options, const Simulation& simulation,
                                         RunWatch& watch)
{
    return std::make_unique<WalkerCompany>(options, simulation, watch);
}

} // namespace quadrille
