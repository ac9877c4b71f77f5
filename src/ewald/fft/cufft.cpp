#include "ewald/fft/libraries.h"
#include "gpu_utils/cuda/folders.h"
#include "gpu_utils/cuda/library.h"

#include <array>

namespace quadrille {
namespace {

struct NoRoomForPlan : DeviceError {
    using DeviceError::DeviceError;
};

/// The little of cuFFT that we use is declared here, as it is in every release, to spare a build the large
/// package that holds its header.
class Cufft final : public Fft {
    using Plan = int;
    enum class Result { Success = 0, AllocationFailed = 2 };
    enum class Type { RealToComplex = 0x2a, ComplexToReal = 0x2c, ComplexToComplex = 0x29 };
    enum class Direction { Forward = -1, Inverse = 1 };

public:
    Cufft(Device& device, FftShape shape, void* loaded) : library(loaded), device_(device), shape_(shape) {}

    ~Cufft() override
    {
        device_.nativeQueue();
        device_.undisturbed([&] {
            for (const Plan plan : plans_)
                destroy_.function(plan);
        });
    }

    void makePlans()
    {
        // cuFFT works in the current context, which this sets.
        device_.nativeQueue();
        std::array size{shape_.x, shape_.y, shape_.z};
        const int stride = shape_.y * shape_.rowLength();
        for (const Type type : {Type::RealToComplex, Type::ComplexToReal}) {
            Plan plan = 0;
            Result result = Result::Success;
            // Without the embeddings, the arrays are packed and the strides are ignored.
            if (shape_.axes == FftShape::Axes::All)
                result = planMany_.attempt(&plan, 3, size.data(), nullptr, 1, 0, nullptr, 1, 0, type, 1);
            else if (shape_.axes == FftShape::Axes::YZ)
                result = planMany_.attempt(&plan, 2, &size[1], nullptr, 1, 0, nullptr, 1, 0, type, shape_.x);
            else
                result = planMany_.attempt(&plan, 1, size.data(), size.data(), stride, 1, size.data(), stride,
                                           1, Type::ComplexToComplex, stride);
            if (result == Result::AllocationFailed)
                throw NoRoomForPlan("{} is out of memory: cuFFT needed about {} more bytes for the PME mesh.",
                                    device_.traits().name, shape_.waveCount() * sizeof(Float2));
            planMany_.check(result);
            plans_.push_back(plan);
        }
    }

    void run(FftWay way, Buffer<float>& real, Buffer<Float2>& spectrum) override
    {
        const Plan plan = plans_[static_cast<int>(way)];
        Float2* waves = spectrum.handle();
        setStream_(plan, device_.nativeQueue());
        device_.runLibrary("transformMesh", {real.handle(), spectrum.handle()}, [&] {
            if (shape_.axes == FftShape::Axes::X)
                complexToComplex_(plan, waves, waves,
                                  way == FftWay::ToSpectrum ? Direction::Forward : Direction::Inverse);
            else if (way == FftWay::ToSpectrum)
                realToComplex_(plan, real.handle(), waves);
            else
                complexToReal_(plan, waves, real.handle());
        });
    }

private:
    static std::string describe(void* /*library*/, Result result)
    {
        return result == Result::AllocationFailed ? "CUFFT_ALLOC_FAILED (the GPU is out of memory)"
                                                  : fmt::format("cufftResult {}", static_cast<int>(result));
    }

    void* library;
    LibraryCall<Result(Plan*, int rank, int* size, int* inSize, int inStride, int inDistance, int* outSize,
                       int outStride, int outDistance, Type, int count)>
        planMany_{library, "cufftPlanMany", describe};
    LibraryCall<Result(Plan)> destroy_{library, "cufftDestroy", describe};
    LibraryCall<Result(Plan, void* stream)> setStream_{library, "cufftSetStream", describe};
    LibraryCall<Result(Plan, float*, Float2*)> realToComplex_{library, "cufftExecR2C", describe};
    LibraryCall<Result(Plan, Float2*, float*)> complexToReal_{library, "cufftExecC2R", describe};
    LibraryCall<Result(Plan, Float2*, Float2*, Direction)> complexToComplex_{library, "cufftExecC2C",
                                                                             describe};

    Device& device_;
    FftShape shape_;
    std::vector<Plan> plans_; ///< by FftWay
};

} // namespace

std::unique_ptr<Fft> makeCufft(Device& device, FftShape shape)
{
    // CUDA 13 has cuFFT 12, which an older driver or card can't run, and CUDA 12 has cuFFT 11.
    std::string failure = "Neither libcufft.so.12 nor libcufft.so.11 was found.";
    for (const int major : {12, 11})
        for (const std::string& folder : cudaFolders()) {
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
        "PME under CUDA needs cuFFT. {} Install the one that suits the driver and the card, as `pip install "
        "'quadrille[cuda]'` does for CUDA 13 and 'quadrille[cuda12]' for CUDA 12, or use -backend opencl.",
        failure);
}

} // namespace quadrille
