// Both methods are as in Nocedal and Wright's Numerical Optimization, chapters 5 and 7, with forces in the
// place of gradients.
#include "minimise/search_directions.h"

namespace quadrille {
namespace {

/// Polak and Ribiere's: the next line is the forces, plus beta times the last line.
class ConjugateGradients : public SearchDirections {
public:
    ConjugateGradients(VectorSpace& space, int restartInterval) : next_(space), interval_(restartInterval) {}

    double turn(AtomVector& line, double stride, const AtomVector& before, const AtomVector& after) override
    {
        const double beta = (after.dot(after) - after.dot(before)) / before.dot(before);
        next_.set(1, after);
        if (++age_ == interval_ || !(beta > 0))
            forget();
        else
            next_.add(beta, line);
        std::swap(line, next_);
        return stride;
    }
    void forget() override { age_ = 0; }
    /// Lines stay conjugate only if each is followed nearly to its lowest point.
    [[nodiscard]] double slopeLeft() const override { return 0.2; }

private:
    AtomVector next_;
    std::int64_t interval_, age_ = 0; ///< in steps since the line was the forces alone
};

/// The next line is the forces times an inverse Hessian, which is pieced together from the last few steps.
class LimitedMemoryBfgs : public SearchDirections {
public:
    LimitedMemoryBfgs(VectorSpace& space, int memory) : space_(space), memory_(std::max(memory, 0)) {}

    double turn(AtomVector& line, double stride, const AtomVector& before, const AtomVector& after) override
    {
        learn(line, stride, before, after);
        const std::span known = std::span(steps_).first(count_);
        // Scaling at the start, rather than between the loops, scales the shares too.
        line.set(scale_, after);
        for (Step& step : known) {
            step.share = step.move.dot(line) / step.product;
            line.add(-step.share, step.forceLost);
        }
        for (auto step = known.rbegin(); step != known.rend(); ++step)
            line.add(step->share / scale_ - step->forceLost.dot(line) / step->product, step->move);
        return 1;
    }
    void forget() override
    {
        count_ = 0;
        scale_ = 0;
    }
    [[nodiscard]] double slopeLeft() const override { return 0.9; }

private:
    struct Step {
        AtomVector move, forceLost;
        double product = 0; ///< of the two
        double share = 0;   ///< passes from the first loop of `turn` to the second
    };

    void learn(const AtomVector& line, double stride, const AtomVector& before, const AtomVector& after)
    {
        if (steps_.size() == count_) steps_.push_back({AtomVector(space_), AtomVector(space_)});
        Step& step = steps_[count_];
        step.move.set(stride, line);
        step.forceLost.set(1, before);
        step.forceLost.add(-1, after);
        const double norm = step.forceLost.norm();
        step.product = step.move.dot(step.forceLost);
        // Where the energy curves downwards, the step would make later lines lead uphill.
        if (!(step.product > 0 && norm > 0)) return;
        scale_ = step.product / (norm * norm);
        std::rotate(steps_.data(), &step, &step + 1);
        count_ = std::min(count_ + 1, memory_);
    }

    VectorSpace& space_;
    size_t memory_, count_ = 0;
    std::vector<Step> steps_; ///< the first `count_` are known, the newest first
    double scale_ = 0;        ///< nm^2 mol/kJ: the inverse Hessian, where no step tells better
};

} // namespace

std::unique_ptr<SearchDirections> makeSearchDirections(const RunSettings& settings, VectorSpace& space)
{
    if (settings.integrator == IntegratorKind::Bfgs)
        return std::make_unique<LimitedMemoryBfgs>(space, settings.minimiser.memory);
    return std::make_unique<ConjugateGradients>(space, settings.minimiser.restartInterval);
}

} // namespace quadrille
