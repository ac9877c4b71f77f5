// A stand-in for libcuda.so.1. It runs the probe kernel on the host, and no other. Like the real driver it
// puts work off until the stream is waited for, refuses calls that are out of turn, and gives out addresses
// that the host can't touch. With FAKE_CUDA_HIDES_OTHERS set, it can't open the memory of other processes.
#pragma once

#include <string>
#include <vector>

namespace quadrille {

enum class CardFault { None, Prohibited, HeldByAnother, NoAnswer, RejectsModules, SkipsKernels };

struct FakeCard {
    std::string name = "Fake H100";
    int capability = 90;
    int multiprocessors = 132;
    CardFault fault = CardFault::None;
    bool isUnderMps = false;
};

struct FakeCuda {
    int initResult = 0;
    int driverVersion = 99'000;
    std::vector<FakeCard> cards{FakeCard{}}; ///< before CUDA_VISIBLE_DEVICES is applied

    // What it has seen
    int initCalls = 0, waits = 0, graphsMade = 0, graphLaunches = 0;
    int liveHandles = 0;
    std::vector<std::string> openedCards;
    std::string lastModuleKind; ///< "cubin" or "PTX"
};

FakeCuda& fakeCuda();

} // namespace quadrille
