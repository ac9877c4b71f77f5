#include "cli/commands/commands.h"
#include "core/errors.h"
#include "diagnostics/comparison.h"

#include <algorithm>

namespace quadrille::cli {
namespace {

void introduce(char side, const std::string& path, const Dump& dump)
{
    fmt::print("{}: {}, of step {}, from {} ({}{})\n", side, path, dump.step, dump.device, dump.backend,
               dump.reproducible ? ", -reprod" : "");
}

void printFindings(const std::vector<Finding>& findings)
{
    constexpr auto row = "{:<13} {:>12} {:>12}{}\n";
    fmt::print("\n");
    fmt::print(row, "", "Compared", "Differ", "   Largest difference");
    for (const Finding& finding : findings)
        fmt::print(row, finding.quantity, finding.comparedCount, finding.differingCount,
                   finding.largestDifference
                       ? fmt::format("   {:.3g} {}", *finding.largestDifference, finding.unit)
                       : "");
    for (const Finding& finding : findings) {
        if (!finding.remarks.empty()) fmt::print("\nIn the {}:\n", finding.quantity);
        for (const std::string& remark : finding.remarks)
            fmt::print("  {}\n", remark);
    }
}

} // namespace

int compare(const CommandLine& line, std::optional<Job>& /*job*/)
{
    std::vector<std::string> paths;
    double epsilon = 1e-3;
    Options options("Compares two dumps. Exits with 0 if they agree, 1 if they differ, and 2 on an error.");
    options.operands(paths, "A B");
    options.real("eps", epsilon, "Relative tolerance; 0 demands equal bits");
    if (!options.parse(line)) return 0;
    if (paths.size() != 2) throw InputError("compare needs two dumps, but was given {}.", paths.size());
    if (epsilon < 0) throw InputError("-eps can't be negative.");

    const Dump a = readDump(paths[0]), b = readDump(paths[1]);
    introduce('A', paths[0], a);
    introduce('B', paths[1], b);
    const std::vector<Finding> findings = compareDumps(a, b, epsilon);
    printFindings(findings);
    const bool agree = std::ranges::all_of(findings, [](const Finding& f) { return f.differingCount == 0; });
    if (!agree)
        fmt::print("\nThe dumps differ.\n");
    else
        fmt::print("\nThe dumps agree {}.\n",
                   epsilon == 0 ? "bit for bit" : fmt::format("to within {}", epsilon));
    const auto hasOtherValues = [](const Finding& f) { return f.largestDifference > 0.0; };
    if (a.reproducible && b.reproducible && agree && std::ranges::any_of(findings, hasOtherValues))
        fmt::print("Yet some bits differ. With -reprod, equal inputs give equal bits on every device that "
                   "rounds correctly: see -eps 0, and `quadrille devices`.\n");
    return agree ? 0 : 1;
}

} // namespace quadrille::cli
