#pragma once

#include <vector>

namespace quadrille {

/// The simulations that share AWH's biases. A group is those that have a bias with the same share-group.
class Walkers {
public:
    virtual ~Walkers() = default;

    /// With this one.
    [[nodiscard]] virtual int countIn(int group) const = 0;
    /// The numbers of each walker of the group, in the same order for all. All their ranks call it together.
    [[nodiscard]] virtual std::vector<std::vector<double>> gather(int group,
                                                                  std::vector<double> own) const = 0;
};

namespace awh {

/// The walkers of one bias. There may be just one.
class Sharing {
public:
    /// `walkers` may be null.
    Sharing(const Walkers* walkers, int group)
        : walkers_(walkers), group_(group),
          count_(walkers != nullptr && group > 0 ? walkers->countIn(group) : 1)
    {
    }

    [[nodiscard]] int count() const { return count_; }

    [[nodiscard]] std::vector<std::vector<double>> gather(std::vector<double> own) const
    {
        if (count_ > 1) return walkers_->gather(group_, std::move(own));
        std::vector<std::vector<double>> all;
        all.push_back(std::move(own));
        return all;
    }

    /// Each walker adds in the same order, and so gets the same bits.
    [[nodiscard]] std::vector<double> sum(std::vector<double> own) const
    {
        std::vector<double> sums(own.size());
        for (const std::vector<double>& terms : gather(std::move(own)))
            for (size_t n = 0; n < sums.size(); ++n)
                sums[n] += terms[n];
        return sums;
    }

private:
    const Walkers* walkers_;
    int group_, count_;
};

} // namespace awh
} // namespace quadrille
