#include "api/exports/handles.h"
#include "hardware/inventory.h"

#include <fmt/ranges.h>

using namespace quadrille;
using namespace quadrille::api;

struct qdr_devices {
    struct Entry {
        int id;
        Backend backend;
        bool isUsable;
        std::string name, status, reason;
    };

    [[nodiscard]] const Entry& at(int index) const
    {
        if (index < 0 || index >= std::ssize(entries))
            throw InputError("index is {}, but there are {} devices.", index, entries.size());
        return entries[index];
    }

    std::vector<Entry> entries;
};

int qdr_devices_create(qdr_devices** devices, int* count)
{
    return guardedOnDevice(/*mayUseCuda=*/true, [&] {
        qdr_devices*& made = emptied("devices", devices);
        required("count", count) = 0;
        const Inventory inventory = takeInventory(callersEnvironment());
        qdr_devices list{
            {{-1, Backend::Host, true, inventory.cpu.model, std::string(nameOf(GpuStatus::Compatible))}}};
        for (const auto& [id, gpu, verdict] : inventory.gpus) {
            std::vector sentences{verdict.reason, verdict.remedy, verdict.inexactness};
            std::erase(sentences, "");
            list.entries.push_back({id, gpu.backend, verdict.usable(), gpu.name,
                                    std::string(nameOf(verdict.status)),
                                    fmt::to_string(fmt::join(sentences, " "))});
        }
        made = new qdr_devices(std::move(list));
        *count = static_cast<int>(made->entries.size());
    });
}

int qdr_devices_get_int(const qdr_devices* devices, int index, int fact, int64_t* value)
{
    return guarded([&] {
        const qdr_devices::Entry& device = required("devices", devices).at(index);
        int64_t& answer = required("value", value);
        switch (fact) {
        case QDR_DEVICE_ID: answer = device.id; break;
        case QDR_DEVICE_BACKEND: answer = publicBackend(device.backend); break;
        case QDR_DEVICE_USABLE: answer = device.isUsable ? 1 : 0; break;
        default: throw InputError("fact is {}, which is no qdr_device_fact that is a number.", fact);
        }
    });
}

int qdr_devices_get_text(const qdr_devices* devices, int index, int fact, const char** text)
{
    return guarded([&] {
        const qdr_devices::Entry& device = required("devices", devices).at(index);
        const char*& answer = required("text", text);
        switch (fact) {
        case QDR_DEVICE_NAME: answer = device.name.c_str(); break;
        case QDR_DEVICE_STATUS: answer = device.status.c_str(); break;
        case QDR_DEVICE_REASON: answer = device.reason.c_str(); break;
        default: throw InputError("fact is {}, which is no qdr_device_fact that is a text.", fact);
        }
    });
}

void qdr_devices_destroy(qdr_devices* devices)
{
    delete devices;
}
