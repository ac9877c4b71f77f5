// Quadrille's C++20 interface, a thin layer over quadrille.h. docs/library.md is its manual.
//
// Units are nm, ps, e and kJ/mol, and atoms count from 0. An array of vectors is x, y, z of one atom after
// another. An object may be used by one thread at a time, any thread. Later releases may add members at the
// end of each struct, so initialise them by name.
#pragma once

#include <quadrille/parts/batch.hpp>
#include <quadrille/parts/calculator.hpp>
#include <quadrille/parts/simulation_set.hpp>

#include <string>
#include <vector>

namespace quadrille {
inline namespace v1 {

struct DeviceInfo {
    int id = -1; ///< for Execution::device; -1 for the CPU
    Backend backend = Backend::Cpu;
    bool usable = false;
    std::string name{};
    std::string status{}; ///< as `quadrille devices` spells it, such as "compatible"
    std::string reason{}; ///< why it has that status, and what to do; may be empty
};

/// The CPU, and then every GPU. Each GPU that may be usable is tried.
inline std::vector<DeviceInfo> listDevices()
{
    qdr_devices* handle = nullptr;
    const int count = detail::get<int>(qdr_devices_create, &handle);
    const detail::Handle<qdr_devices> owner(handle, qdr_devices_destroy);
    std::vector<DeviceInfo> devices;
    for (int index = 0; index < count; ++index) {
        const auto number = [&](int fact) {
            return static_cast<int>(detail::get<std::int64_t>(qdr_devices_get_int, handle, index, fact));
        };
        const auto text = [&](int fact) {
            return detail::get<const char*>(qdr_devices_get_text, handle, index, fact);
        };
        devices.push_back({number(QDR_DEVICE_ID), static_cast<Backend>(number(QDR_DEVICE_BACKEND)),
                           number(QDR_DEVICE_USABLE) != 0, text(QDR_DEVICE_NAME), text(QDR_DEVICE_STATUS),
                           text(QDR_DEVICE_REASON)});
    }
    return devices;
}

/// Of the library that is loaded, such as "1.0.0".
inline std::string version()
{
    return qdr_version();
}

} // namespace v1
} // namespace quadrille
