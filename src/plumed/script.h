// A plumed.dat, as far as the engine must understand it. PLUMED is given its actions one by one, so that an
// error can name its line.
#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace quadrille {

struct PlumedAction {
    std::string place;              ///< such as "plumed.dat, line 3"
    std::vector<std::string> words; ///< with their braces

    /// Whether this is its name, or one of its flags or keywords, in either case.
    [[nodiscard]] bool has(std::string_view word) const;
    [[nodiscard]] std::optional<std::string> valueOf(std::string_view keyword) const;
    [[nodiscard]] std::string text() const;
};

class PlumedScript {
public:
    /// It takes in the files of INCLUDE, whose names are relative to `folder`. The `replica` is the
    /// simulation's number in a set. It chooses among the values of `@replicas:`, and prefers a file such as
    /// plumed.3.dat, as PLUMED would. Throws InputError.
    PlumedScript(const std::filesystem::path& path, std::filesystem::path folder, std::optional<int> replica);

    [[nodiscard]] const std::vector<PlumedAction>& actions() const { return actions_; }

    struct Use {
        std::string place, word;
    };
    /// The first use of any of these words, in an action that has none of `unless`.
    [[nodiscard]] std::optional<Use> find(std::initializer_list<std::string_view> words,
                                          std::initializer_list<std::string_view> unless = {}) const;

    /// Of an action that exchanges data with the other simulations of a set, which PLUMED does by MPI.
    [[nodiscard]] std::optional<Use> firstUseOfMpi() const;
    /// Whether an action may need the box at a step at which it needs no atom.
    [[nodiscard]] bool mayNeedBoxAlone() const;
    /// Tells scripts apart.
    [[nodiscard]] std::string digest() const;

private:
    void read(const std::filesystem::path& name, int depth);
    void add(PlumedAction action, int depth);

    std::filesystem::path folder_;
    std::optional<int> replica_;
    std::vector<PlumedAction> actions_;
};

} // namespace quadrille
