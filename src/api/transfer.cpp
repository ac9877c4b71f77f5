#include "api/transfer.h"

#include "api/failure.h"
#include "api/kernels/caller_arrays.h"

#include <bit>
#include <numeric>

namespace quadrille::api {
namespace {

static_assert(sizeof(Vec3) == 3 * sizeof(double));

CellAxes axesOf(const Cell& cell)
{
    return std::bit_cast<CellAxes>(std::array{cell.axes, Tensor{{cell.box.a, cell.box.b, cell.box.c}}});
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

size_t Transfer::byteCount() const
{
    return size_t{3} * call_.atomCount * (call_.isDouble ? sizeof(double) : sizeof(float));
}

void Transfer::check(const Call& call)
{
    call_ = call;
    if (call.atomCount < 0) throw InputError("atom_count is negative, or the arrays' shapes don't agree.");
    if (call.atomCount > atomCount_ || (ranks_.isAlone() && call.atomCount < atomCount_))
        throw InputError("positions is for {} atoms, but the system has {}.", call.atomCount, atomCount_);
    const std::span positions = required("positions", static_cast<const char*>(call.positions), byteCount());
    const std::span forces(static_cast<const char*>(call.forces), call.forces != nullptr ? byteCount() : 0);
    if (std::less()(forces.data(), positions.data() + positions.size()) &&
        std::less()(positions.data(), forces.data() + forces.size()))
        throw InputError("forces overlaps positions.");

    if (call.isOnCuda && device_.traits().backend != Backend::Cuda)
        throw InputError("positions is in CUDA's memory, but the calculator's backend is not CUDA.");
    if (call.isOnCuda && !positions.empty()) {
        if (!caller_) {
            program_.emplace(device_, "api/kernels/caller_arrays.h");
            report_ = device_.allocatePinned(sizeof(Status));
            caller_ = makeCudaCaller(device_);
        }
        for (const auto& [name, array] : {std::pair{"positions", positions}, {"forces", forces}}) {
            if (array.empty()) continue;
            // A kernel's misaligned access would spoil the caller's context for good.
            if (reinterpret_cast<std::uintptr_t>(array.data()) %
                (call.isDouble ? sizeof(double) : sizeof(float)))
                throw InputError("{} is not aligned for its type.", name);
            caller_->checkMemory(name, array.data(), array.size());
        }
        caller_->follow(call.stream);
    }
    if (!isRouted()) return;

    numbers_.resize(call.atomCount);
    if (call.numbers != nullptr)
        std::copy_n(call.numbers, call.atomCount, numbers_.begin());
    else
        std::iota(numbers_.begin(), numbers_.end(), 0);
    requireIndices("numbers", numbers_, atomCount_);
    ownPositions_ = readPositions();
}

void Transfer::accept()
{
    if (!isRouted()) return;
    std::array votes{routing_ && routing_->numbers() == numbers_ ? 0.0 : 1.0,
                     call_.forces != nullptr ? 1.0 : 0.0};
    ranks_.maximise(votes);
    anyWantsForces_ = votes[1] != 0;
    if (votes[0] == 0) return;
    forgetHomes();
    routing_.emplace(ranks_, atomCount_, numbers_);
}

std::vector<Vec3> Transfer::readPositions() const
{
    std::vector<Vec3> positions(call_.atomCount);
    std::vector<std::array<float, 3>> floats(call_.isDouble ? 0 : positions.size());
    if (positions.empty()) return positions;
    void* to = call_.isDouble ? static_cast<void*>(positions.data()) : floats.data();
    if (call_.isOnCuda)
        device_.read(to, call_.positions, byteCount());
    else
        std::memcpy(to, call_.positions, byteCount());
    std::ranges::transform(floats, positions.begin(), [](auto x) { return Vec3{x[0], x[1], x[2]}; });
    requireNear(positions);
    return positions;
}

void Transfer::writeForces(std::span<const Vec3> forces) const
{
    if (call_.forces == nullptr || forces.empty()) return;
    std::vector<float> floats;
    for (const Vec3 f : call_.isDouble ? forces.first(0) : forces)
        floats.insert(floats.end(),
                      {static_cast<float>(f.x), static_cast<float>(f.y), static_cast<float>(f.z)});
    const void* from = call_.isDouble ? static_cast<const void*>(forces.data()) : floats.data();
    if (call_.isOnCuda) {
        device_.write(call_.forces, from, byteCount());
        device_.wait();
    } else {
        std::memcpy(call_.forces, from, byteCount());
    }
}

std::vector<Vec3> Transfer::allPositions(const Cell& cell)
{
    std::vector<Vec3> positions = isRouted() ? routing_->everywhere(ownPositions_) : readPositions();
    for (Vec3& x : positions)
        x = cell.box.minimumImage({dot(cell.axes[0], x), dot(cell.axes[1], x), dot(cell.axes[2], x)});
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
    if (staysOnCuda())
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
    if (status.faultCount != 0) throw badPosition(status.faultyAtom);
    if (isOnGpu) particles.positions.write(positionsOnHost_);
}

Status Transfer::finish(const Particles& particles, const Cell& cell)
{
    if (!staysOnCuda()) return particles.status.read().front();
    // The forces go out before the host knows whether they are good, so that it waits only once.
    const int count = call_.forces != nullptr ? atomCount_ : 1;
    program_->launch(NAMED(giveForces), count, axesOf(cell), int{call_.isDouble}, particles.forces,
                     call_.forces, particles.status, report_.get());
    device_.wait();
    Status status{};
    std::memcpy(&status, report_.get(), sizeof status);
    return status;
}

void Transfer::deliver(const Particles& particles, const Cell& cell)
{
    if (staysOnCuda() || !(isRouted() ? anyWantsForces_ : call_.forces != nullptr)) return;
    const bool isOnGpu = device_.traits().backend != Backend::Host;
    if (isOnGpu) {
        forcesOnHost_.resize(homeCount_);
        particles.forces.readInto(forcesOnHost_);
    }
    std::vector<Vec3> routed(isRouted() ? homeCount_ : 0);
    const CellAxes axes = axesOf(cell);
    onHost(static_cast<int>(homeCount_), [&](Items items) {
        HostBuilds<giveForces>::on(device_)(items, axes, isRouted() || call_.isDouble,
                                            isOnGpu ? forcesOnHost_.data() : particles.forces.handle(),
                                            isRouted() ? routed.data() : call_.forces, nullptr, nullptr);
    });
    if (isRouted()) writeForces(routing_->fromHomes(routed));
}

} // namespace quadrille::api
