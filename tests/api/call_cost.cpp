// Usage: call_cost TPR [STEPS]
//
// Times the library's call with CUDA arrays beside mdrun's step, on the first card. The calls go through the
// frames of a real trajectory, one for each step, so the pair list ages as it does in a run.
#include "fileio/tpr.h"
#include "gpu_utils/buffer.h"
#include "gpu_utils/gpus.h"
#include "gpu_utils/kernel_files.h"
#include "simulation/simulation.h"

#include <quadrille/quadrille.h>

#include <chrono>

using namespace quadrille;

namespace {

double secondsOf(const std::function<void()>& work)
{
    const auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// Of the kernels that the library has no part in.
double secondsOfOtherWork(Device& device)
{
    double seconds = 0;
    for (const auto& [name, time] : device.kernelTimes().byName())
        for (const auto& [path, text] : kernelFiles())
            if ((path.starts_with("dynamics/") || path.starts_with("listed/")) &&
                text.find("KERNEL void " + name + "(") != std::string_view::npos)
                seconds += time.seconds();
    return seconds;
}

void check(int status)
{
    if (status != QDR_OK) throw Error("{}", qdr_last_error());
}

void measure(const char* path, int steps)
{
    const std::unique_ptr<Device> device = openGpu(findCudaGpus().gpus.at(0));
    RunInput input = readTpr(path);
    input.settings.stepCount = -1;
    Simulation simulation(*device, input);
    const auto advance = [&](int count) {
        for (const std::int64_t end = simulation.nextStep() + count; simulation.nextStep() < end;)
            simulation.advance(end);
    };
    advance(2 * steps);
    device->kernelTimes().reset();
    const double step = secondsOf([&] { advance(4 * steps); }) / (4 * steps);
    const double forces = step - secondsOfOtherWork(*device) / (4 * steps);
    fmt::print("{}\nmdrun: {:.1f} us a step, {:.1f} of it for these forces\n", device->traits().name,
               1e6 * step, 1e6 * forces);

    std::vector<std::pair<Buffer<float>, Box>> frames;
    for (int n = 0; n < steps; ++n, advance(1)) {
        const Frame frame = simulation.state().frame;
        std::vector<float> positions;
        for (const Vec3 x : frame.positions)
            for (const double coordinate : {x.x, x.y, x.z})
                positions.push_back(static_cast<float>(coordinate));
        frames.emplace_back(Buffer<float>(*device, positions), frame.box);
    }

    qdr_system* system = nullptr;
    qdr_options* options = nullptr;
    qdr_calculator* calculator = nullptr;
    check(qdr_system_read_tpr(path, &system));
    check(qdr_options_create(&options));
    check(qdr_options_set_int(options, QDR_OPTION_DEVICE, 0));
    check(qdr_calculator_create(system, options, &calculator));
    Buffer<float> output(*device, frames[0].first.size());
    void* stream = device->nativeQueue();
    Buffer<double> totals(*device, 10);
    Buffer<float> potentials(*device, input.topology.atomCount());
    std::vector<float> ownCharges;
    for (const Atom& atom : input.topology.atoms)
        ownCharges.push_back(static_cast<float>(atom.charge));
    const Buffer<float> charges(*device, ownCharges);

    struct Kind {
        const char* name;
        int flags;
        bool hasTotals = false, hasCharges = false;
    };
    for (const Kind& kind : {Kind{"Forces", 0}, Kind{"With the terms of the energy", QDR_CALL_TERMS},
                             Kind{"Forces, without waiting", QDR_CALL_NO_WAIT},
                             Kind{"With the totals, without waiting", QDR_CALL_NO_WAIT, true},
                             Kind{"With new charges and dE/dq too", QDR_CALL_NO_WAIT, true, true}}) {
        const auto callAll = [&] {
            for (const auto& [positions, box] : frames)
                check(qdr_evaluate(calculator, QDR_CALL_CUDA | kind.flags, input.topology.atomCount(),
                                   nullptr, positions.handle(), kind.hasCharges ? charges.handle() : nullptr,
                                   std::bit_cast<std::array<double, 9>>(box).data(), output.handle(),
                                   kind.hasCharges ? potentials.handle() : nullptr,
                                   kind.hasTotals ? totals.handle() : nullptr, stream));
            check(qdr_calculator_check(calculator));
        };
        callAll(); // which compiles the kernels
        std::int64_t before = 0, after = 0;
        check(qdr_calculator_get_int(calculator, QDR_CALCULATOR_SEARCH_COUNT, &before));
        const double call = secondsOf(callAll) / steps;
        check(qdr_calculator_get_int(calculator, QDR_CALCULATOR_SEARCH_COUNT, &after));
        fmt::print("{}: {:.1f} us, or {:.2f} times that, with {} searches in {} calls\n", kind.name,
                   1e6 * call, call / forces, after - before, steps);
    }
    qdr_calculator_destroy(calculator);
    qdr_options_destroy(options);
    qdr_system_destroy(system);
}

} // namespace

int main(int argc, char** argv)
try {
    if (argc < 2) throw InputError("Usage: call_cost TPR [STEPS]");
    measure(argv[1], argc > 2 ? std::max(std::atoi(argv[2]), 1) : 1000);
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return EXIT_FAILURE;
}
