#include "support/on_ranks.h"

#include "comm/job.h"
#include "hardware/launcher.h"

#include <gtest/gtest.h>

const quadrille::Communicator& quadrille::testRanks()
{
    static const Job job(readLaunch().count);
    return job.ranks();
}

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
