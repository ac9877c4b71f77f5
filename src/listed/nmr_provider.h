#pragma once

#include "comm/pooled_sums.h"
#include "forces/provider.h"
#include "listed/force_slots.h"
#include "listed/kernels/nmr_links.h"

namespace quadrille {

/// What the NMR restraints share: see kernels/nmr_links.h. All but the last kernel run beside the pair
/// forces.
class NmrProvider : public ForceProvider {
public:
    /// `ends` has the two atoms of each link. The options' pairs come first, and only they get forces.
    NmrProvider(const ForceSetup& setup, const auto& options, const char* name, std::vector<int> ends)
        : ForceProvider(setup), task_{options.pairs.size(), options.averageCount(),
                                      float(options.forceConstant)},
          interval_(input_.settings.minimises() ? 0 : options.outputInterval), name_(name),
          ends_(std::move(ends))
    {
        if (options.memory > 0) // However long it is, the present keeps some weight.
            task_.decay = std::min(float(std::exp(-input_.settings.timeStep / options.memory)), 1 - 0x1p-24F);
    }

    void adopt() override
    {
        std::vector<int> homes(ends_.size());
        std::ranges::transform(ends_, homes.begin(), [this](int atom) { return domain_.homeNumberOf(atom); });
        homes_.assign(homes);
        slots_.emplace(device_, std::span(homes).first(2 * onLinks_.size()));
    }

    void jump(Particles& particles) override
    {
        status_ = &particles.status;
        std::vector<float> rows(history_.size());
        rows[0] = rows[rows.size() / 2] = 1;
        history_.write(rows);
    }

    void start(const ForceCall& /*call*/) override { device_.fork(Stream::Bias); }

    void proceed(const ForceCall& call) override
    {
        const Particles& particles = call.particles;
        const auto linkCount = static_cast<int>(links_.size());
        task_.wantsEnergies = call.work.energies && domain_.ranks().isFirst() ? 1 : 0;
        device_.onStream(Stream::Bias, [&] {
            if (call.work.energies) totals_.zero();
            program_.launch(NAMED(offerLinkEnds), 2 * linkCount, homes_, particles.positions, pool_.own());
            pool_.pool();
            program_.launch(NAMED(measureLinks), linkCount, pool_.allShape(), pool_.all(), particles.box,
                            links_);
            restrain(particles.status);
            program_.launch(NAMED(applyLinkForces), task_.pairCount, task_.wantsEnergies, links_, onLinks_,
                            homes_, slots_->places(), slots_->slots(), totals_.buffer());
        });
    }

    void add(const ForceCall& call) override
    {
        device_.join(Stream::Bias);
        slots_->addTo(call.particles, nullptr);
    }

    [[nodiscard]] std::int64_t nextDigest(std::int64_t step) const override
    {
        return interval_ > 0 ? (step + interval_ - 1) / interval_ * interval_ : never;
    }

    /// As in GROMACS, every frame of a rerun is sampled.
    void digest(const Steps& steps, const Energies* /*last*/, BiasReport& report) override
    {
        if (interval_ > 0 && (steps.time || (steps.end - 1) % interval_ == 0)) sample(report.nmr);
    }

    [[nodiscard]] std::optional<VirialPart> sums() const override
    {
        return VirialPart{&totals_, nmrVirialSlot};
    }

    void save(ForceHistory& history) const override
    {
        if (task_.averageCount == 0) return;
        const std::vector<float> rows = history_.read();
        const auto row = rows.begin() + (status_->read()[0].step & 1) * std::ssize(rows) / 2;
        history[name_].assign(row, row + std::ssize(rows) / 2);
    }

    void resume(const ForceHistory& history) override
    {
        if (!history.contains(name_) || 2 * history.at(name_).size() != history_.size()) return;
        const std::vector<double>& row = history.at(name_);
        std::vector<float> rows(row.begin(), row.end());
        rows.insert(rows.end(), row.begin(), row.end());
        history_.write(rows);
    }

protected:
    /// Launches the kernels that fill `onLinks_`, the samples and the next history from `links_`.
    virtual void restrain(const Buffer<Status>& status) = 0;
    virtual void sample(NmrSamples& samples) const = 0;

    NmrTask task_;
    int interval_;     ///< between samples
    const char* name_; ///< in a ForceHistory
    std::vector<int> ends_;
    Buffer<Float4> links_{device_, ends_.size() / 2}, onLinks_{device_, size_t{1} * task_.pairCount};
    Buffer<float> present_{device_, onLinks_.size()}, means_{device_, onLinks_.size()}; ///< the samples
    Buffer<float> history_{device_, size_t{2} * (1 + task_.averageCount)};
    Totals totals_{device_, nmrAsymmetrySlot + int{asymmetrySlots}, std::string("the energy of ") + name_};

private:
    Program program_{device_, "listed/kernels/nmr_links.h"};
    PooledSums pool_{device_, domain_.ranks(), static_cast<int>(links_.size()), /*stripeCount=*/1};
    Buffer<int> homes_{device_, 0}; ///< of each end, its number on this rank, or -1
    std::optional<ForceSlots> slots_;
    const Buffer<Status>* status_ = nullptr; ///< whose step says which row of the history holds
};

} // namespace quadrille
