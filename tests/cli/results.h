// Reading numbers from what a run has written.
#pragma once

#include "cli/program.h"
#include "core/vectors.h"

#include <limits>
#include <sstream>

namespace quadrille::test {

/// Runs topol.tpr into ref.*, in double precision where GROMACS has it.
inline void runGromacs(const ScratchFolder& folder)
{
    const char* program = runCommand(folder, {"sh", "-c", "command -v gmx_d"}).status == 0 ? "gmx_d" : "gmx";
    ASSERT_TRUE(succeeded(
        runCommand(folder, {program, "mdrun", "-s", "topol", "-deffnm", "ref", "-nt", "1", "-nb", "cpu"})));
}

inline double numberAfter(const std::string& text, const std::string& words)
{
    return std::stod(text.substr(text.find(words)).substr(words.size()));
}

/// The rows named `name`, which is "x", "v" or "f", of every frame.
inline std::vector<Vec3> dumpedVectors(const ScratchFolder& folder, const std::string& trajectory,
                                       const std::string& name)
{
    std::istringstream lines(gmx(folder, {"dump", "-f", trajectory}).out);
    std::vector<Vec3> rows;
    Vec3 row;
    const std::string format = " " + name + "[%*d]={%lf,%lf,%lf}";
    for (std::string line; std::getline(lines, line);)
        if (std::sscanf(line.c_str(), format.c_str(), &row.x, &row.y, &row.z) == 3) rows.push_back(row);
    return rows;
}

/// As a root mean square.
inline double relativeError(const std::vector<Vec3>& values, const std::vector<Vec3>& expected)
{
    if (values.size() != expected.size()) return std::numeric_limits<double>::infinity();
    double errors = 0, squares = 0;
    for (size_t n = 0; n < values.size(); ++n) {
        errors += dot(values[n] - expected[n], values[n] - expected[n]);
        squares += dot(expected[n], expected[n]);
    }
    return std::sqrt(errors / squares);
}

} // namespace quadrille::test
