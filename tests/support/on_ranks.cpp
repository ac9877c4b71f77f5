#include "support/on_ranks.h"

#include "comm/job.h"
#include "hardware/environment.h"

#include <gtest/gtest.h>

const quadrille::Communicator& quadrille::testRanks()
{
    static const Job job(launchedProcessCount());
    return job.ranks();
}

int main(int argc, char** argv)
{
    GTEST_FLAG_SET(brief, !quadrille::testRanks().isFirst());
    testing::InitGoogleTest(&argc, argv);
    return RUN_ALL_TESTS();
}
