#include "diagnostics/acceptance/checklist.h"

#include "gpu_utils/host_device.h"
#include "hardware/arithmetic.h"
#include "hardware/candidates.h"
#include "hardware/report.h"

namespace quadrille::acceptance {
namespace {

using enum Outcome;

Finding about(const Subject& subject, Finding finding)
{
    finding.device = subject.name;
    if (subject.gpu) finding.gpuId = subject.gpu->id;
    return finding;
}

bool applies(std::string_view item, Backend backend)
{
    if (item == "mps" || item == "peers") return backend == Backend::Cuda;
    return backend != Backend::Host || (item != "detection" && item != "compilation" && item != "sharing");
}

} // namespace

bool Wishes::include(Backend backend) const
{
    return backends.empty() || std::ranges::count(backends, backend) > 0;
}

bool Wishes::include(std::string_view item) const
{
    return items.empty() || item == "detection" || std::ranges::count(items, item) > 0;
}

Checklist::Checklist(const Job& job, Environment environment, Wishes wishes)
    : job_(job), node_(job.ranks().onThisNode()), environment_(std::move(environment)),
      wishes_(std::move(wishes))
{
    if (!environment_.skipGpuDetection) wantedIds_ = wantedGpuIds(wishes_.devices, environment_);
    DeviceRequest request = wishes_.devices;
    request.processor = Processor::Cpu;
    request.pinning = Pinning::Off; // the threads that a driver starts would inherit the place of the first
    subjects_[Backend::Host].push_back(
        {selectDevice(request, environment_, node_).device, Cpu().describe().model});
}

std::map<std::string, int> Checklist::settings() const
{
    return {{"ranks", job_.ranks().size()},
            {"threads", hostThreadCount(*subjects_.at(Backend::Host).front().device)},
            {"cpu_atoms", cpuWorkload.polymerAtoms},
            {"gpu_atoms", gpuWorkload.polymerAtoms}};
}

std::vector<Item> Checklist::items() const
{
    std::vector<Item> items;
    for (const std::string_view name : itemNames)
        for (const Backend backend : {Backend::Host, Backend::Cuda, Backend::OpenCL})
            if (wishes_.include(name) && wishes_.include(backend) && applies(name, backend))
                items.push_back({std::string(name), backend});
    return items;
}

std::vector<Finding> Checklist::check(const Item& item)
{
    if (item.name == "detection") return detectDevices(item.backend);
    std::vector<Subject>& subjects = subjects_[item.backend];
    const Subject* first = subjects.empty() ? nullptr : &subjects.front();
    const bool isDemanded = item.name == "mps" && wishes_.mps == true;
    const Finding absence =
        Finding::of(isDemanded ? Fail : Skip, "There is no working {} device.", nameOf(item.backend));

    const Communicator& ranks = job_.ranks();
    if (item.name == "exchange" || item.name == "peers" || item.name == "ranks") {
        const bool isReady = first != nullptr && !first->isBroken;
        const bool areAllReady = ranks.sumOf(isReady ? 1 : 0) == ranks.size();
        if (!isReady) return {absence};
        if (ranks.isAlone()) return {Finding::of(Skip, "It takes several ranks, as under mpirun -np 2.")};
        std::vector<Finding> findings =
            areAllReady ? checkTogether(item.name, *first) : std::vector<Finding>();
        for (Finding& finding : findings)
            finding = about(*first, std::move(finding));
        return findings;
    }

    const bool measures = item.name == "timers" || item.name == "speed";
    const Communicator card = measures || item.name == "sharing" ? ranksOnCard(first) : Communicator();
    if (first == nullptr) return {absence};
    if (item.name == "sharing")
        return {about(*first, checkSharing(*first->device, workloadOf(*first), card))};

    std::vector<Finding> findings;
    for (Subject& subject : subjects) {
        if (&subject == first && !card.isFirst())
            continue; // a card is timed by one rank, which has it to itself
        try {
            findings.push_back(about(subject, checkAlone(item.name, subject)));
        } catch (const Error& error) {
            findings.push_back(about(subject, {Fail, error.what()}));
            subject.isBroken = true;
        }
    }
    return findings;
}

void Checklist::collect(Item& item, std::vector<Finding> own) const
{
    for (Finding& finding : own) {
        finding.rank = job_.ranks().rank();
        finding.host = hostName();
    }
    const std::string text = encoded(own);
    item.findings.clear();
    for (const auto& [rank, bytes] : job_.ranks().gather(std::vector(text.begin(), text.end())))
        std::ranges::move(decoded({bytes.data(), bytes.size()}), std::back_inserter(item.findings));
    if (item.name == "detection") requireDevicesOnAllRanks(item);
}

std::vector<Finding> Checklist::detectDevices(Backend backend)
{
    if (!inventory_) {
        inventory_ = {Cpu().describe()};
        detectGpus(*inventory_, environment_,
                   wishes_.include(Backend::OpenCL) ? std::nullopt : std::optional(Backend::Cuda), 0);
    }
    Detection found =
        detect(*inventory_, {.backend = backend,
                             .isRequired = !wishes_.backends.empty(),
                             .wantedIds = wantedIds_,
                             .place = {node_.rank(), node_.size()},
                             .cacheFolder = environment_.kernelCacheFolder,
                             .pciDevices = environment_.skipGpuDetection ? "" : "/sys/bus/pci/devices"});
    subjects_[backend] = std::move(found.subjects);
    return found.findings;
}

Finding Checklist::checkAlone(std::string_view item, const Subject& subject)
{
    Device& device = *subject.device;
    const Workload workload = workloadOf(subject);
    if (item == "compilation") return checkCompilation(device, workload);
    if (item == "timers") return checkTimers(device, workload);
    if (item == "speed") return measureSpeed(device, workload);
    if (item == "mps") return checkMps(subject.gpu->description.isUnderMps, wishes_.mps);
    if (item == "accuracy") {
        if (systems_.empty())
            for (RunInput& input : verificationSystems())
                systems_.emplace_back(std::move(input));
        return checkAccuracy(device, systems_);
    }
    if (item == "digests") {
        const std::unique_ptr<Device> exact = reopen(subject, /*reproducible=*/true);
        const std::string inexactness =
            findInexactness(*exact, subject.gpu ? subject.gpu->description : GpuDescription());
        return inexactness.empty() ? checkDigests(*exact, workload, digestsFromText(knownDigests))
                                   : Finding{Skip, inexactness};
    }
    double deviceCount = 0;
    for (const auto& [backend, subjects] : subjects_)
        if (wishes_.include(backend)) deviceCount += static_cast<double>(subjects.size());
    return checkStress(device, workload, wishes_.stressSeconds / deviceCount);
}

std::vector<Finding> Checklist::checkTogether(std::string_view item, const Subject& subject) const
{
    // The path may keep a device to some of its cores, so each item opens its own.
    const std::unique_ptr<Device> device = reopen(subject, /*reproducible=*/item == "ranks");
    const Communicator& ranks = job_.ranks();
    const DevicePath path = settleDevicePath(
        *device, ranks,
        pathFactsOf(job_.isCudaAware(), environment_, subject.gpu ? &subject.gpu->description : nullptr));
    if (item == "exchange") return {checkExchange(*device, ranks, path)};
    if (item == "peers") return checkPeers(*device, ranks, path);
    const std::optional<Finding> finding = checkRanks(*device, workloadOf(subject), ranks);
    return finding ? std::vector{*finding} : std::vector<Finding>();
}

std::unique_ptr<Device> Checklist::reopen(const Subject& subject, bool reproducible) const
{
    if (!subject.gpu) return makeHostDevice(hostThreadCount(*subject.device), reproducible);
    return openGpu(subject.gpu->description,
                   {.cacheFolder = environment_.kernelCacheFolder, .reproducible = reproducible});
}

Communicator Checklist::ranksOnCard(const Subject* first) const
{
    // A scheduler may show each rank its own card under the same id.
    std::array<char, 16> card{};
    if (first != nullptr && first->gpu) {
        const std::string& uuid = first->gpu->description.uuid;
        (uuid.empty() ? fmt::format("GPU {}", first->gpu->id) : uuid).copy(card.data(), card.size());
    } else {
        fmt::format("rank {}", node_.rank()).copy(card.data(), card.size());
    }
    const auto cards = node_.allGather(std::span<const decltype(card)>(&card, 1));
    return node_.split(static_cast<int>(std::ranges::find(cards, card) - cards.begin()));
}

Workload Checklist::workloadOf(const Subject& subject) const
{
    const Backend backend = subject.device->traits().backend;
    const bool isCpu = backend == Backend::Host || (backend == Backend::OpenCL && environment_.openclOnCpus);
    return isCpu ? cpuWorkload : gpuWorkload;
}

} // namespace quadrille::acceptance
