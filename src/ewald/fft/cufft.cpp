#include "ewald/fft/libraries.h"
#include "gpu_utils/cuda/library.h"

#include <cufft.h>

#include <array>

namespace quadrille {
namespace {

struct NoRoomForPlan : DeviceError {
    using DeviceError::DeviceError;
};

class Cufft final : public Fft {
public:
    Cufft(Device& device, FftShape shape, void* loaded) : library(loaded), device_(device), shape_(shape) {}

    ~Cufft() override
    {
        device_.nativeQueue();
        device_.undisturbed([&] {
            for (const cufftHandle plan : plans_)
                destroy_.function(plan);
        });
    }

    void makePlans()
    {
        // cuFFT works in the current context, which this sets.
        device_.nativeQueue();
        std::array size{shape_.x, shape_.y, shape_.z};
        const int stride = shape_.y * shape_.rowLength();
        for (const cufftType type : {CUFFT_R2C, CUFFT_C2R}) {
            cufftHandle plan = 0;
            cufftResult result = CUFFT_SUCCESS;
            // Without the embeddings, the arrays are packed and the strides are ignored.
            if (shape_.axes == FftShape::Axes::All)
                result = planMany_.attempt(&plan, 3, size.data(), nullptr, 1, 0, nullptr, 1, 0, type, 1);
            else if (shape_.axes == FftShape::Axes::YZ)
                result = planMany_.attempt(&plan, 2, &size[1], nullptr, 1, 0, nullptr, 1, 0, type, shape_.x);
            else
                result = planMany_.attempt(&plan, 1, size.data(), size.data(), stride, 1, size.data(), stride,
                                           1, CUFFT_C2C, stride);
            if (result == CUFFT_ALLOC_FAILED)
                throw NoRoomForPlan("{} is out of memory: cuFFT needed about {} more bytes for the PME mesh.",
                                    device_.traits().name, shape_.waveCount() * sizeof(Float2));
            planMany_.check(result);
            plans_.push_back(plan);
        }
    }

    void run(FftWay way, Buffer<float>& real, Buffer<Float2>& spectrum) override
    {
        const cufftHandle plan = plans_[static_cast<int>(way)];
        auto* waves = reinterpret_cast<cufftComplex*>(spectrum.handle());
        setStream_(plan, static_cast<cudaStream_t>(device_.nativeQueue()));
        device_.runLibrary("transformMesh", {real.handle(), spectrum.handle()}, [&] {
            if (shape_.axes == FftShape::Axes::X)
                complexToComplex_(plan, waves, waves,
                                  way == FftWay::ToSpectrum ? CUFFT_FORWARD : CUFFT_INVERSE);
            else if (way == FftWay::ToSpectrum)
                realToComplex_(plan, real.handle(), waves);
            else
                complexToReal_(plan, waves, real.handle());
        });
    }

private:
    static std::string describe(void* /*library*/, cufftResult result)
    {
        return result == CUFFT_ALLOC_FAILED ? "CUFFT_ALLOC_FAILED (the GPU is out of memory)"
                                            : fmt::format("cufftResult {}", static_cast<int>(result));
    }

    void* library;
    LIBRARY_CALL(planMany_, cufftPlanMany);
    LIBRARY_CALL(destroy_, cufftDestroy);
    LIBRARY_CALL(setStream_, cufftSetStream);
    LIBRARY_CALL(realToComplex_, cufftExecR2C);
    LIBRARY_CALL(complexToReal_, cufftExecC2R);
    LIBRARY_CALL(complexToComplex_, cufftExecC2C);

    Device& device_;
    FftShape shape_;
    std::vector<cufftHandle> plans_; ///< by FftWay
};

} // namespace

std::unique_ptr<Fft> makeCufft(Device& device, FftShape shape)
{
    // CUDA 13 has cuFFT 12, which an older driver or card can't run, and CUDA 12 has cuFFT 11.
    std::string failure = "Neither libcufft.so.12 nor libcufft.so.11 was found.";
    for (const int major : {12, 11})
        for (const char* folder : {"", QUADRILLE_CUDA_FOLDER "/"}) {
            void* library = loadLibrary(fmt::format("{}libcufft.so.{}", folder, major));
            if (library == nullptr) continue;
            try {
                auto fft = std::make_unique<Cufft>(device, shape, library);
                device.undisturbed([&] { fft->makePlans(); });
                return fft;
            } catch (const NoRoomForPlan&) {
                throw;
            } catch (const DeviceError& error) {
                failure = error.what();
            }
        }
    throw DeviceError(
        "PME under CUDA needs cuFFT. {} Install the one that suits the driver, or use -backend opencl.",
        failure);
}

} // namespace quadrille
