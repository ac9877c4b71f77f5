#include "minimise/direction.h"

#include "gpu_utils/particles.h"

namespace quadrille {

Direction::Direction(Device& device, const Domain& domain)
    : domain_(domain), count_(domain.topology().homeCount()),
      program_(device, "minimise/kernels/direction.h"), frozenAxes_(device, count_),
      globalNumbers_(device, count_), vectors_(device, count_), sum_(device, count_),
      longest_(device, (count_ + atomsInStretch - 1) / atomsInStretch)
{
    const Topology& share = domain.topology();
    std::vector<int> frozenAxes(count_), globalNumbers(count_);
    std::vector<Float4> zeros(count_);
    for (int atom = 0; atom < count_; ++atom) {
        frozenAxes[atom] = share.atoms[atom].frozenAxes;
        globalNumbers[atom] = share.globalNumber(atom);
        zeros[atom].w = share.atoms[atom].inverseMass() > 0 ? 1 : 0;
    }
    frozenAxes_.write(frozenAxes);
    globalNumbers_.write(globalNumbers);
    vectors_.write(zeros);
}

std::vector<Longest> Direction::longestOfStretches(const Buffer<Float4>& vectors)
{
    program_.launch(NAMED(findLongest), static_cast<int>(longest_.size()), count_, globalNumbers_, vectors,
                    longest_);
    return longest_.read();
}

int Direction::findBadForce(const Buffer<Float4>& forces)
{
    for (const Longest& longest : longestOfStretches(forces))
        if (!std::isfinite(longest.square)) return longest.atom;
    return noAtom;
}

void Direction::follow(const Buffer<Float4>& forces, double unit)
{
    unit_ = unit;
    program_.launch(NAMED(takeFreeForces), count_, frozenAxes_, forces, vectors_);
}

void Direction::writeTo(Buffer<Float4>& velocities, double factor) const
{
    program_.launch(NAMED(scaleVectors), count_, static_cast<float>(factor * unit_), false, vectors_,
                    velocities);
}

void Direction::addToSum(const Buffer<Float4>& velocities, double factor)
{
    program_.launch(NAMED(scaleVectors), count_, static_cast<float>(factor / unit_),
                    std::exchange(hasSum_, true), velocities, sum_);
}

void Direction::takeSum()
{
    std::swap(vectors_, sum_);
    hasSum_ = false;
}

Direction::Greatest Direction::greatest()
{
    const std::vector<Longest> stretches = longestOfStretches(vectors_);
    double square = 0;
    for (const Longest& longest : stretches)
        square = std::max<double>(square, longest.square);
    square = domain_.ranks().maximumOf(square);
    int atom = std::numeric_limits<int>::max();
    for (const Longest& longest : stretches)
        if (longest.square == square) atom = std::min(atom, domain_.topology().globalNumber(longest.atom));
    return {unit_ * std::sqrt(square), static_cast<int>(-domain_.ranks().maximumOf(-atom))};
}

std::vector<Vec3> Direction::read() const
{
    std::vector<Vec3> vectors = toVec3s(vectors_.read());
    for (Vec3& vector : vectors)
        vector = unit_ * vector;
    return vectors;
}

/// In fixed point, with two words, so that no result depends on the ranks.
double Direction::sumOfSquares(double greatestForce) const
{
    constexpr double word = 0x1p31;
    std::array<std::int64_t, 2> sum{};
    for (const Vec3 force : read()) {
        const double square = dot(force, force);
        const double share = square > 0 ? word * (square / (greatestForce * greatestForce)) : 0,
                     whole = std::floor(share);
        sum[0] += std::llround(whole);
        sum[1] += std::llround(word * (share - whole));
    }
    domain_.ranks().sum(sum);
    return (static_cast<double>(sum[0]) + static_cast<double>(sum[1]) / word) / word * greatestForce *
           greatestForce;
}

} // namespace quadrille
