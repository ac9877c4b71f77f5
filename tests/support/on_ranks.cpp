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
    // A filter that matches nothing must not pass.
    return testing::UnitTest::GetInstance()->test_to_run_count() > 0 ? status : EXIT_FAILURE;
}
