// From what the user asked for to a device that is ready to run.
#pragma once

#include "comm/device_path.h"
#include "hardware/card_memory.h"
#include "hardware/environment.h"
#include "hardware/inventory.h"
#include "hardware/launcher.h"

#include <vector>

namespace quadrille {

enum class Processor { Auto, Cpu, Gpu };
enum class Pinning { Auto, On, Off };

/// Zero and empty mean "not given".
struct DeviceRequest {
    Processor processor = Processor::Auto; ///< -nb
    std::optional<Backend> backend;        ///< -backend: Cuda or OpenCL
    std::string gpuIds;                    ///< -gpu_id: "1", "01" or "0,1"
    std::string gpuTasks;                  ///< -gputasks: an id for each rank of the node
    int clusterSize = 0;                   ///< -cluster-size
    int threadCount = 0;                   ///< -nt, divided by the ranks
    int openMpThreadCount = 0;             ///< -ntomp
    Pinning pinning = Pinning::Auto;       ///< -pin
    int pinOffset = 0, pinStride = 0;      ///< -pinoffset, -pinstride
    bool reproducible = false;             ///< -reprod
};

struct Selection {
    std::unique_ptr<Device> device;
    std::string report;  ///< for the head of the log: the hardware, the notes, then `summary`; whole lines
    std::string summary; ///< one line: what runs the simulation, why if not a GPU, and any `inexactness`
    std::vector<std::string> warnings; ///< those of the report's notes that the terminal should show too
    std::string inexactness;           ///< see arithmetic.h; empty unless the request is reproducible
    std::vector<int> offeredGpuIds; ///< the GPU in use, and others of its kind that the request would allow
    int gpuId = -1;                 ///< of that in use
    std::optional<GpuDescription> gpu;
    CpuDescription processors;    ///< of the whole machine
    CardMemory* memory = nullptr; ///< if simulations take turns on the GPU; the Seats own it
};

/// The GPU that `selectDevice` will choose, for a Job to hold. Null if no MPI will be given its memory.
std::unique_ptr<Device> openCudaAheadOfMpi(const DeviceRequest& request, const Environment& environment,
                                           NodePlace place);

/// Opens the best device that the request allows, and pins the threads if that is the CPU. Throws InputError
/// if the request contradicts itself, and DeviceError, with the report, if it can't be met. The ranks of
/// `node` call it together, and share out its cores and GPUs.
Selection selectDevice(DeviceRequest request, const Environment& environment, const Communicator& node = {});

/// A rank's hardware, shared out among the simulations that it runs at once. A seat has some of the cores, or
/// a place on one of the GPUs, which are dealt to the seats of a node as they would be to as many ranks.
class Seats {
public:
    /// The ranks of `node` make it together. Unless the simulations must all run `atOnce`, there may be fewer
    /// seats. The total of threads that was asked for is shared out, too.
    Seats(DeviceRequest request, Environment environment, const Communicator& node, int simulationCount = 1,
          bool atOnce = false);

    [[nodiscard]] int count() const { return count_; }

    /// As `selectDevice`, on the thread that is to use the device. Several threads may call it at once.
    [[nodiscard]] Selection open(int seat);

private:
    void shareThreads(const Communicator& node);
    void shareGpus();
    [[nodiscard]] NodePlace placeOf(int seat) const { return {first_.rank + seat, first_.count}; }

    DeviceRequest request_;
    Environment environment_;
    bool atOnce_;
    Cpu cpu_;
    CpuDescription whole_ = cpu_.describe();
    Inventory inventory_; ///< with the rank's share of the CPU
    int count_ = 1;
    NodePlace first_; ///< among the seats of the node
    GpuOptions gpuOptions_;
    std::vector<int> gpuOfSeat_;         ///< if there are several seats, and GPUs
    std::map<int, CardMemory> memories_; ///< by those ids
};

/// For `settleDevicePath`. `gpu` is that of the device, if it has one, and must outlive the result.
PathFacts pathFactsOf(std::optional<bool> libraryIsCudaAware, const Environment& environment,
                      const GpuDescription* gpu);

} // namespace quadrille
