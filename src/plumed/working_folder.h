#pragma once

#include <filesystem>
#include <functional>
#include <shared_mutex>

namespace quadrille {

/// PLUMED opens its files by relative names, at any step, while the simulations of a set are threads of one
/// process. Linux can give a thread a working folder of its own. Where a container forbids that, the threads
/// take turns with the process's.
class WorkingFolder {
public:
    /// For the calling thread. If `folder` is empty, that stays where it is. All threads must have the same
    /// `turns`.
    WorkingFolder(std::filesystem::path folder, std::shared_mutex& turns);
    ~WorkingFolder();
    WorkingFolder(const WorkingFolder&) = delete;
    WorkingFolder& operator=(const WorkingFolder&) = delete;

    /// Does the work in the folder. If it `isAlone`, no other thread is within this function meanwhile.
    void run(const std::function<void()>& work, bool isAlone = false) const;

private:
    std::filesystem::path folder_, previous_;
    std::shared_mutex& turns_;
    bool takesTurns_ = false;
};

} // namespace quadrille
