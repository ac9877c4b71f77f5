#include "api/run_wishes.h"

#include "api/failure.h"
#include "api/options.h"
#include "run/run.h"

#include <quadrille/quadrille.h>

namespace quadrille::api {
namespace {

struct WishRule {
    int option;
    const char* name;
    bool isWhole, needsPrefix;
    double fallback, least, most;
};

constexpr double endless = std::numeric_limits<double>::infinity(), greatestInt = 0x1p31 - 1;

constexpr std::array wishRules{
    WishRule{QDR_OPTION_STEPS, "steps", true, false, -2, -2, 0x1p53},
    WishRule{QDR_OPTION_MAX_HOURS, "max_hours", false, false, 0, -endless, endless},
    WishRule{QDR_OPTION_CHECKPOINT_MINUTES, "checkpoint_minutes", false, true, 15, -endless, endless},
    WishRule{QDR_OPTION_NUMBERED_CHECKPOINTS, "numbered_checkpoints", true, true, 0, 0, 1},
    WishRule{QDR_OPTION_APPEND, "append", true, true, -1, -1, 1},
    WishRule{QDR_OPTION_BACKUP, "backup", true, false, 1, 0, 1},
    WishRule{QDR_OPTION_FINAL_CONFIGURATION, "final_configuration", true, false, 1, 0, 1},
    WishRule{QDR_OPTION_TUNE_PME, "tune_pme", true, false, 1, 0, 1},
    WishRule{QDR_OPTION_EXCHANGE_INTERVAL, "exchange_interval", true, false, 0, 0, greatestInt},
    WishRule{QDR_OPTION_EXCHANGE_TRIALS, "exchange_trials", true, false, 0, 0, greatestInt},
    WishRule{QDR_OPTION_EXCHANGE_SEED, "exchange_seed", true, false, -1, -greatestInt, greatestInt},
    WishRule{QDR_OPTION_EXCHANGE_HAMILTONIANS, "exchange_hamiltonians", true, false, 0, 0, 1},
};

constexpr const char *prefixFlag = "deffnm", *tableFlag = "tableb";

} // namespace

bool RunWishes::knows(int option)
{
    return std::ranges::count(wishRules, option, &WishRule::option) > 0;
}

void RunWishes::setFile(const std::string& flag, const std::string& name)
{
    if (flag == tableFlag)
        tables_.push_back(name);
    else
        files_[flag] = name;
}

double RunWishes::valueOf(int option) const
{
    const WishRule& rule = *std::ranges::find(wishRules, option, &WishRule::option);
    const double value = numbers_.contains(option) ? numbers_.at(option) : rule.fallback;
    if (!(rule.least <= value && value <= rule.most) || (rule.isWhole && value != std::floor(value)))
        throw InputError("{} is {}, but must be a {}number from {} to {}.", rule.name, value,
                         rule.isWhole ? "whole " : "", rule.least, rule.most);
    if (rule.needsPrefix && value != rule.fallback && !files_.contains(prefixFlag))
        throw InputError("{} is set, but without a prefix no file is written.", rule.name);
    return value;
}

void RunWishes::applyTo(RunOptions& options) const
{
    applyFilesTo(options);
    const auto whole = [&](int option) { return static_cast<int>(valueOf(option)); };
    if (const double steps = valueOf(QDR_OPTION_STEPS); steps >= -1)
        options.stepCount = static_cast<std::int64_t>(steps);
    options.mostHours = valueOf(QDR_OPTION_MAX_HOURS);
    const double minutes = valueOf(QDR_OPTION_CHECKPOINT_MINUTES);
    options.checkpointMinutes = options.writesFiles ? minutes : -1;
    options.numbersCheckpoints = whole(QDR_OPTION_NUMBERED_CHECKPOINTS) != 0;
    if (const int append = whole(QDR_OPTION_APPEND); append >= 0) options.append = append != 0;
    options.finalConfiguration = whole(QDR_OPTION_FINAL_CONFIGURATION) != 0 && options.writesFiles;
    options.tunesPme = whole(QDR_OPTION_TUNE_PME) != 0;

    ExchangeOptions& exchange =
        options.exchange = {.interval = whole(QDR_OPTION_EXCHANGE_INTERVAL),
                            .trialCount = whole(QDR_OPTION_EXCHANGE_TRIALS),
                            .evaluates = whole(QDR_OPTION_EXCHANGE_HAMILTONIANS) != 0};
    if (const int seed = whole(QDR_OPTION_EXCHANGE_SEED); seed != -1) exchange.seed = seed;
    if (exchange.interval == 0 && (exchange.trialCount > 0 || exchange.seed || exchange.evaluates))
        throw InputError(
            "exchange_trials, exchange_seed and exchange_hamiltonians need an exchange_interval.");
    if (options.isRerun() && (exchange.interval > 0 || options.files.isGiven(continuationRole)))
        throw InputError("A rerun can't be resumed, or exchange replicas.");

    const Environment environment = callersEnvironment();
    options.poolsDistanceRestraints = environment.distanceEnsembleSize > 1;
    options.backupLimit = whole(QDR_OPTION_BACKUP) != 0 ? environment.mostBackups : -1;
}

void RunWishes::applyFilesTo(RunOptions& options) const
{
    RunFiles& files = options.files;
    files.given = files_;
    files.bondedTables = tables_;
    const auto prefix = files.given.extract(prefixFlag);
    options.writesFiles = !prefix.empty();
    if (prefix) files.stem = prefix.mapped();

    std::vector roles{continuationRole, rerunRole, awhRole, plumedRole};
    const std::ptrdiff_t inputCount = std::ssize(roles);
    for (const OutputKind& output : standardOutputs())
        roles.push_back(output.role);
    roles.insert(roles.end(), {checkpointRole, traceRole});
    const auto flagOf = [](const FileRole& role) { return std::string_view(role.flag); };
    for (const auto& [flag, name] : files.given) {
        const auto role = std::ranges::find(roles, flag, flagOf);
        if (role == roles.end()) {
            std::vector<std::string_view> flags(roles.size());
            std::ranges::transform(roles, flags.begin(), flagOf);
            throw InputError("files has the flag \"{}\", which is none of {} and {}.", flag,
                             fmt::join(flags, ", "), tableFlag);
        }
        if (role - roles.begin() >= inputCount && !options.writesFiles)
            throw InputError("files names the output \"{}\", but without a prefix no file is written.", flag);
        std::ignore = files[*role]; // which refuses a wrong extension
    }
}

void RunWishes::refuseAny() const
{
    if (!numbers_.empty() || !files_.empty() || !tables_.empty())
        throw InputError("options has a file or a qdr_run_option, which only a simulation takes.");
}

std::uint64_t RunWishes::fingerprint() const
{
    std::string text = fmt::format("{}", fmt::join(tables_, " "));
    for (const auto& [option, value] : numbers_)
        text += fmt::format(" {} {}", option, value);
    for (const auto& [flag, name] : files_)
        text += fmt::format(" {} {}", flag, name);
    return fingerprintOf<char>(text);
}

} // namespace quadrille::api
