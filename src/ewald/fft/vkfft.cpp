#include "ewald/fft/libraries.h"
#include "gpu_utils/opencl/api.h"

#define VKFFT_BACKEND 3 // OpenCL
#include <vkFFT.h>

namespace quadrille {
namespace {

class Vkfft final : public Fft {
public:
    Vkfft(Device& device, FftShape shape)
        : owner_(device), queue_(static_cast<cl_command_queue>(device.nativeQueue())),
          realBytes_(shape.pointCount() * sizeof(float)), spectrumBytes_(shape.waveCount() * sizeof(Float2))
    {
        CHECKED(clGetCommandQueueInfo, queue_, CL_QUEUE_DEVICE, sizeof(cl_device_id), &device_, nullptr);
        CHECKED(clGetCommandQueueInfo, queue_, CL_QUEUE_CONTEXT, sizeof(cl_context), &context_, nullptr);

        // It keeps the addresses, and its first axis is the one that runs fastest.
        VkFFTConfiguration c{};
        c.device = &device_;
        c.context = &context_;
        c.buffer = &spectrum_;
        c.bufferSize = &spectrumBytes_;
        c.useLUT = 1; // a driver's own fast sines may be coarse
        const size_t x = shape.x, y = shape.y, z = shape.z, row = shape.rowLength();
        if (shape.axes == FftShape::Axes::X) {
            c.FFTdim = 2;
            std::ranges::copy(std::array{y * row, x}, c.size);
            c.omitDimension[0] = 1;
        } else {
            // It plans an omitted axis too, and refuses a length of one.
            c.FFTdim = x > 1 ? 3 : 2;
            std::ranges::copy(std::array{z, y, x}, c.size);
            c.omitDimension[2] = shape.axes == FftShape::Axes::YZ && x > 1 ? 1 : 0;
            c.performR2C = c.isInputFormatted = c.inverseReturnToInputBuffer = 1;
            c.inputBuffer = &real_;
            c.inputBufferSize = &realBytes_;
            std::ranges::copy(std::array{z, z * y, z * y * x}, c.inputBufferStride);
            std::ranges::copy(std::array{row, row * y, row * y * x}, c.bufferStride);
        }
        // It sets the locale of the process meanwhile, so no other thread may do the same.
        device.undisturbed([&] { require("initializeVkFFT", initializeVkFFT(&application_, c)); });
    }

    ~Vkfft() override { deleteVkFFT(&application_); }

    void run(FftWay way, Buffer<float>& real, Buffer<Float2>& spectrum) override
    {
        real_ = reinterpret_cast<cl_mem>(real.handle());
        spectrum_ = reinterpret_cast<cl_mem>(spectrum.handle());
        VkFFTLaunchParams launch{};
        launch.commandQueue = &queue_;
        owner_.runLibrary("transformMesh", {real.handle(), spectrum.handle()}, [&] {
            require("VkFFTAppend", VkFFTAppend(&application_, way == FftWay::ToSpectrum ? -1 : 1, &launch));
        });
    }

private:
    static void require(const char* call, VkFFTResult result)
    {
        if (result != VKFFT_SUCCESS)
            throw DeviceError("{} failed with VkFFTResult {}, on the PME mesh.", call,
                              static_cast<int>(result));
    }

    Device& owner_;
    cl_command_queue queue_;
    cl_device_id device_ = nullptr;
    cl_context context_ = nullptr;
    cl_mem real_ = nullptr, spectrum_ = nullptr;
    std::uint64_t realBytes_, spectrumBytes_;
    VkFFTApplication application_{};
};

} // namespace

std::unique_ptr<Fft> makeVkfft(Device& device, FftShape shape)
{
    return std::make_unique<Vkfft>(device, shape);
}

} // namespace quadrille
