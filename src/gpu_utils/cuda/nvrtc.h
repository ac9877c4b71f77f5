#pragma once

#include "gpu_utils/cuda/library.h"
#include "gpu_utils/gpus.h"

#include <nvrtc.h>

namespace quadrille {

/// CUDA's run-time compiler.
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
    explicit Nvrtc(void* loaded) : library(loaded) {}
    static std::string describe(void* library, nvrtcResult result);

    void* library;
    LIBRARY_CALL(getVersion, nvrtcVersion);
    LIBRARY_CALL(countCapabilities, nvrtcGetNumSupportedArchs);
    LIBRARY_CALL(getCapabilities, nvrtcGetSupportedArchs);
    LIBRARY_CALL(createProgram, nvrtcCreateProgram);
    LIBRARY_CALL(destroyProgram, nvrtcDestroyProgram);
    LIBRARY_CALL(compileProgram, nvrtcCompileProgram);
    LIBRARY_CALL(getLogSize, nvrtcGetProgramLogSize);
    LIBRARY_CALL(getLog, nvrtcGetProgramLog);
    LIBRARY_CALL(getCubinSize, nvrtcGetCUBINSize);
    LIBRARY_CALL(getCubin, nvrtcGetCUBIN);
    LIBRARY_CALL(getPtxSize, nvrtcGetPTXSize);
    LIBRARY_CALL(getPtx, nvrtcGetPTX);
};

} // namespace quadrille
