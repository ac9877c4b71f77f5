#include "ewald/mesh.h"

#include "ewald/host_atoms.h"
#include "ewald/kernels/atoms.h"
#include "ewald/kernels/points.h"
#include "ewald/mesh_terms.h"
#include "ewald/mesh_transform.h"
#include "ewald/split_keeper.h"
#include "generated/ewald_kernels.h"

#include <numeric>

namespace quadrille {
namespace {

/// The origin and size of the shortest periodic range that has the points of the atoms in the marked cells.
/// It has a cell to spare at each end, as another kernel may round differently.
std::pair<int, int> rangeAround(std::span<const int> marks, int order)
{
    const auto period = static_cast<int>(marks.size());
    int longestGap = 0, origin = 0;
    for (int cell = 0, gap = 0; cell < 2 * period; ++cell) {
        gap = marks[cell % period] != 0 ? 0 : gap + 1;
        if (gap <= longestGap) continue;
        longestGap = gap;
        origin = cell % period;
    }
    if (longestGap >= period) return {0, 0};
    const int size = period - longestGap + order + 1;
    return size < period ? std::pair{origin, size} : std::pair{0, period};
}

struct TermOnDevice {
    MeshTerm term;
    Buffer<float> sources; ///< by atom of the share
    Buffer<int> sums;      ///< on the window; zero between steps
    Buffer<float> potential;
};

/// The Coulomb energy has the correction for a net charge.
void addMeshTerms(const NonbondedSettings& settings, PotentialEnergy& energy, double coulomb,
                  double dispersion)
{
    if (settings.hasCoulombMesh()) energy.addCoulombMesh(coulomb);
    if (settings.hasDispersionMesh()) energy.add(TermPlace::Mesh, "LJ recip.", dispersion);
}

class Mesh final : public ForceProvider {
public:
    explicit Mesh(const ForceSetup& setup)
        : ForceProvider(setup), settings_(input_.settings.nonbonded),
          order_(settings_.split ? settings_.split->order : settings_.mesh.order),
          atomKernels_(device_, "ewald/kernels/gathering.h", {{"ORDER", order_}}),
          totals_(device_, meshSlotCount, "the energy of the PME mesh")
    {
        if (device_.traits().backend == Backend::Host)
            onHost_.emplace();
        else
            spreading_.emplace(device_, "ewald/kernels/spreading.h", Defines{{"ORDER", order_}});
        if (settings_.split) keeper_.emplace(input_);
        layOut(settings_.split ? settings_.split->meshSize : settings_.mesh.size);
    }

    void review(const Box& box) override
    {
        if (!keeper_ || !keeper_->followBox(box)) return;
        layOut(keeper_->split().meshSize);
        adopt();
    }

    void save(ForceHistory& history) const override
    {
        if (keeper_) keeper_->save(history);
    }

    void adopt() override
    {
        const Topology& share = domain_.topology();
        std::vector<float> sources(share.homeCount());
        for (TermOnDevice& t : terms_) {
            for (int atom = 0; atom < share.homeCount(); ++atom)
                sources[atom] = t.term.sources[share.globalNumber(atom)];
            t.sources.store(sources);
        }
    }

    void recharge(const Box& box) override
    {
        setTerms(box);
        adopt();
    }

    /// Without pair forces to sort them, the atoms are taken as they come.
    void arrange(ForceCall& call) override
    {
        // In a small system the mesh ends after the pairs, and had better not keep their collection waiting.
        if (call.offersToAdd && terms_.size() == 1 && domain_.ranks().isAlone()) {
            bySlot_.makeRoom(call.order.slotCount);
            if (call.work.energies || domain_.topology().homeCount() >= manyAtoms)
                call.beside.bySlot = &bySlot_;
        }
        if (call.order.atomInSlot != nullptr) return;
        std::vector<int> atoms(domain_.topology().homeCount());
        std::iota(atoms.begin(), atoms.end(), 0);
        call.order = {&plainOrder_.emplace(device_, atoms), static_cast<int>(atoms.size())};
    }

    void start(const ForceCall& call) override
    {
        const Particles& particles = call.particles;
        const AtomOrder atoms = call.order;
        if (!domain_.ranks().isAlone()) fitWindow(particles, atoms);
        if (onHost_) onHost_->locate(particles, atoms, order_, window_);
        device_.fork(Stream::Mesh);
        device_.onStream(Stream::Mesh, [&] {
            if (call.work.energies) totals_.zero();
            for (TermOnDevice& t : terms_) {
                if (onHost_)
                    onHost_->spread(t.sources, t.term.scale, t.sums);
                else
                    spreading_->launchGroups(
                        spreadOnMesh, (atoms.slotCount + atomsSpreadTogether - 1) / atomsSpreadTogether,
                        int{spreadLanes} * atomsSpreadTogether, atoms.slotCount, window_, t.term.scale,
                        sourcePerCharge(call), particles.box, *atoms.atomInSlot, positionsFor(call),
                        t.sources, t.sums);
            }
            if (call.beside.bySlot != &bySlot_) return;
            solve(call);
            gather(call, terms_.front(), bySlot_);
        });
    }

    void add(const ForceCall& call) override
    {
        if (call.beside.bySlot == &bySlot_) return;
        device_.onStream(Stream::Mesh, [&] { solve(call); });
        device_.join(Stream::Mesh);
        for (const TermOnDevice& t : terms_)
            gather(call, t, call.particles.forces);
    }

    [[nodiscard]] std::optional<VirialPart> sums() const override
    {
        return VirialPart{&totals_, meshVirialSlot};
    }

    void report(const TotalValues& sums, const Box& /*box*/, PotentialEnergy& energy) override
    {
        addMeshTerms(settings_, energy, sums[coulombMeshSlot], sums[dispersionMeshSlot]);
    }

private:
    // Arguments of `atomOnMesh`.
    [[nodiscard]] float sourcePerCharge(const ForceCall& call) const
    {
        const bool isSorted = call.order.positionsAndCharges != nullptr && !settings_.hasDispersionMesh();
        return isSorted ? static_cast<float>(1 / call.order.chargeScale) : 0;
    }
    [[nodiscard]] const Buffer<Float4>& positionsFor(const ForceCall& call) const
    {
        return sourcePerCharge(call) != 0 ? *call.order.positionsAndCharges : call.particles.positions;
    }

    void solve(const ForceCall& call)
    {
        for (TermOnDevice& t : terms_)
            transform_->solve(t.term, t.sums, call.particles, *tables_, call.work.energies, totals_,
                              t.potential);
    }

    void gather(const ForceCall& call, const TermOnDevice& t, Buffer<Float4>& forces) const
    {
        if (onHost_) return onHost_->gather(t.sources, t.potential, call.particles);
        const int slotCount = call.order.slotCount;
        atomKernels_.launchGroups(
            gatherFromMesh, (slotCount + atomsGatheredTogether - 1) / atomsGatheredTogether,
            order_ * atomsInTurn, slotCount, &forces == &bySlot_, window_, sourcePerCharge(call),
            call.particles.box, *call.order.atomInSlot, positionsFor(call), t.sources, t.potential, forces);
    }

    void layOut(const std::array<int, 3>& size)
    {
        size_ = {size[0], size[1], size[2], 0};
        window_ = {size_, {}, size_};
        tables_.emplace(device_, size, order_, settings_.split);
        marks_.reset(size[0] + size[1] + size[2]);
        transform_.emplace(device_, size_, domain_.ranks());
        setTerms(input_.start.box);
    }

    /// Atoms move, and no bound on that is certain, so a rank finds its window anew at every step.
    void fitWindow(const Particles& particles, AtomOrder atoms)
    {
        marks_.zero();
        atomKernels_.launch(NAMED(markMeshCells), atoms.slotCount, size_, particles.box, *atoms.atomInSlot,
                            particles.positions, marks_);
        const std::vector<int> marked = marks_.read();
        const auto along = [&](int begin, int size) {
            return rangeAround(std::span(marked).subspan(begin, size), order_);
        };
        std::tie(window_.origin.x, window_.size.x) = along(0, size_.x);
        std::tie(window_.origin.y, window_.size.y) = along(size_.x, size_.y);
        std::tie(window_.origin.z, window_.size.z) = along(size_.x + size_.y, size_.z);
        transform_->setWindow(window_);
        makeRoom();
    }

    void makeRoom()
    {
        const size_t pointCount = size_t{1} * window_.size.x * window_.size.y * window_.size.z;
        for (TermOnDevice& t : terms_) {
            t.sums.makeRoom(pointCount);
            t.potential.makeRoom(pointCount);
        }
    }

    /// The box gives only the scale of the sums. Any buffers are kept.
    void setTerms(const Box& box)
    {
        std::vector<MeshTerm> now =
            meshTermsOf(input_.topology, settings_, box.volume() / size_.x / size_.y / size_.z);
        if (now.size() < terms_.size()) terms_.clear();
        while (terms_.size() < now.size())
            terms_.push_back({{}, {device_, 0}, {device_, 0}, {device_, 0}});
        for (size_t n = 0; n < now.size(); ++n)
            terms_[n].term = std::move(now[n]);
        if (domain_.ranks().isAlone()) makeRoom();
    }

    const NonbondedSettings& settings_;
    int order_; ///< of the splines
    Int4 size_{};
    MeshWindow window_{};
    Program atomKernels_;
    std::optional<Program> spreading_;
    std::optional<SplitKeeper> keeper_; ///< under a polynomial split
    std::optional<InfluenceTables> tables_;
    Buffer<int> marks_{device_, 0};
    std::optional<MeshTransform> transform_;
    Totals totals_;
    std::vector<TermOnDevice> terms_;
    Buffer<Float4> bySlot_{device_, 0}; ///< the forces, if the pairs take them along
    std::optional<HostAtoms> onHost_;
    std::optional<Buffer<int>> plainOrder_;
};

} // namespace

const ForceKind meshForces{
    .isIn = [](const RunInput& input) { return input.settings.nonbonded.hasMesh(); },
    .make = makeProvider<Mesh>,
    .nameTerms = [](const RunInput& input,
                    PotentialEnergy& energy) { addMeshTerms(input.settings.nonbonded, energy, 0, 0); }};

} // namespace quadrille
