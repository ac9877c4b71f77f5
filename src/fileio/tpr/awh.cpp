// The options of AWH.
#include "core/awh_history.h"
#include "core/errors.h"
#include "fileio/tpr/parts.h"

#include <numbers>
#include <set>

namespace quadrille::tpr {
namespace {

class AwhReader {
public:
    AwhReader(ParameterCursor& in, const RunSettings& settings) : in_(in), settings_(settings) {}

    AwhSettings read()
    {
        const int biasCount = in_.count("idd");
        AwhSettings awh;
        awh.outputInterval = in_.integer();
        awh.seed = in_.integer64();
        awh.sampleInterval = in_.integer();
        awh.samplesPerUpdate = in_.integer();
        const std::string_view potential = in_.Cursor::choice({"convolved", "umbrella"}, "awh-potential");
        awh.isConvolved = potential == "convolved";
        awh.isShared = in_.boolean();
        prefix_ = "   awh-";
        list("potential", potential);
        list("seed", awh.seed);
        list("nstout", awh.outputInterval);
        list("nstsample", awh.sampleInterval);
        list("nsamples-update", awh.samplesPerUpdate);
        list("share-bias-multisim", awh.isShared);
        list("nbias", biasCount);
        for (int number = 1; number <= biasCount; ++number)
            awh.biases.push_back(readBias(fmt::format("awh{}", number)));
        return awh;
    }

private:
    double number() { return in_.Cursor::floating(8); }

    void list(std::string_view option, const auto& value)
    {
        const size_t width = 30 + std::min(prefix_.find_first_not_of(' '), prefix_.size());
        in_.startRow("awh-options", fmt::format("{:<{}} = {}", prefix_ + std::string(option), width, value));
    }
    void list(std::string_view option, double value) { list(option, fmt::format("{:g}", value)); }

    AwhBiasSettings readBias(const std::string& name)
    {
        constexpr std::array targets{"constant", "cutoff", "boltzmann", "local-boltzmann"};
        AwhBiasSettings bias;
        bias.target = static_cast<AwhTarget>(in_.index(targets.size(), "the target of an AWH bias"));
        bias.betaScaling = number();
        bias.cutoff = number();
        const std::string_view growth = in_.Cursor::choice({"exp-linear", "linear"}, name + "-growth");
        bias.hasInitialStage = growth == "exp-linear";
        if (in_.version >= since::awhGrowthFactor) bias.growthFactor = number();
        bias.hasUserData = in_.integer() != 0;
        if (in_.version >= since::awhMetricScaling) {
            bias.scalesByMetric = in_.boolean();
            bias.metricScalingLimit = number();
        }
        bias.initialError = number();
        const int dimensionCount = in_.integer();
        in_.require(dimensionCount > 0 && dimensionCount <= mostAwhDimensions,
                    "an AWH bias has too many dimensions or none");
        bias.shareGroup = in_.integer();
        bias.equilibratesHistogram = in_.boolean();
        if (in_.version >= since::awhHistogramTolerance) bias.histogramTolerance = number();

        prefix_ = "   " + name + '-';
        list("error-init", bias.initialError);
        list("growth", growth);
        list("growth-factor", bias.growthFactor);
        list("target", targets[static_cast<size_t>(bias.target)]);
        list("target-beta-scaling", bias.betaScaling);
        list("target-cutoff", bias.cutoff);
        list("target-metric-scaling", bias.scalesByMetric);
        list("target-metric-scaling-limit", bias.metricScalingLimit);
        list("user-data", bias.hasUserData);
        list("share-group", bias.shareGroup);
        list("equilibrate-histogram", bias.equilibratesHistogram);
        list("histogram-tolerance", bias.histogramTolerance);
        list("ndim", dimensionCount);
        prefix_ = "    ";
        for (int dimension = 1; dimension <= dimensionCount; ++dimension) {
            in_.startRow("awh-options", fmt::format("   {}-dim{}:", name, dimension));
            bias.dimensions.push_back(readDimension());
        }
        return bias;
    }

    AwhDimension readDimension()
    {
        const std::string_view provider = in_.Cursor::choice({"pull", "fep-lambda"}, "coord-provider");
        const int index = in_.index(std::numeric_limits<int>::max(), "the number of a pull coordinate");
        AwhDimension own{provider == "pull" ? index : -1};
        for (double* value : {&own.start, &own.end, &own.period, &own.forceConstant, &own.diffusion,
                              &own.firstValue, &own.coverDiameter})
            *value = number();
        list("coord-provider", provider);
        list("coord-index", index + 1);
        list("start", own.start);
        list("end", own.end);
        list("period", own.period);
        list("force-constant", own.forceConstant);
        list("diffusion", own.diffusion);
        list("cover-diameter", own.coverDiameter);

        if (own.isLambda() && settings_.alchemy) own.firstValue = settings_.alchemy->state;
        if (own.isLambda() || !settings_.pulling || index >= std::ssize(settings_.pulling->coordinates))
            return own;
        const PullCoordinate& coordinate = settings_.pulling->coordinates[index];
        if (!coordinate.isAngle()) return own;
        own.shownUnit = coordinate.shownUnit();
        // To the last bit as in GROMACS, since the number of points in a period may depend on that.
        constexpr double degree = std::numbers::pi / 180;
        for (double* value : {&own.start, &own.end, &own.period, &own.firstValue})
            *value *= degree;
        // It was given in radians before GROMACS 2022.
        if (in_.version >= since::shortThole) own.coverDiameter *= degree;
        return own;
    }

    ParameterCursor& in_;
    const RunSettings& settings_;
    std::string prefix_; ///< of the lines of the listing
};

/// grompp makes sure of most of this, but a file may be damaged.
class AwhChecker {
public:
    explicit AwhChecker(const RunSettings& settings) : settings_(settings), awh_(settings.awh.value()) {}

    void check()
    {
        require(!awh_.biases.empty(), "nbias", 0);
        require(awh_.sampleInterval > 0, "nstsample", awh_.sampleInterval);
        require(awh_.samplesPerUpdate > 0, "nsamples-update", awh_.samplesPerUpdate);
        requireMultiple("awh-nstout", awh_.outputInterval, "nstenergy", settings_.output.energies);
        if (!(awh_.temperature > 0)) throw InputError("AWH needs one constant temperature, above zero.");
        if (settings_.firstStep != 0) throw InputError("AWH needs init-step = 0.");
        for (int number = 1; const AwhBiasSettings& bias : awh_.biases)
            checkBias(bias, fmt::format("awh{}", number++));
    }

private:
    void require(bool condition, std::string_view option, double value) const
    {
        requireOption(condition, fmt::format("{}-{}", name_, option), value);
    }

    static void requireMultiple(std::string_view option, int value, std::string_view other, int ofOther)
    {
        if (value <= 0 || ofOther <= 0 || value % ofOther != 0)
            throw InputError("{} = {} must be a positive multiple of {} = {}.", option, value, other,
                             ofOther);
    }

    void checkBias(const AwhBiasSettings& bias, const std::string& name)
    {
        name_ = name;
        require(bias.initialError > 0, "error-init", bias.initialError);
        require(bias.growthFactor > 1, "growth-factor", bias.growthFactor);
        require(bias.betaScaling >= 0 && bias.betaScaling <= 1, "target-beta-scaling", bias.betaScaling);
        require(bias.target != AwhTarget::Cutoff || bias.cutoff > 0, "target-cutoff", bias.cutoff);
        require(!bias.scalesByMetric || bias.metricScalingLimit > 1, "target-metric-scaling-limit",
                bias.metricScalingLimit);
        require(bias.shareGroup >= 0, "share-group", bias.shareGroup);
        // Walkers meet bias by bias, so they must all have theirs in one order.
        if (bias.shareGroup > 0 && bias.shareGroup <= std::exchange(lastGroup_, bias.shareGroup))
            throw InputError(
                "{}-share-group must be higher than those of the biases before it. Biases can be shared "
                "only between simulations.",
                name);
        for (int number = 1; const AwhDimension& dimension : bias.dimensions) {
            name_ = fmt::format("{}-dim{}", name, number++);
            require(dimension.diffusion > 0, "diffusion", dimension.diffusion);
            require(dimension.coverDiameter >= 0, "cover-diameter", dimension.coverDiameter);
            if (!taken_.insert(dimension.coordinate).second)
                throw InputError("{} is on {}, which another dimension of AWH already has.", name_,
                                 dimension.isLambda() ? "lambda" : "a pull coordinate");
            dimension.isLambda() ? checkLambda(dimension) : checkPull(dimension);
        }
    }

    void checkPull(const AwhDimension& dimension) const
    {
        const std::optional<PullSettings>& pulling = settings_.pulling;
        require(pulling && dimension.coordinate < std::ssize(pulling->coordinates), "coord-index",
                dimension.coordinate + 1);
        const PullCoordinate& coordinate = pulling.value().coordinates[dimension.coordinate];
        if (coordinate.type != PullType::ExternalPotential ||
            coordinate.geometry == PullGeometry::DirectionPeriodic)
            throw InputError(
                "{} needs a pull coordinate whose type is external-potential, and whose geometry is not "
                "direction-periodic.",
                name_);
        const auto [index, start, end, period, forceConstant, diffusion, first, diameter, unit] = dimension;
        require(forceConstant > 0, "force-constant", forceConstant);
        require(period >= 0, "period", unit * period);
        constexpr double slack = 1.002; // grompp's, for an interval as long as the box
        require(period > 0 ? std::abs(end - start) <= slack * period && end - start + period >= 0
                           : end >= start,
                "end", unit * end);
    }

    void checkLambda(const AwhDimension& dimension) const
    {
        const std::optional<AlchemySettings>& alchemy = settings_.alchemy;
        if (!alchemy || alchemy->states.empty() || alchemy->perStep != 0 || awh_.isConvolved)
            throw InputError(
                "{} is on lambda, and so needs free-energy = yes, lambda vectors, delta-lambda = 0 and "
                "awh-potential = umbrella.",
                name_);
        requireMultiple("awh-nstsample", awh_.sampleInterval, "nstcalcenergy", settings_.energyInterval);
        require(dimension.start >= 0, "start", dimension.start);
        require(dimension.end < static_cast<double>(alchemy->states.size()), "end", dimension.end);
        if (alchemy->state < dimension.start || alchemy->state > dimension.end)
            throw InputError("init-lambda-state = {} is outside AWH's range: {} runs from {:g} to {:g}.",
                             alchemy->state, name_, dimension.start, dimension.end);
    }

    const RunSettings& settings_;
    const AwhSettings& awh_;
    std::string name_ = "awh"; ///< with which the options at hand begin
    std::set<int> taken_;      ///< coordinates
    int lastGroup_ = 0;
};

} // namespace

void readAwh(ParameterCursor& in, RunSettings& settings)
{
    if (!in.booleanSince(since::awh, "awh")) return;
    const AwhSettings& awh = settings.awh.emplace(AwhReader(in, settings).read());
    for (const AwhBiasSettings& bias : awh.biases)
        if (settings.alchemy && std::ranges::any_of(bias.dimensions, &AwhDimension::isLambda))
            settings.alchemy->jumpInterval = awh.sampleInterval;
}

void checkAwh(const RunSettings& settings)
{
    if (settings.awh) AwhChecker(settings).check();
}

} // namespace quadrille::tpr
