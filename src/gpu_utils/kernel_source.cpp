#include "gpu_utils/kernel_source.h"

#include "core/errors.h"

#include <algorithm>
#include <set>

namespace quadrille {
namespace {

/// What follows the # of a preprocessor line; empty for any other line.
std::string_view directiveIn(std::string_view line)
{
    const size_t hash = line.find_first_not_of(' ');
    if (hash == std::string_view::npos || line[hash] != '#') return {};
    return line.substr(std::min(line.find_first_not_of(' ', hash + 1), line.size()));
}

class Expansion {
public:
    Expansion(std::span<const KernelFile> files, Backend backend) : files_(files), backend_(backend) {}

    void include(std::string_view path)
    {
        if (path == "gpu_utils/kernels/dialect.h")
            path = backend_ == Backend::Cuda ? "gpu_utils/kernels/dialect_cuda.h"
                                             : "gpu_utils/kernels/dialect_opencl.h";
        const auto file = std::ranges::find(files_, path, &KernelFile::path);
        if (file == files_.end()) {
            // Only the compiler knows whether this branch of an #if is taken.
            text += fmt::format("#error \"{} is not a kernel file of this build\"\n", path);
        } else if (included_.insert(path).second) {
            // For the same reason a file met inside an #if is pasted again later, and needs a guard.
            text += fmt::format("#ifndef INCLUDED_{0}\n#define INCLUDED_{0}\n", file - files_.begin());
            paste(*file);
            text += "#endif\n";
            if (openConditions_ > 0) included_.erase(path);
        }
    }

    std::string text;

private:
    void paste(const KernelFile& file)
    {
        const auto markLine = [&](int number) {
            text += fmt::format("#line {} \"{}\"\n", number, file.path);
        };
        markLine(1);
        std::string_view rest = file.text;
        for (int number = 1; !rest.empty(); ++number) {
            const std::string_view line = rest.substr(0, rest.find('\n'));
            rest.remove_prefix(std::min(line.size() + 1, rest.size()));

            const std::string_view directive = directiveIn(line);
            if (constexpr std::string_view opening = "include \""; directive.starts_with(opening)) {
                const std::string_view quoted = directive.substr(opening.size());
                include(quoted.substr(0, quoted.find('"')));
                markLine(number + 1);
                continue;
            }
            if (!directive.starts_with("pragma once")) text += line;
            text += '\n';
            if (directive.starts_with("if")) ++openConditions_;
            if (directive.starts_with("endif")) --openConditions_;
            // Marks in a skipped branch have no effect.
            if ((directive.starts_with("el") || directive.starts_with("endif")) && !line.ends_with('\\'))
                markLine(number + 1);
        }
    }

    std::span<const KernelFile> files_;
    Backend backend_;
    std::set<std::string_view> included_;
    int openConditions_ = 0;
};

} // namespace

std::string kernelSource(std::string_view path, Backend backend, std::span<const KernelFile> files)
{
    Expansion expansion(files, backend);
    expansion.include(path);
    return std::move(expansion.text);
}

std::vector<std::string> asOptions(const Defines& defines)
{
    std::vector<std::string> options;
    options.reserve(defines.size());
    for (const auto& [name, value] : defines)
        options.push_back(fmt::format("-D{}={}", name, value));
    return options;
}

} // namespace quadrille
