// The mesh under -reprod. Each back end is held to the bits of one thread of the host.
#include "core/precise_math.h"
#include "ewald/fft.h"
#include "ewald/first_step.h"
#include "forces/kinds.h"
#include "gpu_utils/host_device.h"
#include "support/some_forces.h"

#include <complex>
#include <random>

namespace quadrille::test {
namespace {

class SameBits : public testing::TestWithParam<Backend> {
protected:
    void SetUp() override
    {
        device = GetParam() == Backend::Host ? makeHostDevice(3, /*reproducible=*/true)
                                             : openTestDevice(GetParam(), 0, 0, /*reproducible=*/true);
        if (!device) GTEST_SKIP() << "no device";
    }

    std::unique_ptr<Device> device, host = makeHostDevice(1, /*reproducible=*/true);
};
ON_EVERY_BACKEND(SameBits);

template <typename T>
bool haveSameBits(const std::vector<T>& one, const std::vector<T>& other)
{
    return std::ranges::equal(std::as_bytes(std::span(one)), std::as_bytes(std::span(other)));
}

/// All the waves, by the definition, along one axis after another.
std::vector<std::complex<double>> plainTransform(const std::vector<float>& points, FftShape shape)
{
    std::vector<std::complex<double>> values(points.begin(), points.end());
    for (int pitch = 1; const int length : {shape.z, shape.y, shape.x}) {
        std::vector<std::complex<double>> roots(length), next(values.size());
        for (int k = 0; k < length; ++k)
            roots[k] = std::polar(1.0, -2 * std::numbers::pi * k / length);
        for (int at = 0; at < std::ssize(values); ++at)
            for (int n = 0, k = at / pitch % length; n < length; ++n)
                next[at] += values[at + (n - k) * pitch] * roots[n * k % length];
        values = std::move(next);
        pitch *= length;
    }
    return values;
}

/// They have every radix of a tile, larger primes alone and among others, and lines of four passes.
TEST_P(SameBits, TransformsAMeshOfAnySize)
{
    std::mt19937 random(1); // NOLINT(cert-msc*): a test is to be repeatable
    for (const auto& [x, y, z] : {std::array{4, 5, 6},
                                  {17, 13, 11},
                                  {4, 210, 7},
                                  {144, 4, 15},
                                  {9, 16, 38},
                                  {6, 5, 211},
                                  {19 * 23, 4, 4},
                                  {4, 5, 720},
                                  {5, 100, 8}}) {
        SCOPED_TRACE(fmt::format("{} x {} x {}", x, y, z));
        const FftShape shape{x, y, z, FftShape::Axes::All};
        std::vector<float> points(shape.pointCount());
        std::ranges::generate(points, [&] { return std::normal_distribution<float>()(random); });
        const auto thereAndBack = [&](Device& on) {
            Buffer<float> real(on, points);
            Buffer<Float2> spectrum(on, shape.waveCount());
            const std::unique_ptr<Fft> fft = makeFft(on, shape);
            fft->run(FftWay::ToSpectrum, real, spectrum);
            const std::vector<Float2> waves = spectrum.read();
            real.zero();
            fft->run(FftWay::FromSpectrum, real, spectrum);
            return std::pair(waves, real.read());
        };
        const auto [waves, back] = thereAndBack(*device);
        const auto [hostsWaves, hostsBack] = thereAndBack(*host);
        EXPECT_TRUE(haveSameBits(waves, hostsWaves));
        EXPECT_TRUE(haveSameBits(back, hostsBack));

        const std::vector<std::complex<double>> exact = plainTransform(points, shape);
        const auto count = static_cast<double>(points.size());
        for (int n = 0; n < std::ssize(waves); ++n)
            ASSERT_LT(std::abs(std::complex<double>(waves[n].x, waves[n].y) -
                               exact[n / shape.rowLength() * z + n % shape.rowLength()]),
                      2e-6 * std::sqrt(count));
        for (size_t n = 0; n < points.size(); ++n)
            ASSERT_NEAR(back[n] / count, points[n], 3e-6);
    }
}

/// A GPU takes the first mesh line by line, the second plane by plane, and the third pass by pass. Some atoms
/// are perturbed, and so there is a second density.
TEST_P(SameBits, GivesTheForcesEnergiesAndVirialOfTheHost)
{
    for (const std::array size : {std::array{7, 35, 125}, {18, 21, 20}, {19, 20, 21}}) {
        SCOPED_TRACE(size[0]);
        RunInput input = mixture(pme(5, DispersionMesh::Geometric));
        input.settings.nonbonded.mesh.size = size;
        input.settings.alchemy = {.isSeparate = {{true, true, true, true}}, .start = 0.3};
        for (int n = 0; n < 5; ++n) {
            Atom& atom = input.topology.atoms[size_t{20} * n];
            input.topology.perturbations.push_back(
                {{atom.mass, atom.mass}, {atom.charge, 0.2}, {atom.type, 0}});
            atom.perturbation = n;
        }
        const auto numbersOn = [&](Device& on) {
            SomeForces mesh(on, input, {&meshForces});
            mesh.set.prepare({0, 1});
            mesh.set.add(mesh.particles, {.energies = true});
            const PotentialEnergy energy = mesh.energy();
            EXPECT_NE(energy.linearSlopes[LambdaKind::Coulomb], 0);
            std::vector<Vec3> numbers = mesh.forces();
            numbers.insert(numbers.end(), {energy.virial[0],
                                           energy.virial[1],
                                           energy.virial[2],
                                           {energy.total(), energy.linearSlopes[LambdaKind::Coulomb],
                                            energy.linearSlopes[LambdaKind::Vdw]}});
            return numbers;
        };
        const std::vector<Vec3> found = numbersOn(*device), byDefault = numbersOn(*makeHostDevice(1));
        EXPECT_TRUE(haveSameBits(found, numbersOn(*host)));
        for (size_t n = 0; n < found.size(); ++n)
            ASSERT_LT(norm(found[n] - byDefault[n]), 0.01 + 1e-5 * norm(byDefault[n])) << n;
    }
}

TEST(Alone, TheFunctionsBehindTheTablesAreAsGoodAsTheLibrarys)
{
    for (int n = -400; n <= 400; ++n) {
        const double x = n / 97.0;
        const auto [cosine, sine] = precisePointOnCircle(x);
        const long double angle = 2 * std::numbers::pi_v<long double> * x;
        EXPECT_NEAR(cosine, static_cast<double>(std::cos(angle)), 4e-16);
        EXPECT_NEAR(sine, static_cast<double>(std::sin(angle)), 4e-16);
        EXPECT_NEAR(preciseArctangent(x * x * x), std::atan(x * x * x), 1e-15);
    }
}

} // namespace
} // namespace quadrille::test
