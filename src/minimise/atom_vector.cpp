#include "minimise/atom_vector.h"

#include "gpu_utils/particles.h"

namespace quadrille {

VectorSpace::VectorSpace(Device& device, const Domain& domain)
    : domain_(domain), count_(domain.topology().homeCount()),
      wholeCount_(static_cast<double>(domain.ranks().sumOf(count_))),
      program_(device, "minimise/kernels/atom_vector.h"), freedoms_(device, count_),
      globalNumbers_(device, count_), sum_(device, count_),
      longest_(device, (count_ + atomsInStretch - 1) / atomsInStretch),
      product_(device, 1, "a product of the minimiser's vectors")
{
    const Topology& share = domain.topology();
    std::vector<Freedom> freedoms(count_);
    std::vector<int> globalNumbers(count_);
    for (int atom = 0; atom < count_; ++atom) {
        freedoms[atom] = {share.atoms[atom].frozenAxes, share.atoms[atom].inverseMass() > 0 ? 1.0F : 0.0F};
        globalNumbers[atom] = share.globalNumber(atom);
    }
    freedoms_.write(freedoms);
    globalNumbers_.write(globalNumbers);
}

std::vector<Longest> VectorSpace::longestOfStretches(const Buffer<Float4>& vectors)
{
    program_.launch(NAMED(findLongest), static_cast<int>(longest_.size()), count_, globalNumbers_, vectors,
                    longest_);
    return longest_.read();
}

int VectorSpace::findBadForce(const Buffer<Float4>& forces)
{
    for (const Longest& longest : longestOfStretches(forces))
        if (!std::isfinite(longest.square)) return longest.atom;
    return noAtom;
}

AtomVector::Greatest AtomVector::follow(const Buffer<Float4>& forces, double unit)
{
    unit_ = unit;
    space_->program_.launch(NAMED(takeFreeForces), space_->count_, space_->freedoms_, forces, values_);
    return greatest();
}

void AtomVector::writeTo(Buffer<Float4>& velocities, double factor) const
{
    space_->program_.launch(NAMED(scaleVectors), space_->count_, static_cast<float>(factor * unit_), false,
                            values_, velocities);
}

void AtomVector::addToSum(const Buffer<Float4>& velocities, double factor)
{
    space_->program_.launch(NAMED(scaleVectors), space_->count_, static_cast<float>(factor / unit_),
                            std::exchange(space_->hasSum_, true), velocities, space_->sum_);
}

AtomVector::Greatest AtomVector::takeSum()
{
    std::swap(values_, space_->sum_);
    space_->hasSum_ = false;
    return greatest();
}

void AtomVector::set(double factor, const AtomVector& other)
{
    other.writeTo(values_, factor);
    unit_ = 1;
    bound_ = std::abs(factor) * other.bound_;
}

void AtomVector::add(double factor, const AtomVector& other)
{
    space_->program_.launch(NAMED(scaleVectors), space_->count_,
                            static_cast<float>(factor * other.unit_ / unit_), true, other.values_, values_);
    bound_ += std::abs(factor) * other.bound_;
}

/// By Cauchy and Schwarz, the sizes of the terms add up to no more than the product of the bounds. Scaled to
/// 2^32, that leaves the sum 56 bits however long the vectors are, and it can't overflow.
double AtomVector::dot(const AtomVector& other) const
{
    if (bound_ == 0 || other.bound_ == 0) return 0;
    const auto scale = static_cast<float>(0x1p16 * unit_ / bound_),
               otherScale = static_cast<float>(0x1p16 * other.unit_ / other.bound_);
    Totals& product = space_->product_;
    product.zero();
    space_->program_.launch(NAMED(addProducts), static_cast<int>(space_->longest_.size()), space_->count_,
                            scale, values_, otherScale, other.values_, product.buffer());
    return product.read(space_->domain_.ranks().pooling())[0] * (unit_ / scale) * (other.unit_ / otherScale);
}

double AtomVector::norm() const
{
    const double norm = std::sqrt(dot(*this));
    bound_ = norm + bound_ / 1024; // more than rounding may have taken from the norm
    return norm;
}

AtomVector::Greatest AtomVector::greatest() const
{
    const Domain& domain = space_->domain_;
    const std::vector<Longest> stretches = space_->longestOfStretches(values_);
    double square = 0;
    for (const Longest& longest : stretches)
        square = std::max<double>(square, longest.square);
    square = domain.ranks().maximumOf(square);
    int atom = std::numeric_limits<int>::max();
    for (const Longest& longest : stretches)
        if (longest.square == square) atom = std::min(atom, domain.topology().globalNumber(longest.atom));
    bound_ = unit_ * std::sqrt(square * space_->wholeCount_);
    return {unit_ * std::sqrt(square), static_cast<int>(-domain.ranks().maximumOf(-atom))};
}

std::vector<Vec3> AtomVector::read() const
{
    std::vector<Vec3> vectors = toVec3s(values_.read());
    for (Vec3& vector : vectors)
        vector = unit_ * vector;
    return vectors;
}

} // namespace quadrille
