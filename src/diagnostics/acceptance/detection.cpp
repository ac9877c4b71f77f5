#include "diagnostics/acceptance/detection.h"

#include "diagnostics/acceptance/checks.h"
#include "hardware/candidates.h"
#include "hardware/probe.h"

#include <fstream>
#include <set>

namespace quadrille::acceptance {
namespace {

using enum Outcome;
namespace fs = std::filesystem;

/// When a kernel module fails to load, its library finds no card, just as on a node that has none.
void addCardsWithoutDriver(const DetectionRequest& request, std::vector<Finding>& findings)
{
    constexpr unsigned nvidia = 0x10de, amd = 0x1002, display = 0x03, headless = 0x0380, accelerator = 0x1200;
    std::error_code absent;
    for (const fs::directory_entry& entry : fs::directory_iterator(request.pciDevices, absent)) {
        unsigned vendor = 0, kind = 0;
        std::ifstream(entry.path() / "vendor") >> std::hex >> vendor;
        std::ifstream(entry.path() / "class") >> std::hex >> kind;
        // AMD also makes the plain video chips of servers, which need no driver.
        const bool isCard = request.backend == Backend::Cuda
                                ? vendor == nvidia && kind >> 16 == display
                                : vendor == amd && (kind >> 8 == headless || kind >> 8 == accelerator);
        if (isCard && !fs::is_symlink(entry.path() / "driver", absent))
            findings.push_back(Finding::of(Fail,
                                           "The card at PCI address {} has no kernel driver. See dmesg.",
                                           entry.path().filename().string()));
    }
}

/// The device that mdrun would deal this rank, and a share of those that it would deal to none.
std::vector<int> shareOf(const std::vector<int>& ids, const Inventory& inventory, NodePlace place)
{
    if (ids.empty()) return {};
    const auto dealtTo = [&](int rank) { return dealCandidates(ids, inventory, rank, place.count).front(); };
    std::vector<int> own{dealtTo(place.rank)}, spare = ids;
    for (int rank = 0; rank < place.count; ++rank)
        std::erase(spare, dealtTo(rank));
    for (size_t n = place.rank; n < spare.size(); n += place.count)
        own.push_back(spare[n]);
    return own;
}

Finding about(const ListedGpu& gpu, Outcome outcome, const std::string& words)
{
    return {.outcome = outcome,
            .reason = fmt::format("{}, {}, driver {}{}", gpu.description.name, gpu.description.version,
                                  gpu.description.driverVersion, words),
            .device = gpu.description.name,
            .gpuId = gpu.id};
}

void addNotes(const Inventory& inventory, std::optional<Backend> backend, std::vector<Finding>& findings)
{
    Finding all;
    for (const Note& note : inventory.notes) {
        if (note.backend != backend) continue;
        all.reason += (all.reason.empty() ? "" : " ") + note.text;
        if (note.isFault) all.outcome = Fail;
    }
    if (!all.reason.empty()) findings.push_back(all);
}

Finding refusalOf(const ListedGpu& gpu, bool isAskedFor = false)
{
    const GpuStatus status = gpu.verdict.status;
    const bool byPolicy = status == GpuStatus::Incompatible || status == GpuStatus::IncompatibleNvidiaVolta;
    return about(gpu, byPolicy && !isAskedFor ? Skip : Fail,
                 fmt::format(", is {}. {} {}", nameOf(status), gpu.verdict.reason, gpu.verdict.remedy));
}

} // namespace

Detection detect(const Inventory& inventory, const DetectionRequest& request)
{
    Detection found;
    std::vector<Finding>& findings = found.findings;
    const auto isUnwanted = [&](int id) {
        return !request.wantedIds.empty() && std::ranges::count(request.wantedIds, id) == 0;
    };
    const bool hasMps = std::ranges::any_of(
        inventory.gpus, [](const ListedGpu& gpu) { return gpu.description.isUnderMps == true; });

    std::vector<int> usable = rankCandidates(inventory, request.backend, {});
    std::erase_if(usable, isUnwanted);
    for (const int id : shareOf(usable, inventory, request.place)) {
        ListedGpu gpu = inventory.gpus[id];
        // The first does without the cache, so that the compiler is really put to work.
        const GpuOptions options{.cacheFolder = found.subjects.empty() ? "" : request.cacheFolder};
        if (std::unique_ptr<Device> device = openAndProbe(gpu.description, options, gpu.verdict)) {
            findings.push_back(
                about(gpu, Pass, gpu.verdict.reason.empty() ? "." : ", with its veto lifted."));
            found.subjects.push_back({std::move(device), gpu.description.name, gpu});
        } else if (hasMps && request.backend == Backend::OpenCL && gpu.description.vendor == Vendor::Nvidia) {
            findings.push_back(about(gpu, Skip, ": NVIDIA's OpenCL does not open under MPS."));
        } else {
            findings.push_back(refusalOf(gpu));
        }
    }
    for (const ListedGpu& gpu : inventory.gpus)
        if (gpu.description.backend == request.backend && !gpu.verdict.usable() && !isUnwanted(gpu.id))
            findings.push_back(refusalOf(gpu, /*isAskedFor=*/!request.wantedIds.empty()));
    for (const int id : request.wantedIds)
        if (id >= std::ssize(inventory.gpus))
            findings.push_back(
                Finding::of(Fail, "GPU #{} was asked for, but there is none with that id.", id));
    if (request.wantedIds.empty()) addCardsWithoutDriver(request, findings);

    addNotes(inventory, request.backend, findings);
    if (findings.empty() && inventory.gpus.empty())
        addNotes(inventory, std::nullopt, findings); // none was sought
    if (findings.empty())
        findings.push_back(Finding::of(Skip, "None of its devices is among the ids asked for."));
    if (request.isRequired && found.subjects.empty())
        for (Finding& finding : findings)
            finding.outcome = Fail;
    return found;
}

void requireDevicesOnAllRanks(Item& detection)
{
    std::set<int> served;
    for (const Finding& finding : detection.findings)
        if (finding.outcome == Pass) served.insert(finding.rank);
    for (Finding& finding : detection.findings)
        if (finding.outcome == Skip && !served.empty() && !served.contains(finding.rank)) {
            finding.outcome = Fail;
            finding.reason += fmt::format(" Yet rank {} has such a device.", *served.begin());
        }
}

Finding checkMps(std::optional<bool> isOn, std::optional<bool> isWanted)
{
    if (!isOn) return Finding::of(isWanted ? Fail : Skip, "The driver is too old to say whether MPS is on.");
    Finding finding;
    if (!*isOn && isWanted != false)
        finding = Finding::of(
            isWanted ? Fail : Skip, "MPS is off, so ranks that share a card take turns. {}",
            isWanted ? "Start nvidia-cuda-mps-control -d, with the ranks' CUDA_MPS_PIPE_DIRECTORY."
                     : "-mps makes that a failure.");
    else if (*isOn && isWanted == false)
        finding = Finding::of(Fail, "MPS is on, and -nomps says that it should not be.");
    else
        finding = Finding::of(Pass, "MPS is {}.", *isOn ? "on" : "off");
    finding.measured = {{"on", *isOn ? 1 : 0}};
    return finding;
}

} // namespace quadrille::acceptance
