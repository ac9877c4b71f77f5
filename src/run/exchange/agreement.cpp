#include "run/exchange/agreement.h"

#include "dynamics/coupling/driving.h"
#include "fileio/digest.h"
#include "run/exchange/likeness.h"
#include "run/exchange/link.h"

#include <fmt/ranges.h>

#include <numeric>
#include <set>

namespace quadrille {
namespace {

/// What a replica tells the others of itself.
struct Profile {
    Rung rung;
    int atomCount = 0;
    std::int64_t firstStep = 0, lastStep = 0, noiseSeed = 0;
    double volume = 0; ///< nm^3
    double stress = 0; ///< zero unless ref-p differs between the axes, or has a shear or a tension
    bool hasCheckpoint = false, hasNoise = false;
    bool changesMass = false; ///< with lambda
    std::string tally;        ///< a digest of that in the checkpoint
    std::map<std::string, std::string> likeness;
};

CARRY_FIELDS(Profile, rung, atomCount, firstStep, lastStep, noiseSeed, volume, stress, hasCheckpoint,
             hasNoise, changesMass, tally, likeness)

double temperatureOfReplica(const RunSettings& settings)
{
    const bool isStochastic = settings.integrator == IntegratorKind::Stochastic;
    std::set<double> temperatures;
    for (const TemperatureGroup& group : settings.thermostat.groups) {
        if (!group.annealing.points.empty())
            throw InputError("-replex needs a fixed temperature, but the group {} is annealed.", group.name);
        const bool isCoupled =
            isStochastic ? group.couplingTime > 0
                         : settings.thermostat.kind != ThermostatKind::None && group.couplingTime >= 0;
        if (isCoupled && group.degreesOfFreedom > 0) temperatures.insert(group.temperature);
    }
    if (temperatures.empty() || *temperatures.begin() <= 0)
        throw InputError(
            "-replex needs a temperature. Set tcoupl, or integrator = sd, and a positive ref-t.");
    if (temperatures.size() > 1)
        throw InputError("-replex needs one temperature in each replica, but ref-t has {:g} K.",
                         fmt::join(temperatures, " and "));
    return *temperatures.begin();
}

/// Along the axes that the box can move along.
std::set<double> pressuresOf(const BarostatSettings& barostat)
{
    if (barostat.type == CouplingType::SurfaceTension) return {barostat.pressure.z};
    std::set<double> pressures;
    for (int axis = 0; axis < 3 && barostat.kind != BarostatKind::None; ++axis)
        if (barostat.compressibility[axis] > 0) pressures.insert(barostat.pressure[axis]);
    return pressures;
}

Profile profileOf(const RunSetup& setup)
{
    const RunSettings& settings = setup.input.settings;
    if (settings.minimises())
        throw InputError("-replex needs dynamics, but this input is for a minimisation.");
    if (settings.lambdasMove())
        throw InputError("-replex needs a fixed lambda, but delta-lambda is not zero.");
    const BarostatSettings& barostat = settings.barostat;
    if (Driving::isIn(settings.driving))
        throw InputError("-replex can't go with acc-grps, cos-acceleration or deform.");
    const std::set<double> pressures = pressuresOf(barostat);
    const double tension = barostat.type == CouplingType::SurfaceTension ? barostat.pressure.x : 0;
    const std::span tally = setup.start ? std::span(setup.start->exchanges) : std::span<const double>();
    return {.rung = {temperatureOfReplica(settings), pressures.empty() ? 0 : *pressures.begin(),
                     settings.alchemy ? settings.alchemy->state : -1},
            .atomCount = setup.input.topology.atomCount(),
            .firstStep = setup.firstStep(),
            .lastStep = settings.lastStep(),
            .noiseSeed = settings.thermostat.seed,
            .volume = setup.firstBox().volume(),
            .stress = (pressures.empty() ? 0 : *pressures.rbegin() - *pressures.begin()) + std::abs(tension) +
                      norm(barostat.shearPressure),
            .hasCheckpoint = setup.start.has_value(),
            .hasNoise = settings.integrator == IntegratorKind::Stochastic ||
                        settings.thermostat.kind == ThermostatKind::VelocityRescale,
            .changesMass = setup.input.topology.hasPerturbedMasses(),
            .tally = digestOf({reinterpret_cast<const char*>(tally.data()), tally.size_bytes()}),
            .likeness = likenessOf(setup.input, setup.options.exchange.evaluates)};
}

/// All replicas make the same checks of the same profiles, and so find the same fault.
class Inquiry {
public:
    Inquiry(const RunSetup& setup, std::vector<Profile> profiles)
        : setup_(setup), folders_(setup.options.membership.folders), profiles_(std::move(profiles))
    {
        ladder_.options = setup.options.exchange;
        ladder_.seed = ladder_.options.seed.value_or(profiles_.front().noiseSeed);
        for (const Profile& profile : profiles_)
            ladder_.rungs.push_back(profile.rung);
    }

    Ladder hold()
    {
        for (int replica = 1; replica < ladder_.size(); ++replica)
            compareInputs(replica);
        compareSteps();
        checkConditions();
        checkOrder();
        warn();
        return ladder_;
    }

private:
    /// The replica that is to blame gives the reason, and the others wait to hear that it has failed.
    template <typename... Args>
    void refuse(int replica, fmt::format_string<Args...> format, Args&&... args) const
    {
        const ReplicaLink link(setup_.options);
        if (replica == link.own()) throw InputError(format, std::forward<Args>(args)...);
        link.barrier();
    }

    void compareInputs(int replica) const
    {
        const Profile &first = profiles_.front(), &other = profiles_[replica];
        if (other.atomCount != first.atomCount)
            refuse(replica, "Replicas must have the same atoms, but this one has {}, and that in {} has {}.",
                   other.atomCount, folders_.front(), first.atomCount);
        std::vector<std::string> differences;
        for (const auto& [name, digest] : first.likeness)
            if (other.likeness.at(name) != digest) differences.push_back(name);
        if (differences.empty()) return;
        const auto mechanics = likenessOf({}, /*evaluates=*/true);
        const bool isOfPotential = std::ranges::none_of(
            differences, [&](const std::string& name) { return mechanics.contains(name); });
        refuse(replica, "This replica and that in {} have different {}. {}", folders_.front(),
               fmt::join(differences, ", "),
               isOfPotential ? "To exchange between different Hamiltonians, add -hrex."
                             : "Their configurations can't be exchanged.");
    }

    void compareSteps() const
    {
        const auto oddOneIn = [&](auto field) {
            const auto odd = std::ranges::find_if(profiles_, [&](const Profile& profile) {
                return profile.*field != profiles_.front().*field;
            });
            return odd == profiles_.end() ? 0 : static_cast<int>(odd - profiles_.begin());
        };
        if (const int odd = std::max(oddOneIn(&Profile::hasCheckpoint), oddOneIn(&Profile::firstStep));
            odd > 0)
            refuse(odd, "Replicas must start from the same step, but these would not:{}", describeStarts());
        if (const int odd = oddOneIn(&Profile::tally); odd > 0)
            refuse(odd,
                   "The checkpoints here and in {} are from different runs: they record different exchanges.",
                   folders_.front());
        if (const int odd = oddOneIn(&Profile::lastStep); odd > 0)
            refuse(odd, "Replicas must end at the same step, but this one's nsteps is not that in {}.",
                   folders_.front());
    }

    [[nodiscard]] std::string describeStarts() const
    {
        std::map<std::pair<std::int64_t, bool>, std::vector<std::string>> foldersByStart;
        for (size_t n = 0; n < profiles_.size(); ++n)
            foldersByStart[{profiles_[n].firstStep, profiles_[n].hasCheckpoint}].push_back(folders_[n]);
        std::string text;
        for (const auto& [start, folders] : foldersByStart)
            text += fmt::format("\n  step {}, from {}: {}", start.first,
                                start.second ? "a checkpoint" : "the input", fmt::join(folders, " "));
        if (std::ranges::all_of(profiles_, &Profile::hasCheckpoint))
            text +=
                fmt::format("\nA run that was killed as it wrote them leaves some ahead. In those folders, "
                            "put {} in the checkpoint's place.",
                            previousCheckpoint(setup_.options.files[continuationRole]).string());
        return text;
    }

    void checkConditions() const
    {
        const bool inTemperature = ladder_.differsIn(&Rung::temperature),
                   inLambda = ladder_.differsIn(&Rung::state);
        const bool inWork = inTemperature || ladder_.differsIn(&Rung::pressure);
        if (!inWork && !inLambda && !ladder_.options.evaluates)
            refuse(0, "There is nothing to exchange: all replicas have the same ref-t, ref-p and "
                      "init-lambda-state.");
        for (int replica = 0; replica < ladder_.size(); ++replica)
            if (profiles_[replica].stress != (inWork ? 0 : profiles_.front().stress))
                refuse(replica, "Exchanges in temperature or pressure need the same ref-p along all axes, "
                                "and no shear stress or surface tension.");
        if (inTemperature && inLambda && !ladder_.options.evaluates && profiles_.front().changesMass)
            refuse(0, "Replicas whose masses follow lambda must all have the same temperature.");
    }

    /// A shell puts lambda10 before lambda2, which would leave neighbours too far apart to exchange.
    void checkOrder() const
    {
        const int varied = ladder_.differsIn(&Rung::temperature) + ladder_.differsIn(&Rung::pressure) +
                           ladder_.differsIn(&Rung::state);
        if (varied != 1 || ladder_.options.evaluates || ladder_.options.trialCount > 0) return;
        const auto heightOf = [&](int replica) {
            const Rung& rung = ladder_.rungs[replica];
            return std::tuple(rung.temperature, rung.pressure, rung.state);
        };
        std::vector<int> order(ladder_.size());
        std::iota(order.begin(), order.end(), 0);
        if (std::ranges::is_sorted(order, std::less(), heightOf) ||
            std::ranges::is_sorted(order, std::greater(), heightOf))
            return;
        std::ranges::stable_sort(order, {}, heightOf);
        std::string sorted;
        for (const int replica : order)
            sorted += ' ' + quotedForShell(folders_[replica]);
        refuse(0, "Neighbours are exchanged, so the folders must be in order. Give -multidir{}", sorted);
    }

    void warn()
    {
        std::vector<std::string> lines;
        std::set<std::int64_t> seeds;
        if (!std::ranges::all_of(
                profiles_, [&](const Profile& p) { return !p.hasNoise || seeds.insert(p.noiseSeed).second; }))
            lines.emplace_back(
                "Warning: replicas with the same ld-seed get the same noise, which biases their "
                "exchanges. Give each its own, or -1.");
        const auto [least, most] = std::ranges::minmax_element(profiles_, {}, &Profile::volume);
        constexpr double rounding = 1e-4;
        if (setup_.input.settings.barostat.kind == BarostatKind::None &&
            most->volume > (1 + rounding) * least->volume)
            lines.emplace_back(
                "Warning: the replicas have no barostat, but different volumes. A box goes with "
                "its atoms, so each folder samples a mixture of those volumes.");
        ladder_.warnings = fmt::to_string(fmt::join(lines, "\n"));
    }

    const RunSetup& setup_;
    std::span<const std::string> folders_;
    std::vector<Profile> profiles_;
    Ladder ladder_;
};

} // namespace

Ladder agreeOnLadder(const RunSetup& setup)
{
    Profile own = fromFirst(setup.ranks, [&] { return profileOf(setup); });
    return Inquiry(setup, ReplicaLink(setup.options).allGather(std::move(own))).hold();
}

} // namespace quadrille
