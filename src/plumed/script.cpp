#include "plumed/script.h"

#include "core/errors.h"
#include "fileio/digest.h"
#include "fileio/text_reader.h"

#include <boost/algorithm/string.hpp>
#include <fmt/ranges.h>

namespace quadrille {
namespace {

/// Braces keep their contents together. The outermost are dropped unless it `keepsBraces`.
std::vector<std::string> splitOutsideBraces(std::string_view text, std::string_view separators,
                                            bool keepsBraces)
{
    std::vector<std::string> words(1);
    int depth = 0;
    for (const char c : text) {
        if (c == '}' && --depth < 0) break;
        if (depth == 0 && separators.find(c) != std::string_view::npos)
            words.emplace_back();
        else if (keepsBraces || depth > 0 || (c != '{' && c != '}'))
            words.back() += c;
        if (c == '{') ++depth;
    }
    if (depth != 0) throw InputError("Its braces don't match.");
    std::erase(words, "");
    return words;
}

std::string withoutOuterBraces(std::string_view word)
{
    return fmt::to_string(fmt::join(splitOutsideBraces(word, "", false), ""));
}

/// Replaces `KEY=@replicas:a,b,c` by the replica's own value.
void chooseValue(std::string& word, int replica)
{
    constexpr std::string_view marker = "=@replicas:";
    const std::string bare = withoutOuterBraces(word);
    const size_t equals = bare.find('=');
    if (equals == std::string::npos || !std::string_view(bare).substr(equals).starts_with(marker)) return;
    const std::vector<std::string> values =
        splitOutsideBraces(bare.substr(equals + marker.size()), ", \t", false);
    if (replica >= std::ssize(values))
        throw InputError("{} has {} values, but this is simulation {} of the set.", word, values.size(),
                         replica + 1);
    word = fmt::format("{}={{{}}}", bare.substr(0, equals), values[replica]);
}

/// The actions of one file, each with the number of its first line. Lines between two `...` are one action.
std::vector<std::pair<std::int64_t, std::string>> actionLinesOf(const std::filesystem::path& path)
{
    const InputFile file(path);
    TextReader reader(file);
    std::vector<std::pair<std::int64_t, std::string>> actions;
    bool isContinued = false;
    while (reader.advance()) {
        if (reader.line().find('\0') != std::string_view::npos)
            throw InputError("It is not plain text. Save it as UTF-8 or ASCII.");
        std::vector<std::string_view> words = wordsOf(reader.line().substr(0, reader.line().find('#')));
        if (words.empty()) continue;
        if (isContinued && words.front() == "...") {
            if (words.size() > 2) reader.fail("has more than the action's name after its three dots");
            isContinued = false;
            continue;
        }
        if (!isContinued && boost::iequals(words.front(), "ENDPLUMED")) break;
        if (!isContinued) actions.emplace_back(reader.lineNumber(), "");
        if (words.back() == "...") {
            isContinued = true;
            words.pop_back();
        }
        actions.back().second += fmt::format("{} ", fmt::join(words, " "));
    }
    if (isContinued)
        throw InputError("The action of line {} goes on after three dots, but no line of three dots ends it.",
                         actions.back().first);
    return actions;
}

} // namespace

bool PlumedAction::has(std::string_view word) const
{
    return std::ranges::any_of(
        words, [&](const std::string& own) { return boost::iequals(own.substr(0, own.find('=')), word); });
}

std::optional<std::string> PlumedAction::valueOf(std::string_view keyword) const
{
    for (const std::string& word : words)
        if (boost::istarts_with(word, std::string(keyword) + '='))
            return withoutOuterBraces(word.substr(keyword.size() + 1));
    return {};
}

std::string PlumedAction::text() const
{
    return fmt::to_string(fmt::join(words, " "));
}

PlumedScript::PlumedScript(const std::filesystem::path& path, std::filesystem::path folder,
                           std::optional<int> replica)
    : folder_(std::move(folder)), replica_(replica)
{
    read(path, 0);
}

void PlumedScript::read(const std::filesystem::path& name, int depth)
{
    std::filesystem::path path = name;
    if (replica_) {
        path.replace_extension(fmt::format(".{}{}", *replica_, name.extension().string()));
        if (std::error_code unknown; !exists(path, unknown)) path = name;
    }
    const auto lines = namingFile(path, [&] { return actionLinesOf(path); });
    for (const auto& [number, text] : lines) {
        PlumedAction action{fmt::format("{}, line {}", path.string(), number)};
        try {
            action.words = splitOutsideBraces(text, " ", true);
            for (std::string& word : action.words)
                chooseValue(word, replica_.value_or(0));
        } catch (const InputError& error) {
            throw InputError("{}: {}", action.place, error.what());
        }
        add(std::move(action), depth);
    }
}

void PlumedScript::add(PlumedAction action, int depth)
{
    constexpr int deepest = 20;
    const std::optional<std::string> included = action.has("INCLUDE") ? action.valueOf("FILE") : std::nullopt;
    // PLUMED would notice only when it first writes there, and would not say which file it is.
    const std::filesystem::path place = (std::filesystem::path(action.valueOf("WALKERS_DIR").value_or("")) /
                                         action.valueOf("FILE").value_or(""))
                                            .parent_path();
    if (std::error_code unknown; !place.empty() && !is_directory(folder_ / place, unknown))
        throw InputError("{}: There is no folder {}.", action.place, place.string());
    if (!included) return actions_.push_back(std::move(action));
    if (depth == deepest)
        throw InputError("{}: INCLUDE is nested {} deep. Does a file include itself?", action.place, deepest);
    read(folder_ / *included, depth + 1);
}

std::optional<PlumedScript::Use> PlumedScript::find(std::initializer_list<std::string_view> words,
                                                    std::initializer_list<std::string_view> unless) const
{
    for (const PlumedAction& action : actions_) {
        const auto has = [&](std::string_view word) { return action.has(word); };
        const auto* word = std::ranges::find_if(words, has);
        if (word != words.end() && std::ranges::none_of(unless, has))
            return Use{action.place, std::string(*word)};
    }
    return {};
}

/// These are the ones that PLUMED 2.10 has.
std::optional<PlumedScript::Use> PlumedScript::firstUseOfMpi() const
{
    return find({"WALKERS_MPI", "MULTIPLE_WALKERS", "ENSEMBLE", "GATHER_REPLICAS", "METAINFERENCE", "DOSCORE",
                 "EMMI", "EMMIVOX", "CALIBER", "RESCALE", "SHADOW", "MAXENT", "DIMER", "LOGMFD", "WHAM",
                 "WHAM_WEIGHTS", "WHAM_HISTOGRAM", "REWEIGHT_WHAM"},
                {"NOENSEMBLE", "NO_AVER"});
}

/// What LOAD and PLUMED bring in can't be seen from here. From 2.10 on, the box is also a value named Box.
bool PlumedScript::mayNeedBoxAlone() const
{
    return find({"VOLUME", "CELL", "LOAD", "PLUMED"}) ||
           std::ranges::any_of(actions_, [](const PlumedAction& action) {
               return action.valueOf("ARG").value_or("").find("Box") != std::string::npos;
           });
}

std::string PlumedScript::digest() const
{
    std::string all;
    for (const PlumedAction& action : actions_)
        all += action.text() + '\n';
    return digestOf(all);
}

} // namespace quadrille
