#pragma once

#include "gpu_utils/cuda/library.h"
#include "gpu_utils/gpus.h"

namespace quadrille {

/// CUDA's run-time compiler. The few functions that we use are declared here, as they are in every release,
/// to spare a build the large package that holds their header.
class Nvrtc {
public:
    /// The newest one installed whose code runs on this card and driver; failing that, the oldest.
    static Nvrtc suiting(int capability, int driverVersion);

    [[nodiscard]] CudaCompiler release() const;

    /// Throws DeviceError if it can't compile for the card.
    [[nodiscard]] std::vector<std::string> optionsFor(int capability, const Defines& defines) const;

    /// A cubin, or PTX if that is what the options ask for.
    [[nodiscard]] std::string compile(std::string_view file, const std::string& source,
                                      std::span<const std::string> options) const;

private:
    enum class Result { Success = 0, OutOfMemory = 1 };
    using Unit = void*; ///< an nvrtcProgram

    explicit Nvrtc(void* loaded) : library(loaded) {}
    static std::string describe(void* library, Result result);

    void* library;
    LibraryCall<Result(int* major, int* minor)> getVersion{library, "nvrtcVersion", describe};
    LibraryCall<Result(int*)> countCapabilities{library, "nvrtcGetNumSupportedArchs", describe};
    LibraryCall<Result(int*)> getCapabilities{library, "nvrtcGetSupportedArchs", describe};
    LibraryCall<Result(Unit*, const char* source, const char* name, int headerCount,
                       const char* const* headers, const char* const* headerNames)>
        createProgram{library, "nvrtcCreateProgram", describe};
    LibraryCall<Result(Unit*)> destroyProgram{library, "nvrtcDestroyProgram", describe};
    LibraryCall<Result(Unit, int optionCount, const char* const* options)> compileProgram{
        library, "nvrtcCompileProgram", describe};
    LibraryCall<Result(Unit, size_t*)> getLogSize{library, "nvrtcGetProgramLogSize", describe};
    LibraryCall<Result(Unit, char*)> getLog{library, "nvrtcGetProgramLog", describe};
    LibraryCall<Result(Unit, size_t*)> getCubinSize{library, "nvrtcGetCUBINSize", describe};
    LibraryCall<Result(Unit, char*)> getCubin{library, "nvrtcGetCUBIN", describe};
    LibraryCall<Result(Unit, size_t*)> getPtxSize{library, "nvrtcGetPTXSize", describe};
    LibraryCall<Result(Unit, char*)> getPtx{library, "nvrtcGetPTX", describe};
};

} // namespace quadrille
