#include "support/on_ranks.h"

#include "comm/job.h"
#include "hardware/launcher.h"
#include "hardware/selection.h"
#include "support/host_sharing.h"

#include <gtest/gtest.h>

namespace quadrille {
namespace {

const Job& testJob()
{
    // As in mdrun, MPI starts with a CUDA context, which outlasts it.
    const LaunchedCount launched = readLaunch().count;
    static const Job job(launched, launched.isOne() ? nullptr : openTestDevice(Backend::Cuda));
    return job;
}

} // namespace

const Communicator& testRanks()
{
    return testJob().ranks();
}

TestPath::TestPath(Device& device, double patience)
{
    const Backend backend = device.traits().backend;
    const GpuSearch search = backend == Backend::Cuda ? findCudaGpus() : GpuSearch();
    PathFacts facts = pathFactsOf(testJob().isCudaAware(), readEnvironment(),
                                  search.gpus.empty() ? nullptr : &search.gpus.front());
    if (backend == Backend::Host && facts.ranksPerNode > 0) facts.makeSharing = HostSharing::make;
    facts.patience = patience;
    path = settleDevicePath(device, testRanks(), facts);
    if (facts.makeSharing != nullptr && facts.ranksPerNode > 1) {
        EXPECT_NE(path.peers, nullptr) << path.whyNoPeers;
    }
}

/// No rank frees its memory while another has it open.
TestPath::~TestPath()
{
    testRanks().barrier();
    path = {};
    testRanks().barrier();
}

void OnRanks::SetUp()
{
    OnEveryBackend::SetUp();
    if (!IsSkipped()) path_.emplace(device());
}

} // namespace quadrille

int main(int argc, char** argv)
{
    GTEST_FLAG_SET(brief, !quadrille::testRanks().isFirst());
    testing::InitGoogleTest(&argc, argv);
    const int status = RUN_ALL_TESTS();
    const testing::UnitTest& tests = *testing::UnitTest::GetInstance();
    // A filter that matches nothing must not pass, nor one whose tests all lack their back end.
    if (status != EXIT_SUCCESS || tests.test_to_run_count() == 0) return EXIT_FAILURE;
    constexpr int skipped = 77; // the SKIP_RETURN_CODE of quadrille_rank_test
    return tests.successful_test_count() > 0 ? EXIT_SUCCESS : skipped;
}
