#include "hardware/card_memory.h"

#include <gtest/gtest.h>

#include <atomic>
#include <future>

namespace quadrille {
namespace {

TEST(CardMemory, MakesWhatDoesNotFitWaitItsTurn)
{
    CardMemory card(/*share=*/0.5);
    const auto mustNotWait = [] { ADD_FAILURE() << "it had to wait"; };
    std::shared_ptr<void> first = card.claim(60, 200, mustNotWait);
    const std::shared_ptr<void> second = card.claim(40, 0, mustNotWait);

    std::promise<void> waits;
    std::atomic<bool> isFreed = false;
    std::future<bool> third = std::async(std::launch::async, [&] {
        const std::shared_ptr<void> claim = card.claim(1, 1000, [&] { waits.set_value(); });
        return isFreed.load();
    });
    waits.get_future().wait();
    isFreed = true;
    first.reset();
    EXPECT_TRUE(third.get());
}

TEST(CardMemory, LetsOneTryAloneHoweverLarge)
{
    CardMemory card;
    EXPECT_NE(card.claim(1000, 10, [] { ADD_FAILURE() << "it had to wait"; }), nullptr);
}

} // namespace
} // namespace quadrille
