#include "cli/flags/device_flags.h"

#include "cli/flags/rank_agreement.h"
#include "cli/terminal.h"
#include "core/errors.h"
#include "hardware/report.h"

namespace quadrille::cli {

constexpr int mostThreads = 4096;

void DeviceFlags::addTo(Options& options)
{
    options.choice("nb", processor_, {"auto", "cpu", "gpu"}, "Where the whole step runs");
    options.choice("backend", backend_, {"auto", "cuda", "opencl"}, "How a GPU is driven");
    options.list("gpu_id", gpuIds_, "IDS", "GPUs to choose from, as `quadrille devices` numbers them");
    options.list("gputasks", gpuTasks_, "IDS", "The GPU of each rank of a node");
    options.choice("cluster-size", clusterSize_, {"auto", "4", "8"}, "Atoms in a cluster of the pair list");
    options.integer("nt", threadCount_, "CPU threads of all ranks together; 0 chooses (0)", 0, mostThreads);
    options.integer("ntomp", openMpThreadCount_, "CPU threads of each rank; 0 chooses (0)", 0, mostThreads);
    options.choice("pin", pinning_, {"auto", "on", "inherit", "off"}, "Pin threads to cores");
    options.flag("reprod", reproducible_,
                 "The same bits on any device, threads and ranks, and across restarts");
}

void DeviceFlags::addThreadLayoutTo(Options& options)
{
    options.integer("pinoffset", pinOffset_, "The first hardware thread to pin to (0)", 0, mostThreads);
    options.integer("pinstride", pinStride_, "Hardware threads from one pinned to the next; 0 chooses (0)", 0,
                    mostThreads);
    options.integer("ntmpi", threadRankCount_, "Multiplies -ntomp, unless a launcher has started ranks (1)",
                    0, mostThreads);
}

DeviceRequest DeviceFlags::request() const
{
    DeviceRequest request{.gpuIds = gpuIds_, .gpuTasks = gpuTasks_, .reproducible = reproducible_};
    if (processor_ != "auto") request.processor = processor_ == "cpu" ? Processor::Cpu : Processor::Gpu;
    if (backend_ != "auto") request.backend = backend_ == "cuda" ? Backend::Cuda : Backend::OpenCL;
    if (clusterSize_ != "auto") request.clusterSize = std::stoi(clusterSize_);
    return request;
}

DeviceRequest DeviceFlags::requestOf(const Communicator& ranks) const
{
    const std::int64_t total = threadCount_.value_or(0),
                       each = openMpThreadCount_.value_or(total / ranks.size());
    if (!ranks.isAlone() && total > 0 && total != each * ranks.size())
        throw InputError("-nt {} is not {} ranks times the threads of each. Give -ntomp alone.", total,
                         ranks.size());
    DeviceRequest request = this->request();
    request.threadCount = static_cast<int>(total / ranks.size());
    request.openMpThreadCount = static_cast<int>(openMpThreadCount_.value_or(0));
    if (ranks.isAlone()) request.openMpThreadCount *= threadRankCount();
    request.pinOffset = static_cast<int>(pinOffset_.value_or(0));
    request.pinStride = static_cast<int>(pinStride_.value_or(0));
    if (pinning_ != "auto") request.pinning = pinning_ == "off" ? Pinning::Off : Pinning::On;
    return request;
}

Selection DeviceFlags::open(const Environment& environment, const Communicator& ranks,
                            const Communicator& node) const
{
    Selection selection = selectDevice(requestOf(ranks), environment, node);
    announceDevice(selection, ranks, Terminal::plainConsole());
    return selection;
}

void announceDevice(const Selection& selection, const Communicator& ranks, const Console& console)
{
    // Equal flags may lead to different devices, and different flags to equal ones.
    const DeviceTraits& traits = selection.device->traits();
    requireAgreement(ranks, {{"The back end (-nb, -backend)", std::string(nameOf(traits.backend))},
                             {"-cluster-size", fmt::format("{}", traits.clusterSize)}});
    const std::string inexact = selection.inexactness.empty() ? "" : selection.summary;
    const ByRank<char> inexactRanks = ranks.gather(std::vector(inexact.begin(), inexact.end()));
    if (!ranks.isFirst()) return;
    for (const std::string& warning : selection.warnings)
        console.tell(warning);
    console.tell(selection.summary);
    if (const auto other = inexactRanks.upper_bound(0); other != inexactRanks.end() && inexact.empty())
        console.tell(fmt::format("Rank {}: {}", other->first,
                                 std::string_view(other->second.data(), other->second.size())));
}

} // namespace quadrille::cli
