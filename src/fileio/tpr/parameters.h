// The run options as GROMACS lists them, under "Input Parameters:" in its log.
#pragma once

#include "fileio/tpr/cursor.h"

#include <fmt/format.h>

#include <map>

namespace quadrille::tpr {

/// A cursor that notes each value that is read by name, so that one pass gives the settings and their
/// listing.
class ParameterCursor : public Cursor {
public:
    using Names = std::initializer_list<std::string_view>;

    explicit ParameterCursor(const Cursor& start) : Cursor(start) {}
    ParameterCursor(const ParameterCursor&) = delete;
    ParameterCursor& operator=(const ParameterCursor&) = delete;

    /// Replaces any earlier value, and returns this one.
    template <typename T>
    T note(std::string_view name, T value)
    {
        constexpr const char* line = std::is_floating_point_v<T> ? "\n   {:<30} = {:g}" : "\n   {:<30} = {}";
        lines_[std::string(name)] = fmt::format(line, name, value);
        return value;
    }
    void forget(Names names);

    using Cursor::boolean, Cursor::integer, Cursor::integer64, Cursor::real;
    int integer(std::string_view name) { return note(name, integer()); }
    std::int64_t integer64(std::string_view name) { return note(name, integer64()); }
    bool boolean(std::string_view name) { return note(name, boolean()); }
    /// False in files that are older than the option.
    bool booleanSince(int first, std::string_view name) { return note(name, version >= first && boolean()); }
    double floating(int size, std::string_view name) { return note(name, Cursor::floating(size)); }
    double real(std::string_view name) { return floating(realSize, name); }
    std::string_view choice(Names values, std::string_view name)
    {
        return note(name, Cursor::choice(values, name));
    }
    /// A matrix, or a list of vectors.
    std::vector<Vec3> rows(std::string_view name, size_t count);

    /// Adds a line to a section of several. That of an option for groups then gets a cell for each group.
    void startRow(std::string_view section, std::string_view start);
    void addCell(std::string_view cell);
    double realCell();

    /// Skips the one real that grompp 2022 leaves unset, so that it differs from one of its runs to the next.
    void skipUnset()
    {
        unsetPlace_ = place();
        skip("r");
    }
    [[nodiscard]] std::int64_t unsetPlace() const { return unsetPlace_; }

    /// Whole lines, in GROMACS's order.
    [[nodiscard]] std::string listing() const;

private:
    std::map<std::string, std::string, std::less<>> lines_; ///< each starts with its line break
    std::string* section_ = nullptr;                        ///< of the latest row
    std::int64_t unsetPlace_ = 0;
};

} // namespace quadrille::tpr
