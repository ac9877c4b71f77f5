#include "api/calculator/transfer.h"

#include "api/failure.h"

#include <bit>
#include <numeric>

namespace quadrille::api {
namespace {

static_assert(sizeof(Vec3) == 3 * sizeof(double));

CellAxes axesOf(const Cell& cell)
{
    struct Parts {
        Tensor axes;
        Box box;
        Layer layer;
    };
    return std::bit_cast<CellAxes>(Parts{cell.axes, cell.box, cell.layer.value_or(Layer())});
}

void requireNear(std::span<const Vec3> positions)
{
    for (int index = 0; index < std::ssize(positions); ++index) {
        const auto [x, y, z] = positions[index];
        if (!(std::abs(x) + std::abs(y) + std::abs(z) < FARTHEST_POSITION)) throw badPosition(index);
    }
}

} // namespace

InputError badPosition(int index)
{
    return InputError("positions has a coordinate in row {} that is not a number, or is beyond {:g} nm.",
                      index, FARTHEST_POSITION);
}

Transfer::Transfer(Device& device, Communicator ranks, int atomCount)
    : device_(device), ranks_(std::move(ranks)), atomCount_(atomCount)
{
}

void Transfer::checkArrays()
{
    struct Array {
        const char* name;
        const void* begin;
        size_t width, count;

        [[nodiscard]] const void* end() const { return static_cast<const char*>(begin) + width * count; }
    };
    const size_t width = call_.isDouble ? sizeof(double) : sizeof(float), count = call_.atomCount;
    constexpr int inputCount = 2;
    const std::array arrays{
        Array{"positions", call_.positions, width, 3 * count}, Array{"charges", call_.charges, width, count},
        Array{"forces", call_.forces, width, 3 * count}, Array{"potentials", call_.potentials, width, count},
        Array{"totals", call_.totals, sizeof(double), callTotalCount}};
    if (count > 0) required("positions", static_cast<const char*>(call_.positions));
    for (int n = 0; n < std::ssize(arrays); ++n) {
        const Array& array = arrays[n];
        if (array.begin == nullptr || array.count == 0) continue;
        for (const Array& other : std::span(arrays).first(n < inputCount ? 0 : n))
            if (other.begin != nullptr && std::less()(array.begin, other.end()) &&
                std::less()(other.begin, array.end()))
                throw InputError("{} overlaps {}.", array.name, other.name);
        if (!call_.isOnCuda) continue;
        // A kernel's misaligned access would spoil the caller's context for good.
        if (reinterpret_cast<std::uintptr_t>(array.begin) % array.width != 0)
            throw InputError("{} is not aligned for its type.", array.name);
        caller_->checkMemory(array.name, array.begin, array.width * array.count);
    }
}

void Transfer::check(const Call& call)
{
    call_ = call;
    if (call.atomCount < 0) throw InputError("atom_count is negative, or the arrays' shapes don't agree.");
    if (call.atomCount > atomCount_ || (ranks_.isAlone() && call.atomCount < atomCount_))
        throw InputError("positions is for {} atoms, but the system has {}.", call.atomCount, atomCount_);
    if (call.isOnCuda && device_.traits().backend != Backend::Cuda)
        throw InputError("positions is in CUDA's memory, but the calculator's backend is not CUDA.");
    if (call.isOnCuda && !caller_) caller_ = makeCudaCaller(device_);
    checkArrays();
    if (call.isOnCuda) caller_->checkStream(call.stream);
    if (isDirect() && !program_) {
        report_ = device_.allocatePinned(sizeof(Status));
        clearReport();
        program_.emplace(device_, "api/kernels/caller_arrays.h", Defines(), ItemSharing{.isLight = true});
    }
    if (!isRouted()) return;

    numbers_.resize(call.atomCount);
    if (call.numbers != nullptr)
        std::copy_n(call.numbers, call.atomCount, numbers_.begin());
    else
        std::iota(numbers_.begin(), numbers_.end(), 0);
    requireIndices("numbers", numbers_, atomCount_);
    onCallersStream([&] { ownPositions_ = readPositions(); });
}

void Transfer::accept()
{
    if (!isRouted()) return;
    if (ranks_.maximumOf(routing_ && routing_->numbers() == numbers_ ? 0 : 1) == 0) return;
    forgetHomes();
    routing_.emplace(ranks_, atomCount_, numbers_);
}

void Transfer::onCallersStream(const std::function<void()>& work)
{
    if (call_.isOnCuda)
        device_.onForeignStream(call_.stream, work);
    else
        work();
}

std::vector<double> Transfer::read(const void* array, size_t count)
{
    const auto as = [&]<typename T>(std::vector<T> values) {
        if (call_.isOnCuda && count > 0)
            device_.read(values.data(), array, count * sizeof(T));
        else
            std::copy_n(static_cast<const T*>(array), count, values.begin());
        return values;
    };
    if (call_.isDouble) return as(std::vector<double>(count));
    const std::vector<float> floats = as(std::vector<float>(count));
    return {floats.begin(), floats.end()};
}

void Transfer::write(void* array, std::span<const double> values, bool isDouble) const
{
    if (array == nullptr || values.empty()) return;
    const std::vector<float> floats(values.begin(), isDouble ? values.begin() : values.end());
    const std::span bytes = isDouble ? std::as_bytes(values) : std::as_bytes(std::span(floats));
    if (call_.isOnCuda) {
        device_.write(array, bytes.data(), bytes.size());
        device_.wait();
    } else {
        std::memcpy(array, bytes.data(), bytes.size());
    }
}

std::vector<Vec3> Transfer::readPositions()
{
    const std::vector<double> numbers = read(call_.positions, size_t{3} * call_.atomCount);
    std::vector<Vec3> positions(call_.atomCount);
    for (size_t n = 0; n < positions.size(); ++n)
        positions[n] = {numbers[3 * n], numbers[3 * n + 1], numbers[3 * n + 2]};
    requireNear(positions);
    return positions;
}

std::vector<double> Transfer::allCharges()
{
    std::vector<double> charges;
    failTogether(ranks_, [&] {
        if (call_.charges == nullptr && call_.atomCount > 0)
            throw InputError("charges is null on one rank, but is given on another.");
        charges = read(call_.charges, call_.atomCount);
    });
    if (!isRouted()) return charges;
    std::vector<Vec3> own(charges.size());
    std::ranges::transform(charges, own.begin(), [](double charge) { return Vec3{charge, 0, 0}; });
    charges.resize(atomCount_);
    std::ranges::transform(routing_->everywhere(own), charges.begin(), &Vec3::x);
    return charges;
}

std::vector<Vec3> Transfer::allPositions()
{
    return isRouted() ? routing_->everywhere(ownPositions_) : readPositions();
}

std::vector<Vec3> Transfer::allPositions(const Cell& cell)
{
    std::vector<Vec3> positions = allPositions();
    for (Vec3& x : positions)
        x = cell.toBox(x);
    return positions;
}

void Transfer::onHost(int count, const std::function<void(Items)>& work) const
{
    if (device_.traits().backend == Backend::Host)
        shareOutItems(device_, "convertArrays", count, work);
    else
        work({0, count});
}

void Transfer::load(Particles& particles, const Topology& share, const Cell& cell, bool wraps)
{
    const CellAxes axes = axesOf(cell);
    const int count = share.homeCount();
    homeCount_ = count;
    if (isDirect())
        return program_->launch(NAMED(takePositions), count, axes, int{wraps}, int{call_.isDouble},
                                call_.positions, particles.positions, particles.status);

    std::vector<Vec3> routed;
    if (isRouted()) {
        if (!std::exchange(isConnected_, true)) routing_->connect(share);
        routed = routing_->toHomes(ownPositions_);
    }
    const bool isOnGpu = device_.traits().backend != Backend::Host;
    if (isOnGpu) positionsOnHost_.resize(count);
    Status status{};
    onHost(count, [&](Items items) {
        HostBuilds<takePositions>::on(device_)(
            items, axes, int{wraps}, isRouted() || call_.isDouble,
            isRouted() ? routed.data() : call_.positions,
            isOnGpu ? positionsOnHost_.data() : particles.positions.handle(), &status);
    });
    if (cell.layer && ranks_.maximumOf(status.fault == escapeFault ? 1 : 0) != 0) throw LayerError();
    if (status.faultCount != 0) throw badPosition(status.faultyAtom);
    if (isOnGpu) particles.positions.write(positionsOnHost_);
}

void Transfer::loadWatched(Particles& particles, const Cell& cell, const WatchedAtoms& watched)
{
    if (!watching_)
        watching_.emplace(device_, "api/kernels/watched_positions.h", Defines(),
                          ItemSharing{.isLight = true});
    watching_->launch(NAMED(takeWatchedPositions), atomCount_ + shiftCount, atomCount_, axesOf(cell),
                      int{call_.isDouble}, call_.positions, particles.positions, watched, particles.status);
}

void Transfer::loadCharges(double bound, Buffer<float>& charges, Buffer<Int64>* moments, Particles& particles)
{
    program_->launch(NAMED(takeCallersCharges), (atomCount_ + atomsInChargeChunk - 1) / atomsInChargeChunk,
                     atomCount_, bound, int{call_.isDouble}, call_.charges, charges,
                     moments != nullptr ? moments->handle() : nullptr, particles.status);
}

void Transfer::send(const Cell& cell, const ResultSources& sources)
{
    const Results results{call_.forces, call_.potentials, call_.totals,
                          reinterpret_cast<Status*>(report_.get())};
    const bool isByAtom = call_.forces != nullptr || call_.potentials != nullptr;
    program_->launch(NAMED(giveResults), std::max<int>(isByAtom ? atomCount_ : 0, callTotalCount),
                     axesOf(cell), int{call_.isDouble}, sources, results);
}

Status Transfer::report() const
{
    Status status{};
    std::memcpy(&status, report_.get(), sizeof status);
    return status;
}

void Transfer::deliverForces(const Particles& particles, const Cell& cell)
{
    const bool isOnGpu = device_.traits().backend != Backend::Host;
    if (isOnGpu) {
        forcesOnHost_.resize(homeCount_);
        particles.forces.readInto(forcesOnHost_);
    }
    std::vector<Vec3> routed(isRouted() ? homeCount_ : 0);
    const CellAxes axes = axesOf(cell);
    const ResultSources sources{.atomCount = static_cast<int>(homeCount_),
                                .forces = isOnGpu ? forcesOnHost_.data() : particles.forces.handle()};
    onHost(sources.atomCount, [&](Items items) {
        HostBuilds<giveResults>::on(device_)(items, axes, isRouted() || call_.isDouble, sources,
                                             {.forces = isRouted() ? routed.data() : call_.forces});
    });
    if (!isRouted()) return;
    std::vector<double> numbers;
    for (const Vec3 force : routing_->fromHomes(routed))
        numbers.insert(numbers.end(), {force.x, force.y, force.z});
    write(call_.forces, numbers, call_.isDouble);
}

void Transfer::deliverPotentials(std::span<const Int64> sums) const
{
    std::vector<double> potentials(call_.atomCount);
    for (int n = 0; n < call_.atomCount; ++n)
        potentials[n] = static_cast<double>(sums[isRouted() ? numbers_[n] : n]) / TOTAL_SCALE;
    write(call_.potentials, potentials, call_.isDouble);
}

void Transfer::deliverTotals(std::span<const double, callTotalCount> totals) const
{
    write(call_.totals, totals, /*isDouble=*/true);
}

} // namespace quadrille::api
