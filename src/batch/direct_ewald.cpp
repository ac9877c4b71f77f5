#include "batch/direct_ewald.h"

#include "batch/kernels/direct_sums.h"
#include "core/errors.h"

namespace quadrille {
namespace {

constexpr int notEnded = -1; ///< in place of a docket's fault

void throwIfFaulty(int fault, std::span<const Structure> structures, std::string_view when = "")
{
    if (fault == 0) return;
    const int row = mostBatchAtoms - (fault & mostBatchAtoms);
    const int structure =
        structureOfItem(structures.data(), static_cast<int>(structures.size()), atomItems, row);
    const std::string atom = fmt::format("atom {} of structure {} (row {}{})",
                                         row - structures[structure].first[atomItems], structure, row, when);
    switch (fault >> faultAtomBits) {
    case badPositionFound:
        throw InputError("positions has a coordinate for {} that is not a number, or is beyond {:g} nm.",
                         atom, FARTHEST_POSITION);
    case badChargeFound:
        throw InputError("charges has a value for {} that is not a number, or is beyond {:g}.", atom,
                         LARGEST_BATCH_CHARGE);
    default: throw SimulationError("positions has {} in the same place as another charge.", atom);
    }
}

} // namespace

volatile int& DirectEwald::Docket::fault() const
{
    return *reinterpret_cast<int*>(duals() + room);
}

Structure* DirectEwald::Docket::structures() const
{
    return reinterpret_cast<Structure*>(memory.get());
}

DualBasis* DirectEwald::Docket::duals() const
{
    return reinterpret_cast<DualBasis*>(structures() + room);
}

DirectEwald::DirectEwald(Device& device, double tolerance, double factor)
    : device_(device), plan_(tolerance), factor_(factor), sums_(device, "batch/kernels/direct_sums.h"),
      waves_(device, 0)
{
}

DirectEwald::~DirectEwald() = default;

void DirectEwald::evaluate(const BatchCall& call)
{
    if (call.waits || !call.isOnCuda)
        check();
    else
        collect();
    plan_.make(call.atomCounts, call.boxes);
    checkArrays(call);
    if (call.atomCounts.empty()) return;
    makeRoom();
    if (call.isOnCuda)
        evaluateOnCuda(call);
    else
        evaluateThroughHost(call);
}

void DirectEwald::checkArrays(const BatchCall& call)
{
    const size_t atomCount = plan_.count(atomItems), width = call.isDouble ? sizeof(double) : sizeof(float);
    if (atomCount > 0 && call.positions == nullptr) throw InputError("positions is null.");
    if (atomCount > 0 && call.charges == nullptr) throw InputError("charges is null.");
    if (!call.isOnCuda) return;
    if (device_.traits().backend != Backend::Cuda)
        throw InputError("positions is in CUDA's memory, but the batch's backend is not CUDA.");
    if (!caller_) {
        arrays_.emplace(device_, "batch/kernels/batch_arrays.h");
        caller_ = makeCudaCaller(device_);
    }
    const auto require = [&](const char* name, const void* array, size_t count, size_t size) {
        if (array == nullptr || count == 0) return;
        // A kernel's misaligned access would spoil the caller's context for good.
        if (reinterpret_cast<std::uintptr_t>(array) % size != 0)
            throw InputError("{} is not aligned for its type.", name);
        caller_->checkMemory(name, array, count * size);
    };
    require("positions", call.positions, 3 * atomCount, width);
    require("charges", call.charges, atomCount, width);
    require("forces", call.forces, 3 * atomCount, width);
    require("potentials", call.potentials, atomCount, width);
    require("totals", call.totals, totalsPerStructure * call.atomCounts.size(), sizeof(double));
}

void DirectEwald::makeRoom()
{
    structures_.makeAmpleRoom(plan_.structureCount());
    faults_.makeAmpleRoom(plan_.structureCount() + 1);
    sites_.makeRoom(plan_.count(atomItems));
    fields_.makeRoom(plan_.count(atomItems));
    waves_.makeRoom(plan_.count(waveItems));
    shares_.makeRoom(plan_.count(shareItems));
}

void DirectEwald::sum()
{
    const int count = plan_.structureCount();
    sums_.launch(NAMED(sumBatchWaves), plan_.count(waveItems), count, structures_, sites_, waves_);
    sums_.launch(NAMED(sumBatchShares), plan_.count(shareItems), count, structures_, sites_, waves_, shares_,
                 faults_);
    sums_.launch(NAMED(joinBatchShares), plan_.count(atomItems), count, structures_, shares_, fields_);
}

void DirectEwald::evaluateThroughHost(const BatchCall& call)
{
    const int count = plan_.structureCount(), isDouble = int{call.isDouble};
    const Structure* structures = plan_.structures().data();
    const Items atoms{0, plan_.count(atomItems)};
    std::vector<Site> sites(atoms.end);
    std::vector<int> faults(count + 1);
    HostBuilds<takeBatchAtoms>::on(device_)(atoms, count, structures, plan_.duals().data(), isDouble,
                                            call.positions, call.charges, sites.data(), faults.data());
    structures_.write(plan_.structures());
    sites_.write(sites);
    faults_.write(faults);
    sum();
    faults_.readInto(faults);
    const std::vector<Field> fields = fields_.read(atoms.end);
    HostBuilds<giveBatchAtoms>::on(device_)(atoms, count, structures, sites.data(), fields.data(),
                                            faults.data(), factor_, isDouble, call.forces, call.potentials);
    if (call.totals != nullptr)
        HostBuilds<giveBatchTotals>::on(device_)({0, totalsPerStructure * count}, structures, sites.data(),
                                                 fields.data(), faults.data(), factor_, call.totals);
    throwIfFaulty(faults.front(), plan_.structures());
}

void DirectEwald::evaluateOnCuda(const BatchCall& call)
{
    const int count = plan_.structureCount(), atomCount = plan_.count(atomItems),
              isDouble = int{call.isDouble};
    duals_.makeAmpleRoom(count);
    caller_->checkStream(call.stream);
    Docket docket = fillDocket();
    device_.onForeignStream(call.stream, [&] {
        device_.startWrite(structures_.handle(), 0, docket.structures(), count * sizeof(Structure));
        device_.startWrite(duals_.handle(), 0, docket.duals(), count * sizeof(DualBasis));
        faults_.zero();
        arrays_->launch(NAMED(takeBatchAtoms), atomCount, count, structures_, duals_, isDouble,
                        call.positions, call.charges, sites_, faults_);
        sum();
        if (call.forces != nullptr || call.potentials != nullptr)
            arrays_->launch(NAMED(giveBatchAtoms), atomCount, count, structures_, sites_, fields_, faults_,
                            factor_, isDouble, call.forces, call.potentials);
        if (call.totals != nullptr)
            arrays_->launch(NAMED(giveBatchTotals), totalsPerStructure * count, structures_, sites_, fields_,
                            faults_, factor_, call.totals);
        device_.startRead(const_cast<int*>(&docket.fault()), faults_.handle(), 0, sizeof(int));
    });
    if (!call.waits) return underWay_.push_back(std::move(docket));
    device_.wait();
    throwIfFaulty(spare_.emplace_back(std::move(docket)).fault(), plan_.structures());
}

DirectEwald::Docket DirectEwald::fillDocket()
{
    constexpr size_t mostUnderWay = 64;
    if (underWay_.size() == mostUnderWay) check();
    const int count = plan_.structureCount();
    Docket docket;
    if (!spare_.empty()) {
        docket = std::move(spare_.back());
        spare_.pop_back();
    }
    if (docket.room < count) {
        docket.room = static_cast<int>(structures_.size());
        docket.memory =
            device_.allocatePinned(docket.room * (sizeof(Structure) + sizeof(DualBasis)) + sizeof(int));
    }
    docket.structureCount = count;
    docket.fault() = notEnded;
    std::ranges::copy(plan_.structures(), docket.structures());
    std::ranges::copy(plan_.duals(), docket.duals());
    return docket;
}

void DirectEwald::check()
{
    if (!underWay_.empty()) device_.wait();
    collect();
}

void DirectEwald::collect()
{
    while (!underWay_.empty() && underWay_.front().fault() != notEnded) {
        const Docket& docket = spare_.emplace_back(std::move(underWay_.front()));
        underWay_.pop_front();
        if (docket.fault() == 0) continue;
        // Later calls have most likely had the same bad input, and one error is to stand for them all.
        const int fault = docket.fault();
        const std::span<const Structure> structures(docket.structures(), docket.structureCount);
        device_.wait();
        std::ranges::move(underWay_, std::back_inserter(spare_));
        underWay_.clear();
        throwIfFaulty(fault, structures, " of an earlier call");
    }
}

} // namespace quadrille
