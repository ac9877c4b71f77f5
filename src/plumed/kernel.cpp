#include "plumed/kernel.h"

#include <boost/algorithm/string.hpp>
#include <dlfcn.h>
#include <fmt/ranges.h>

namespace quadrille {
namespace {

constexpr const char* howToInstall = "Install PLUMED, as with `conda install -c conda-forge plumed`, and set "
                                     "PLUMED_KERNEL to the full path of its lib/libplumedKernel.so.";

[[noreturn]] void refuseToLoad(const std::filesystem::path& path, std::string_view cause)
{
    if (cause.find("libstdc++.so.6: version") == std::string_view::npos)
        throw InputError("PLUMED_KERNEL is {}, which can't be loaded: {}.\n{}", path.string(), cause,
                         howToInstall);
    std::error_code unknown;
    const std::filesystem::path beside = canonical(path, unknown).replace_filename("libstdc++.so.6");
    const bool isBeside = exists(beside, unknown);
    const InputError error("PLUMED_KERNEL is {}, which needs a newer C++ library than this program has: {}.\n"
                           "Set LD_PRELOAD to {}.",
                           path.string(), cause,
                           isBeside ? beside.string()
                                    : "the libstdc++.so.6 of the compiler that built PLUMED");
    if (isBeside) throw OldCxxLibrary(error, beside);
    throw InputError(error);
}

/// PLUMED heads each message with the function that has thrown, and often with the test that has failed.
std::string plainMessage(const std::string& text)
{
    std::vector<std::string> lines, plain;
    boost::split(lines, text, boost::is_any_of("\n"));
    for (std::string& line : lines) {
        boost::trim(line);
        const bool isPlace = line.starts_with('(') && line.find("PLMD::") != std::string::npos;
        if (!line.empty() && !isPlace && !line.starts_with("+++") && line != "ERROR") plain.push_back(line);
    }
    return plain.empty() ? boost::trim_copy(text) : fmt::to_string(fmt::join(plain, "\n"));
}

} // namespace

PlumedKernel::PlumedKernel(const std::string& path)
{
    if (path.empty())
        throw InputError("-plumed needs PLUMED, but PLUMED_KERNEL is not set.\n{}", howToInstall);
    // It must find its own libraries before ours, or one built for another MPI would call into our MPI.
    library_ = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_DEEPBIND);
    if (library_ == nullptr) refuseToLoad(path, dlerror());
    const auto find = [&]<typename Function>(Function*& function, const char* name) {
        function = reinterpret_cast<Function*>(dlsym(library_, name));
        if (function == nullptr)
            throw InputError("PLUMED_KERNEL is {}, which is not PLUMED's kernel: it lacks {}.\n{}", path,
                             name, howToInstall);
    };
    find(create_, "plumed_plumedmain_create");
    find(command_, "plumed_plumedmain_cmd");
    find(finalize_, "plumed_plumedmain_finalize");
}

bool PlumedKernel::sharesOurMpi() const
{
    const void* theirs = dlsym(library_, "PMPI_Initialized");
    return theirs != nullptr && theirs == dlsym(RTLD_DEFAULT, "PMPI_Initialized");
}

PlumedInstance::PlumedInstance(const PlumedKernel& kernel) : kernel_(kernel)
{
    const auto append = [](void* log, const char* bytes, size_t count) {
        static_cast<std::string*>(log)->append(bytes, count);
        return static_cast<ssize_t>(count);
    };
    logStream_.reset(fopencookie(&log_, "w", {.write = append}));
    if (logStream_) object_ = kernel.create_();
    if (object_ == nullptr) throw PlumedError("PLUMED could not be started.");
    // With a buffer, any thread that flushes all streams would write to the string.
    std::setbuf(logStream_.get(), nullptr);
    command("setLog", logStream_.get());
}

void PlumedInstance::command(const char* name, const void* value)
try {
    kernel_.command_(object_, name, value);
} catch (const std::exception& error) {
    throw PlumedError("{}", plainMessage(error.what()));
}

void PlumedInstance::close()
{
    if (object_ != nullptr) kernel_.finalize_(std::exchange(object_, nullptr));
}

} // namespace quadrille
