// Command-line flags in GROMACS's style: one dash, never abbreviated, each given at most once.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace quadrille::cli {

/// The program's name, the subcommand, then its arguments.
using CommandLine = std::vector<std::string>;

/// The words as one would type them into a shell.
std::string asTyped(const CommandLine& line);

/// Whether the word is a flag, rather than a value such as a negative number.
bool isFlag(const std::string& word);

void printVersion();

/// The most that a flag may give. It leaves room to add a step count to a first step.
inline constexpr std::int64_t mostSteps = 1'000'000'000'000'000'000;

/// Each call declares a flag, by its name without the dash, and the variable that `parse` sets if it is
/// given.
class Options {
public:
    enum class Value { None, Optional, Required, Several };

    /// `summary` opens the help.
    explicit Options(std::string summary) : summary_(std::move(summary)) {}

    /// `-name` or `-noname`; also `-name yes` and `-name no`.
    void flag(const std::string& name, bool& target, const std::string& help);
    void flag(const std::string& name, std::optional<bool>& target, const std::string& help);

    /// The help shows the target's present value as the default.
    void real(const std::string& name, double& target, const std::string& help);

    void integer(const std::string& name, std::optional<std::int64_t>& target, const std::string& help,
                 std::int64_t least, std::int64_t most = std::numeric_limits<std::int64_t>::max());

    /// As in GROMACS, the start of a choice stands for the shortest that it fits. The help shows the target's
    /// present value as the default.
    void choice(const std::string& name, std::string& target, const std::vector<std::string>& choices,
                const std::string& help);

    /// A flag that may stand alone or with a file name, which `given` tells.
    void file(const std::string& name, const std::string& help);

    /// `placeholder` stands for the value in the help.
    void text(const std::string& name, std::string& target, const std::string& placeholder,
              const std::string& help);

    /// Text that may be empty, as when a script passes on a variable that is not set.
    void list(const std::string& name, std::string& target, const std::string& placeholder,
              const std::string& help);

    /// A flag with one or more values.
    void words(const std::string& name, std::vector<std::string>& target, const std::string& placeholder,
               const std::string& help);

    /// A flag that the help leaves out, and that only `given` tells of.
    void unlisted(const std::string& name, Value value);

    /// One optional word that follows no flag.
    void operand(std::string& target, const std::vector<std::string>& choices);

    /// Any number of such words, which `placeholder` stands for in the help.
    void operands(std::vector<std::string>& target, const std::string& placeholder);

    /// False if it printed the help or the version, as `-h` and `-version` ask. Throws InputError.
    [[nodiscard]] bool parse(const CommandLine& line);

    /// The flag's last value, which is empty if it stood alone, and "yes" or "no" if it takes none.
    [[nodiscard]] std::optional<std::string> given(const std::string& name) const;

private:
    using Setter = std::function<void(const std::string& value)>;

    struct Option {
        std::string name, placeholder, help;
        Value value = Value::Required;
        Setter set; ///< if it has a target; for a flag, with "yes" or "no"
    };

    void printHelp(const std::string& command) const;

    std::string summary_;
    std::vector<Option> options_;
    std::optional<Option> operand_;
    std::map<std::string, std::string> given_;
};

} // namespace quadrille::cli
