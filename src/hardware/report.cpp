#include "hardware/report.h"

#include <nlohmann/json.hpp>

namespace quadrille {
namespace {

std::string describe(const CpuDescription& cpu)
{
    std::string line = fmt::format("CPU: model: {}, SIMD: {}, cores: {}, hardware threads: {}", cpu.model,
                                   cpu.simdLevel, cpu.coreCount, cpu.threadCount);
    if (cpu.allowedThreadCount() < cpu.threadCount)
        line += fmt::format(" ({} allowed)", cpu.allowedThreadCount());
    if (cpu.quota > 0) line += fmt::format(" (a quota of {})", cpu.quota);
    return line + fmt::format(", NUMA nodes: {}\n", cpu.numaNodeCount);
}

/// Nothing if the text is empty. It may hold a compiler's log, whose lines are indented too.
std::string detail(std::string_view label, std::string_view text)
{
    if (text.empty()) return "";
    std::string lines = fmt::format("      {}: ", label);
    for (const char letter : text)
        lines += letter == '\n' ? "\n        " : std::string(1, letter);
    return lines + '\n';
}

} // namespace

std::string_view nameOf(Backend backend)
{
    return backend == Backend::Host ? "CPU" : backend == Backend::Cuda ? "CUDA" : "OpenCL";
}

std::string asText(const Inventory& inventory)
{
    std::string text = describe(inventory.cpu);
    Backend heading = Backend::Host;
    for (const auto& [id, gpu, verdict] : inventory.gpus) {
        if (gpu.backend != heading) text += fmt::format("{} devices:\n", nameOf(gpu.backend));
        heading = gpu.backend;
        text += fmt::format("  #{}: name: {}, vendor: {}, device version: {}, status: {}\n", id, gpu.name,
                            gpu.vendorName, gpu.version, nameOf(verdict.status));
        text += detail("reason", verdict.reason) + detail("remedy", verdict.remedy) +
                detail("bits", verdict.inexactness);
    }
    for (const Note& note : inventory.notes)
        text += fmt::format("{}: {}\n", note.isWarning ? "Warning" : "Note", note.text);
    return text;
}

std::string asJson(const Inventory& inventory)
{
    using Json = nlohmann::ordered_json;
    const CpuDescription& cpu = inventory.cpu;
    Json report = {{"format_version", 1},
                   {"cpu",
                    {{"model", cpu.model},
                     {"simd", cpu.simdLevel},
                     {"cores", cpu.coreCount},
                     {"hardware_threads", cpu.threadCount},
                     {"allowed_hardware_threads", cpu.allowedThreadCount()},
                     {"numa_nodes", cpu.numaNodeCount}}},
                   {"devices", Json::array()},
                   {"notes", Json::array()}};
    for (const auto& [id, gpu, verdict] : inventory.gpus)
        report["devices"].push_back({{"id", id},
                                     {"backend", gpu.backend == Backend::Cuda ? "cuda" : "opencl"},
                                     {"name", gpu.name},
                                     {"vendor", gpu.vendorName},
                                     {"version", gpu.version},
                                     {"driver_version", gpu.driverVersion},
                                     {"memory_bytes", gpu.memoryBytes},
                                     {"status", nameOf(verdict.status)},
                                     {"reason", verdict.reason},
                                     {"remedy", verdict.remedy},
                                     {"other_bits", verdict.inexactness}});
    for (const Note& note : inventory.notes)
        report["notes"].push_back(note.text);
    // Drivers and variables may hold bytes that are not UTF-8.
    return report.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

} // namespace quadrille
