// PLUMED's kernel, which is loaded at run time. Three functions with C linkage are all its interface, so no
// header of PLUMED's is needed.
#pragma once

#include "core/errors.h"

#include <cstdio>
#include <filesystem>
#include <memory>
#include <shared_mutex>

namespace quadrille {

/// The kernel needs a newer libstdc++ than the process has, and one lies beside it.
struct OldCxxLibrary : InputError {
    OldCxxLibrary(const InputError& error, std::filesystem::path newer)
        : InputError(error), newer(std::move(newer))
    {
    }
    std::filesystem::path newer;
};

/// The simulations of a process share one. It is never unloaded, as its libraries may have started threads.
class PlumedKernel {
public:
    /// `path` is the value of PLUMED_KERNEL. Throws an InputError that says what to install.
    explicit PlumedKernel(const std::string& path);

    /// Whether it calls the very MPI library that this program does.
    [[nodiscard]] bool sharesOurMpi() const;

    /// A simulation holds it while it is in PLUMED, and alone if others must not open files meanwhile.
    [[nodiscard]] std::shared_mutex& turns() { return turns_; }

private:
    friend class PlumedInstance;

    void* library_ = nullptr;
    void* (*create_)() = nullptr;
    void (*command_)(void*, const char*, const void*) = nullptr;
    void (*finalize_)(void*) = nullptr;
    std::shared_mutex turns_;
};

/// What PLUMED has thrown, without the places in its source.
struct PlumedError : Error {
    using Error::Error;
};

/// One of PLUMED's main objects, and its log.
class PlumedInstance {
public:
    /// The kernel must outlive it.
    explicit PlumedInstance(const PlumedKernel& kernel);
    ~PlumedInstance() { close(); }
    PlumedInstance(const PlumedInstance&) = delete;
    PlumedInstance& operator=(const PlumedInstance&) = delete;

    /// PLUMED may write through `value`, and keep it. Throws PlumedError.
    void command(const char* name, const void* value = nullptr);
    /// Closes its files. No command may follow.
    void close();

    /// What it has logged since the last call.
    [[nodiscard]] std::string takeLog() { return std::exchange(log_, {}); }

private:
    struct Closer {
        void operator()(std::FILE* file) const { std::fclose(file); }
    };

    const PlumedKernel& kernel_;
    std::string log_;
    std::unique_ptr<std::FILE, Closer> logStream_;
    void* object_ = nullptr;
};

} // namespace quadrille
