#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace quadrille {
struct RunOptions;
}

namespace quadrille::api {

/// The part of a qdr_options that stands for mdrun's flags. Values are checked where they are used, which all
/// ranks do together.
class RunWishes {
public:
    /// Whether it is a qdr_run_option.
    [[nodiscard]] static bool knows(int option);
    void set(int option, double value) { numbers_[option] = value; }
    void setFile(const std::string& flag, const std::string& name);

    /// Throws InputError for a bad value, or for a wish that needs a prefix and has none.
    void applyTo(RunOptions& options) const;
    /// For a calculator.
    void refuseAny() const;
    [[nodiscard]] std::uint64_t fingerprint() const;

private:
    [[nodiscard]] double valueOf(int option) const;
    void applyFilesTo(RunOptions& options) const;

    std::map<int, double> numbers_;
    std::map<std::string, std::string> files_; ///< by flag
    std::vector<std::string> tables_;
};

} // namespace quadrille::api
