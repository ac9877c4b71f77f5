// Command-line flags in GROMACS's style: one dash, never abbreviated, each given at most once.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <vector>

namespace quadrille::cli {

/// The program's name, the subcommand, then its arguments.
using CommandLine = std::vector<std::string>;

/// The words as one would type them into a shell.
std::string asTyped(const CommandLine& line);

/// Each call declares a flag, by its name without the dash, and the variable that `parse` sets if it is
/// given.
class Options {
public:
    /// `summary` opens the help.
    explicit Options(std::string summary) : summary_(std::move(summary)) {}

    /// `-name` or `-noname`.
    void flag(const std::string& name, bool& target, const std::string& help);

    void integer(const std::string& name, std::optional<std::int64_t>& target, const std::string& help,
                 std::int64_t least, std::int64_t most = std::numeric_limits<std::int64_t>::max());

    /// The help shows the target's present value as the default.
    void choice(const std::string& name, std::string& target, const std::vector<std::string>& choices,
                const std::string& help);

    /// The flag alone, without a file name, leaves the target as it is.
    void file(const std::string& name, std::string& target, const std::string& help);

    /// `placeholder` stands for the value in the help.
    void text(const std::string& name, std::string& target, const std::string& placeholder,
              const std::string& help);

    /// A flag with one or more values.
    void words(const std::string& name, std::vector<std::string>& target, const std::string& placeholder,
               const std::string& help);

    /// One optional word that follows no flag.
    void operand(std::string& target, const std::vector<std::string>& choices);

    /// False if it printed the help, which `-h` asks for. Throws InputError.
    [[nodiscard]] bool parse(const CommandLine& line) const;

private:
    enum class Value { None, Optional, Required, Several };
    using Setter = std::function<void(const std::string& value)>;

    struct Option {
        std::string name, placeholder, help;
        Value value = Value::Required;
        Setter set; ///< for a flag, with "yes" or "no"
    };

    void printHelp(const std::string& command) const;

    std::string summary_;
    std::vector<Option> options_;
    std::optional<Option> operand_;
};

} // namespace quadrille::cli
