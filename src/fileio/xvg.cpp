#include "fileio/xvg.h"

#include "fileio/input_file.h"
#include "fileio/text_reader.h"

#include <fmt/format.h>

#include <sstream>

namespace quadrille {
namespace {

std::string linesNaming(std::span<const std::string> names)
{
    std::string lines;
    for (size_t n = 0; n < names.size(); ++n)
        lines += fmt::format("@ s{} legend \"{}\"\n", n, names[n]);
    return lines;
}

} // namespace

std::string xvgTitles(std::string_view title, std::string_view quantity)
{
    return fmt::format(
        "@    title \"{}\"\n@    xaxis  label \"Time (ps)\"\n@    yaxis  label \"{}\"\n@TYPE xy\n", title,
        quantity);
}

std::string xvgLegend(std::span<const std::string> names)
{
    if (names.empty()) return {};
    return "@ view 0.15, 0.15, 0.75, 0.85\n@ legend on\n@ legend box on\n"
           "@ legend loctype view\n@ legend 0.78, 0.8\n@ legend length 2\n" +
           linesNaming(names);
}

bool hasXvgColumns(const std::filesystem::path& path, std::span<const std::string> names, size_t columnCount)
{
    constexpr std::int64_t longestHeading = 1 << 22;
    std::istringstream lines(InputFile(path).start(longestHeading));
    std::string found, line;
    while (std::getline(lines, line) && (line.starts_with('@') || line.starts_with('#')))
        if (line.starts_with("@ s") && !line.starts_with("@ subtitle")) found += line + '\n';
    const bool hasRow = lines.good();
    return found == linesNaming(names) && (!hasRow || wordsOf(line).size() == 1 + columnCount);
}

} // namespace quadrille
