// Running the `quadrille` that lies beside the test program, as a user would.
#pragma once

#include "gpu_utils/gpus.h"
#include "support/gromacs.h"
#include "support/on_every_backend.h"

#include <map>

namespace quadrille::test {

using Words = std::vector<std::string>;

inline Words operator+(Words words, const Words& more)
{
    words.insert(words.end(), more.begin(), more.end());
    return words;
}

inline std::string programPath()
{
    return std::filesystem::read_symlink("/proc/self/exe").replace_filename("quadrille");
}

/// `variables` are such as "NAME=value".
inline CommandResult runQuadrille(const ScratchFolder& folder, const Words& arguments,
                                  const Words& variables = {})
{
    return runCommand(folder,
                      Words{"env", "-u", "GMX_MAXBACKUP"} + variables + Words{programPath()} + arguments);
}

inline testing::AssertionResult succeeded(const CommandResult& result)
{
    if (result.status == 0) return testing::AssertionSuccess();
    return testing::AssertionFailure() << "exit status " << result.status << ":\n" << result.err;
}

/// Whether it failed cleanly, with one message that has these words.
inline testing::AssertionResult refused(const CommandResult& result, const std::string& words)
{
    const size_t message = result.err.find("Error: ");
    if (result.status == 1 && result.out.empty() && message == result.err.rfind("Error: ") &&
        result.err.find(words, message) != std::string::npos)
        return testing::AssertionSuccess();
    return testing::AssertionFailure()
           << "expected '" << words << "', but got exit status " << result.status << ":\n"
           << result.err;
}

class CpuProgram : public testing::Test {
protected:
    CommandResult mdrun(const Words& flags = {}, Words variables = {})
    {
        variables.emplace_back("GMX_DISABLE_GPU_DETECTION=1");
        return runQuadrille(folder, Words{"mdrun"} + flags, variables);
    }

    [[nodiscard]] std::map<std::string, std::string> contents() const
    {
        std::map<std::string, std::string> contents;
        for (const std::filesystem::directory_entry& entry :
             std::filesystem::recursive_directory_iterator(folder.path()))
            if (entry.is_regular_file())
                contents[entry.path().lexically_relative(folder.path())] = readFile(entry.path());
        return contents;
    }

    void expectRefusal(const Words& flags, const std::string& words, const Words& variables = {})
    {
        const auto before = contents();
        EXPECT_TRUE(refused(mdrun(flags, variables), words));
        EXPECT_TRUE(contents() == before) << "files changed after: " << words;
    }

    ScratchFolder folder;
};

class ProgramOnEveryBackend : public OnEveryBackend {
protected:
    /// Adds the flags and variables that choose the fixture's device. A `launcher` starts several ranks.
    CommandResult run(const Words& arguments, const Words& launcher = {})
    {
        if (GetParam() == Backend::Host)
            return runQuadrille(folder,
                                arguments + Words{"-nb", "cpu", launcher.empty() ? "-nt" : "-ntomp",
                                                  launcher.empty() ? "2" : "1", "-pin", "off"},
                                launcher);
        const bool cuda = GetParam() == Backend::Cuda;
        Words variables{"GMX_GPU_DISABLE_COMPATIBILITY_CHECK=1"};
        if (!cuda && findOpenCLGpus().gpus.empty()) variables.emplace_back("GMX_OCL_FORCE_CPU=1");
        return runQuadrille(folder, arguments + Words{"-nb", "gpu", "-backend", cuda ? "cuda" : "opencl"},
                            variables + launcher);
    }

    ScratchFolder folder;
};

} // namespace quadrille::test
