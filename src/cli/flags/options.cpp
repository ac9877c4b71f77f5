#include "cli/flags/options.h"

#include "core/errors.h"
#include "fileio/text_reader.h"
#include "run/files.h"
#include "run/run.h"

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>
#include <boost/program_options/positional_options.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

namespace quadrille::cli {
namespace {

namespace po = boost::program_options;

/// The switches that `gmx` gives every command. Quadrille prints no banner and hides no flag, so the last
/// three do nothing.
constexpr std::array<std::string_view, 6> commonSwitches = {"h",     "help",      "version",
                                                            "quiet", "copyright", "hidden"};

auto chooser(const std::string& what, std::string& target, const std::vector<std::string>& choices,
             bool takesStart)
{
    return [=, &target](const std::string& value) {
        const std::string* shortest = nullptr;
        for (const std::string& choice : choices)
            if (choice.starts_with(value) && (shortest == nullptr || choice.size() < shortest->size()))
                shortest = &choice;
        if (shortest == nullptr || value.empty() || (!takesStart && *shortest != value))
            throw InputError("{} must be one of {}, not '{}'.", what, fmt::join(choices, ", "), value);
        target = *shortest;
    };
}

std::vector<po::option> splitIntoOptions(const CommandLine& line, const po::options_description& known)
{
    namespace style = po::command_line_style;
    try {
        return po::command_line_parser(CommandLine(line.begin() + 2, line.end()))
            .options(known)
            .style((style::default_style | style::allow_long_disguise) & ~style::allow_guessing)
            .allow_unregistered()
            .run()
            .options;
    } catch (po::invalid_command_line_syntax& error) {
        error.set_prefix(style::allow_long_disguise);
        const bool extra = error.kind() == po::invalid_syntax::extra_parameter;
        throw InputError("{} {} value.", error.get_option_name(), extra ? "takes no" : "needs a");
    }
}

/// The "yes" or "no" of the flag at `place`, which moves on if the next word spells it out.
std::string answerAfter(const std::vector<po::option>& words, size_t& place)
{
    if (place + 1 == words.size() || !words[place + 1].string_key.empty()) return "yes";
    const std::string next = boost::to_lower_copy(words[place + 1].value.front());
    const bool isNo = next == "no" || next == "false" || next == "0";
    if (isNo || next == "yes" || next == "true" || next == "1") ++place;
    return isNo ? "no" : "yes";
}

} // namespace

std::string asTyped(const CommandLine& line)
{
    CommandLine words(line.size());
    std::ranges::transform(line, words.begin(), quotedForShell);
    return fmt::format("{}", fmt::join(words, " "));
}

bool isFlag(const std::string& word)
{
    return word.starts_with('-') && word[1] != '.' && std::isdigit(static_cast<unsigned char>(word[1])) == 0;
}

void printVersion()
{
    fmt::print("Quadrille {}\n", version);
}

void Options::flag(const std::string& name, bool& target, const std::string& help)
{
    options_.push_back({name, "", fmt::format("{} ({})", help, target ? "yes" : "no"), Value::None,
                        [&target](const std::string& value) { target = value == "yes"; }});
}

void Options::flag(const std::string& name, std::optional<bool>& target, const std::string& help)
{
    options_.push_back(
        {name, "", help, Value::None, [&target](const std::string& value) { target = value == "yes"; }});
}

void Options::real(const std::string& name, double& target, const std::string& help)
{
    const auto set = [name, &target](const std::string& value) {
        const auto number = parseReal(boost::trim_copy(value), std::numeric_limits<double>::max());
        if (!number) throw InputError("-{} must be a number, not '{}'.", name, value);
        target = *number;
    };
    options_.push_back({name, "X", fmt::format("{} ({})", help, target), Value::Required, set});
}

void Options::unlisted(const std::string& name, Value value)
{
    options_.push_back({name, "", "", value});
}

std::optional<std::string> Options::given(const std::string& name) const
{
    return given_.contains(name) ? std::optional(given_.at(name)) : std::nullopt;
}

void Options::integer(const std::string& name, std::optional<std::int64_t>& target, const std::string& help,
                      std::int64_t least, std::int64_t most)
{
    const auto set = [=, &target](const std::string& value) {
        const std::optional<std::int64_t> number = parseInteger(boost::trim_copy(value));
        if (!number || *number < least || *number > most)
            throw InputError("-{} must be a whole number from {} {}, not '{}'.", name, least,
                             most == std::numeric_limits<std::int64_t>::max() ? std::string("up")
                                                                              : fmt::format("to {}", most),
                             value);
        target = number;
    };
    options_.push_back({name, "N", help, Value::Required, set});
}

void Options::choice(const std::string& name, std::string& target, const std::vector<std::string>& choices,
                     const std::string& help)
{
    options_.push_back({name, fmt::format("{}", fmt::join(choices, "|")),
                        fmt::format("{} ({})", help, target), Value::Required,
                        chooser("-" + name, target, choices, true)});
}

void Options::file(const std::string& name, const std::string& help)
{
    options_.push_back({name, "[FILE]", help, Value::Optional});
}

void Options::text(const std::string& name, std::string& target, const std::string& placeholder,
                   const std::string& help)
{
    const auto set = [name, &target](const std::string& value) {
        if (value.empty()) throw InputError("-{} needs a value.", name);
        target = value;
    };
    options_.push_back({name, placeholder, help, Value::Required, set});
}

void Options::list(const std::string& name, std::string& target, const std::string& placeholder,
                   const std::string& help)
{
    options_.push_back(
        {name, placeholder, help, Value::Required, [&target](const std::string& value) { target = value; }});
}

void Options::words(const std::string& name, std::vector<std::string>& target, const std::string& placeholder,
                    const std::string& help)
{
    options_.push_back({name, placeholder, help, Value::Several,
                        [&target](const std::string& value) { target.push_back(value); }});
}

void Options::operand(std::string& target, const std::vector<std::string>& choices)
{
    operand_ = {"", fmt::format("[{}] ", fmt::join(choices, "|")), "", Value::Required,
                chooser("The argument", target, choices, false)};
}

void Options::operands(std::vector<std::string>& target, const std::string& placeholder)
{
    operand_ = {"", placeholder + " ", "", Value::Several,
                [&target](const std::string& value) { target.push_back(value); }};
}

bool Options::parse(const CommandLine& line)
{
    po::options_description known;
    for (const std::string_view name : commonSwitches)
        known.add_options()(std::string(name).c_str(), "")(fmt::format("no{}", name).c_str(), "");
    for (const Option& option : options_) {
        const char* name = option.name.c_str();
        if (option.value == Value::None)
            known.add_options()(name, "")(("no" + option.name).c_str(), "");
        else if (option.value == Value::Optional)
            known.add_options()(name, po::value<std::string>()->implicit_value(""));
        else if (option.value == Value::Several)
            known.add_options()(name, po::value<std::vector<std::string>>()->multitoken());
        else
            known.add_options()(name, po::value<std::string>());
    }

    const std::vector<po::option> words = splitIntoOptions(line, known);
    for (size_t n = 0; n < words.size(); ++n) {
        const po::option& given = words[n];
        const std::string& key = given.string_key;
        if (key.starts_with("no") && std::ranges::count(commonSwitches, key.substr(2)) > 0) continue;
        if (std::ranges::count(commonSwitches, key) > 0) {
            if (answerAfter(words, n) == "no") continue;
            if (key == "version")
                printVersion();
            else if (key == "h" || key == "help")
                printHelp(line[1]);
            else
                continue;
            return false;
        }
        if (key.empty() && operand_ && (given_.emplace("", "").second || operand_->value == Value::Several)) {
            operand_->set(given.value.front());
            continue;
        }
        const auto option = std::ranges::find_if(options_, [&](const Option& candidate) {
            return key == candidate.name || (candidate.value == Value::None && key == "no" + candidate.name);
        });
        if (option == options_.end())
            throw InputError("Unknown {} '{}'. `quadrille {} -h` lists the flags.",
                             key.empty() ? "argument" : "flag", given.original_tokens.front(), line[1]);
        if (!given_.emplace(option->name, "").second)
            throw InputError("-{} is given more than once.", option->name);

        std::vector<std::string> values = given.value;
        if (option->value == Value::None) values = {key == option->name ? answerAfter(words, n) : "no"};
        for (const std::string& value : values) {
            // Boost hands a flag over as the value of one that lacks its own.
            if (isFlag(value)) throw InputError("-{} needs a value.", option->name);
            if (option->set) option->set(value);
            given_[option->name] = value;
        }
    }
    return true;
}

void Options::printHelp(const std::string& command) const
{
    fmt::print("Usage: quadrille {} {}[FLAGS]\n\n{}\n\n", command, operand_ ? operand_->placeholder : "",
               summary_);
    for (const Option& option : options_) {
        if (option.help.empty()) continue;
        const std::string form = option.value == Value::None ? "-[no]" + option.name
                                                             : "-" + option.name + " " + option.placeholder;
        fmt::print("  {:<27} {}\n", form, option.help);
    }
    fmt::print("  {:<27} {}\n", "-h", "Print this help");
}

} // namespace quadrille::cli
