#include "domdec/first_rank.h"
#include "ewald/kernels/points.h"
#include "ewald/mesh_changes.h"
#include "ewald/mesh_transform.h"
#include "ewald/split_keeper.h"
#include "forces/kinds.h"

#include <numeric>

namespace quadrille {
namespace {

/// A periodic range of points along one axis.
struct Span {
    int origin, size;
};

/// The points that atoms between two fractions of a box vector reach. The `present` ones are kept if they
/// will do, since every change has to be told to the owners.
Span spanFor(double low, double high, int period, int order, Span present)
{
    // Kernels round differently, by far less than this many cells.
    constexpr double rounding = 0.25;
    constexpr int spare = 1;
    const double first = std::floor(low * period - rounding), last = std::floor(high * period + rounding);
    const double needed = last - first + order;
    if (!(needed + 2 * spare < period)) return {0, period};
    const auto origin = static_cast<int>(first - period * std::floor(first / period)),
               size = static_cast<int>(needed);
    const bool holds = wrapped(origin + period - present.origin, period) + size <= present.size;
    if (holds && present.size <= size + 4 * spare) return present;
    return {wrapped(origin - spare + period, period), size + 2 * spare};
}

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
          totals_(device_, meshSlotCount, "the energy of the PME mesh")
    {
        if (isPerturbed()) changes_.emplace(setup, order_);
        if (settings_.split) keeper_.emplace(input_, domain_.ranks());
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
        for (MeshDensity& t : terms_) {
            for (int atom = 0; atom < share.homeCount(); ++atom)
                sources[atom] = t.term.sourceOf(share.atoms[atom]);
            t.sources.store(sources);
        }
        if (changes_) changes_->adopt(terms_);
    }

    void prepare(const Steps& steps) override
    {
        if (changes_) changes_->prepare(steps);
    }

    void recharge(const Box& box) override
    {
        setTerms(box);
        adopt();
    }

    void takeCharges(const Buffer<float>& charges) override
    {
        if (MeshDensity* coulomb = coulombDensity())
            device_.copy(coulomb->sources.handle(), charges.handle(), charges.size() * sizeof(float));
    }

    /// Without pair forces to sort them, the atoms are taken as they come.
    void arrange(ForceCall& call) override
    {
        // In a small system the mesh ends after the pairs, and had better not keep their collection waiting.
        if (call.offersToAdd && terms_.size() == 1) {
            bySlot_.makeRoom(call.order.slotCount);
            if (call.work.energies ||
                domain_.topology().homeCount() * device_.traits().sharerCount >= manyAtoms ||
                !domain_.ranks().isAlone())
                call.beside.bySlot = &bySlot_;
        }
        if (call.order.extent) fitWindow(*call.order.extent);
        if (call.order.atomInSlot != nullptr) return;
        if (!domain_.ranks().isAlone()) fitWindow({});
        std::vector<int> atoms(domain_.topology().homeCount());
        std::iota(atoms.begin(), atoms.end(), 0);
        call.order = {&plainOrder_.emplace(device_, atoms), static_cast<int>(atoms.size())};
    }

    void start(const ForceCall& call) override
    {
        AtomOrder atoms = call.order;
        if (settings_.hasDispersionMesh() || changes_) atoms.positionsAndCharges = nullptr;
        const Buffer<MeshWindow>* ownWindow =
            transform_->pieces() != nullptr ? &transform_->pieces()->window() : nullptr;
        onMesh_.locate(call.particles, atoms, window_, ownWindow);
        device_.fork(Stream::Mesh);
        device_.onStream(Stream::Mesh, [&] {
            if (call.work.energies) totals_.zero();
            if (changes_) changes_->start(call, terms_);
            for (MeshDensity& t : terms_)
                onMesh_.spread(t);
        });
    }

    void proceed(const ForceCall& call) override
    {
        device_.onStream(Stream::Mesh, [&] {
            for (MeshDensity& t : terms_)
                solve(call, t);
            if (call.beside.bySlot == &bySlot_) onMesh_.gather(terms_.front(), &bySlot_);
        });
    }

    void add(const ForceCall& call) override
    {
        if (call.beside.bySlot == &bySlot_) return;
        device_.join(Stream::Mesh);
        for (const MeshDensity& t : terms_)
            onMesh_.gather(t);
    }

    void addPotentials(const Particles& /*particles*/, const PotentialSums& potentials) override
    {
        if (const MeshDensity* coulomb = coulombDensity()) onMesh_.addPotentials(*coulomb, potentials);
    }

    [[nodiscard]] std::vector<int> energySlots() const override
    {
        return {coulombMeshSlot, dispersionMeshSlot};
    }

    [[nodiscard]] std::optional<VirialPart> sums() const override
    {
        return VirialPart{&totals_, meshVirialSlot};
    }

    void report(const TotalValues& sums, const Box& /*box*/, PotentialEnergy& energy) override
    {
        addMeshTerms(settings_, energy, sums[coulombMeshSlot], sums[dispersionMeshSlot]);
        energy.linearSlopes[LambdaKind::Coulomb] += sums[coulombSlopeSlot];
        energy.linearSlopes[LambdaKind::Vdw] += sums[dispersionSlopeSlot];
    }

private:
    [[nodiscard]] bool isPerturbed() const { return !input_.topology.perturbations.empty(); }

    [[nodiscard]] MeshDensity* coulombDensity()
    {
        return terms_.empty() || terms_.front().term.isDispersion() ? nullptr : &terms_.front();
    }

    void solve(const ForceCall& call, MeshDensity& density)
    {
        auto& [term, sources, sums, potential, change] = density;
        const bool changes = change && change->isNeeded, takesBoth = changes && transform_->takesBoth();
        transform_->solve(term, sums, call.particles, *tables_, call.work.energies, totals_, potential,
                          takesBoth ? &change->totals : nullptr);
        if (changes && !takesBoth)
            transform_->solve(term, change->sums, call.particles, *tables_, call.work.energies,
                              change->totals, change->potential);
        if (changes_) changes_->addEnergies(call, density, onMesh_, totals_);
    }

    void layOut(const std::array<int, 3>& size)
    {
        size_ = {size[0], size[1], size[2], 0};
        // A search follows, at which each of several ranks finds its own.
        window_ = domain_.ranks().isAlone() ? MeshWindow{size_, {}, size_} : MeshWindow{size_};
        tables_.emplace(device_, size, order_, settings_);
        const Communicator& ranks = domain_.ranks();
        const PathCosts path = costsOfPath(device_.traits().backend, ranks);
        const MeshTask task{size, order_, input_.start.box.volume(), device_.traits(), ranks.size(), path};
        transform_.emplace(device_, size_, chooseOwners(task), ranks, isPerturbed());
        setTerms(input_.start.box);
    }

    void fitWindow(const Region& extent)
    {
        const auto fit = [&](int axis, int period, int& origin, int& size) {
            const Span span = spanFor(extent.low[axis], extent.high[axis], period, order_, {origin, size});
            origin = span.origin;
            size = span.size;
        };
        fit(0, size_.x, window_.origin.x, window_.size.x);
        fit(1, size_.y, window_.origin.y, window_.size.y);
        fit(2, size_.z, window_.origin.z, window_.size.z);
        transform_->pieces()->setWindow(window_);
        makeRoom();
    }

    void makeRoom()
    {
        for (MeshDensity& t : terms_)
            t.makeRoom(window_, !domain_.ranks().isAlone(), transform_->takesBoth());
    }

    /// The box gives only the scale of the sums. Any buffers are kept.
    void setTerms(const Box& box)
    {
        std::vector<MeshTerm> now = fromFirst(domain_.ranks(), [&] {
            return meshTermsOf(input_.topology, settings_, box.volume() / size_.x / size_.y / size_.z);
        });
        if (now.size() < terms_.size()) terms_.clear();
        while (terms_.size() < now.size())
            if (MeshDensity& added = terms_.emplace_back(device_); isPerturbed())
                added.change.emplace(device_);
        for (size_t n = 0; n < now.size(); ++n)
            terms_[n].term = std::move(now[n]);
        makeRoom();
    }

    const NonbondedSettings& settings_;
    int order_; ///< of the splines
    Int4 size_{};
    MeshWindow window_{};
    MeshAtoms onMesh_{{device_, input_, domain_}, order_};
    std::optional<SplitKeeper> keeper_; ///< under a polynomial split
    std::optional<InfluenceTables> tables_;
    std::optional<MeshTransform> transform_;
    Totals totals_;
    std::vector<MeshDensity> terms_;
    Buffer<Float4> bySlot_{device_, 0};  ///< the forces, if the pairs take them along
    std::optional<MeshChanges> changes_; ///< if any atom is perturbed
    std::optional<Buffer<int>> plainOrder_;
};

} // namespace

const ForceKind meshForces{
    .isIn = [](const RunInput& input) { return input.settings.nonbonded.hasMesh(); },
    .make = makeProvider<Mesh>,
    .nameTerms = [](const RunInput& input,
                    PotentialEnergy& energy) { addMeshTerms(input.settings.nonbonded, energy, 0, 0); },
    .slowAs = SlowMesh};

} // namespace quadrille
