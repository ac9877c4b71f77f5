// Which ranks use the same GPU. Internal to comm.
#pragma once

#include "comm/communicator.h"
#include "gpu_utils/gpus.h"

#include <array>

namespace quadrille {

struct Card {
    std::array<char, 16> uuid{};
    int rankInJob = 0;

    [[nodiscard]] std::string_view name() const { return {uuid.data(), uuid.size()}; }
};

/// By rank. The ranks call it together.
std::vector<Card> cardsOf(const Communicator& ranks, const GpuDescription& gpu);

/// Notes how many ranks share a card, and under MPS gives each as many of its cores as its atoms can fill.
/// Returns this rank's number of those, or zero if it has all. `gpu` is null for a device without peer
/// memory. The ranks call it together.
int shareCards(Device& device, const Communicator& ranks, const GpuDescription* gpu, int atomCount);

} // namespace quadrille
