#include "cli/plumed_kernel.h"

#include <unistd.h>

namespace quadrille::cli {
namespace {

/// It returns if that has been tried already, or fails.
void startAgainWith(const std::string& library, CommandLine line)
{
    const char* variable = std::getenv("LD_PRELOAD");
    const std::string preloaded = variable != nullptr ? variable : "";
    // The loader splits the variable at spaces and colons.
    if (preloaded.find(library) != std::string::npos || library.find_first_of(" :") != std::string::npos)
        return;
    setenv("LD_PRELOAD", (preloaded.empty() ? library : preloaded + ':' + library).c_str(), /*replace=*/1);
    std::vector<char*> arguments;
    for (std::string& word : line)
        arguments.push_back(word.data());
    arguments.push_back(nullptr);
    std::error_code unknown;
    execv(std::filesystem::read_symlink("/proc/self/exe", unknown).c_str(), arguments.data());
}

} // namespace

std::shared_ptr<PlumedKernel> loadPlumedKernel(const std::string& path, const CommandLine& line)
try {
    return std::make_shared<PlumedKernel>(path);
} catch (const OldCxxLibrary& error) {
    startAgainWith(error.newer, line);
    throw;
}

} // namespace quadrille::cli
