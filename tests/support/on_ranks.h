// For test programs that every rank of a job runs. They get their main() from here.
#pragma once

#include "comm/device_path.h"
#include "support/on_every_backend.h"

namespace quadrille {

/// All the ranks. A test must make the same collective calls on each, and so should use EXPECT, not ASSERT.
const Communicator& testRanks();

/// The path that `mdrun` would give a device of the tests. If QUADRILLE_RANKS_PER_NODE is set, ranks on the
/// CPU are peers too, and a test fails unless the ranks are.
class TestPath {
public:
    explicit TestPath(Device& device, double patience = 120);
    ~TestPath();
    TestPath(const TestPath&) = delete;
    TestPath& operator=(const TestPath&) = delete;

    DevicePath path;
};

/// Its device has that path.
class OnRanks : public OnEveryBackend {
protected:
    void SetUp() override;
    void TearDown() override { path_.reset(); }
    [[nodiscard]] const DevicePath& path() const { return path_.value().path; }

private:
    std::optional<TestPath> path_;
};

} // namespace quadrille
