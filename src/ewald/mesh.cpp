#include "ewald/mesh.h"

#include "ewald/host_atoms.h"
#include "ewald/kernels/atoms.h"
#include "ewald/kernels/points.h"
#include "ewald/loose_exclusions.h"
#include "ewald/mesh_terms.h"
#include "ewald/mesh_transform.h"
#include "generated/ewald_kernels.h"

#include <complex>
#include <numbers>

namespace quadrille {
namespace {

/// For each wave along each axis in turn, 1 over the squared modulus of the spline's Fourier transform.
std::vector<float> sharpeningOf(const MeshSettings& mesh)
{
    const Int4 cube{highestOrder, highestOrder, highestOrder, 0};
    Splines onPoint{};
    findSplines(std::clamp<int>(mesh.order, lowestOrder, highestOrder), {0, 0, 0}, {cube, {}, cube},
                &onPoint);
    std::vector<float> sharpening;
    for (const int size : mesh.size) {
        const auto squaredModulus = [&](int wave) {
            std::complex<double> sum;
            for (int k = 0; k < mesh.order; ++k)
                sum += std::polar<double>(onPoint.weights[k][alongX], 2 * std::numbers::pi * wave * k / size);
            return std::norm(sum);
        };
        // A spline of odd order has none of the shortest wave, which goes by its neighbours instead.
        for (int wave = 0; wave < size; ++wave) {
            const bool isLost = mesh.order % 2 == 1 && 2 * wave == size;
            sharpening.push_back(static_cast<float>(1 / squaredModulus(isLost ? wave - 1 : wave)));
        }
    }
    return sharpening;
}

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

} // namespace

struct Mesh::Parts {
    Parts(Device& device, const NonbondedSettings& settings, const Communicator& ranks)
        : device(device), settings(settings),
          ranks(ranks), mesh{settings.mesh.size[0], settings.mesh.size[1], settings.mesh.size[2], 0},
          window{mesh, {}, mesh},
          atomKernels(device, "ewald/kernels/atoms.h", {{"ORDER", settings.mesh.order}}),
          sharpening(device, sharpeningOf(settings.mesh)), marks(device, sharpening.size()),
          transform(device, mesh, ranks), totals(device, meshSlotCount, "the energy of the PME mesh")
    {
        if (device.traits().backend == Backend::Host)
            onHost.emplace();
        else
            spreading.emplace(device, "ewald/kernels/spreading.h", Defines{{"ORDER", settings.mesh.order}});
    }

    /// Atoms move, and no bound on that is certain, so a rank finds its window anew at every step.
    void fitWindow(const Particles& particles, AtomOrder atoms)
    {
        marks.zero();
        atomKernels.launch(NAMED(markMeshCells), atoms.slotCount, mesh, particles.box, atoms.atomInSlot,
                           particles.positions, marks);
        const std::vector<int> marked = marks.read();
        const auto along = [&](int begin, int size) {
            return rangeAround(std::span(marked).subspan(begin, size), settings.mesh.order);
        };
        std::tie(window.origin.x, window.size.x) = along(0, mesh.x);
        std::tie(window.origin.y, window.size.y) = along(mesh.x, mesh.y);
        std::tie(window.origin.z, window.size.z) = along(mesh.x + mesh.y, mesh.z);
        transform.setWindow(window);
        makeRoom();
    }

    void makeRoom()
    {
        const size_t pointCount = size_t{1} * window.size.x * window.size.y * window.size.z;
        for (TermOnDevice& f : terms) {
            f.sums.makeRoom(pointCount);
            f.potential.makeRoom(pointCount);
        }
    }

    /// Any buffers are kept.
    void setFields(const Topology& whole, const Box& box)
    {
        std::vector<MeshTerm> now = meshTermsOf(whole, settings, box);
        if (now.size() < terms.size()) terms.clear();
        while (terms.size() < now.size())
            terms.push_back({{}, {device, 0}, {device, 0}, {device, 0}});
        for (size_t n = 0; n < now.size(); ++n)
            terms[n].term = std::move(now[n]);
        if (ranks.isAlone()) makeRoom();
    }

    void storeSources(const Topology& share)
    {
        std::vector<float> sources(share.homeCount());
        for (TermOnDevice& f : terms) {
            for (int atom = 0; atom < share.homeCount(); ++atom)
                sources[atom] = f.term.sources[share.globalNumber(atom)];
            f.sources.store(sources);
        }
    }

    Device& device;
    NonbondedSettings settings;
    Communicator ranks;
    Int4 mesh;
    MeshWindow window;
    Program atomKernels;
    std::optional<Program> spreading; ///< on a GPU
    Buffer<float> sharpening;
    Buffer<int> marks;
    MeshTransform transform;
    Totals totals;
    std::vector<TermOnDevice> terms;
    std::optional<HostAtoms> onHost;
    std::optional<LooseExclusions> looseExclusions;
};

Mesh::Mesh(Device& device, const Topology& whole, const NonbondedSettings& settings, const Box& box,
           const Communicator& ranks)
    : parts_(std::make_unique<Parts>(device, settings, ranks))
{
    parts_->setFields(whole, box);
}

Mesh::~Mesh() = default;

void Mesh::adopt(const Topology& share)
{
    Parts& p = *parts_;
    p.storeSources(share);
    if (share.find(Interaction::LooseExclusion)) p.looseExclusions.emplace(p.device, share, p.settings);
}

void Mesh::recharge(const Topology& whole, const Topology& share, const Box& box)
{
    Parts& p = *parts_;
    p.setFields(whole, box);
    p.storeSources(share);
    if (p.looseExclusions) p.looseExclusions->recharge(whole, share);
}

void Mesh::spread(const Particles& particles, AtomOrder atoms)
{
    Parts& p = *parts_;
    const int order = p.settings.mesh.order;
    if (!p.ranks.isAlone()) p.fitWindow(particles, atoms);
    if (p.onHost) p.onHost->locate(particles, atoms, order, p.window);
    p.device.fork(Stream::Mesh);
    p.device.onStream(Stream::Mesh, [&] {
        for (TermOnDevice& f : p.terms) {
            if (p.onHost)
                p.onHost->spread(f.sources, f.term.scale, f.sums);
            else
                p.spreading->launchGroups(
                    spreadOnMesh, (atoms.slotCount + atomsSpreadTogether - 1) / atomsSpreadTogether,
                    order * atomsSpreadTogether, atoms.slotCount, p.window, f.term.scale, particles.box,
                    atoms.atomInSlot, particles.positions, f.sources, f.sums);
        }
    });
}

void Mesh::addForces(Particles& particles, AtomOrder atoms, bool energies, Buffer<ForceSum>* sums)
{
    Parts& p = *parts_;
    p.device.onStream(Stream::Mesh, [&] {
        if (energies) p.totals.zero();
        for (TermOnDevice& f : p.terms)
            p.transform.solve(f.term, f.sums, particles, p.sharpening, energies, p.totals, f.potential);
    });
    if (p.looseExclusions) p.looseExclusions->addForces(particles, sums, energies);
    p.device.join(Stream::Mesh);
    for (const TermOnDevice& f : p.terms)
        if (p.onHost)
            p.onHost->gather(f.sources, f.potential, particles);
        else
            p.atomKernels.launch(NAMED(gatherFromMesh), atoms.slotCount, p.settings.mesh.order, p.window,
                                 particles.box, atoms.atomInSlot, particles.positions, f.sources, f.potential,
                                 particles.forces);
}

MeshEnergies Mesh::energies() const
{
    const Parts& p = *parts_;
    const TotalValues totals = p.totals.read(p.ranks.pooling());
    return {totals[coulombMeshSlot], totals[dispersionMeshSlot], totals.tensor(meshVirialSlot),
            p.looseExclusions ? p.looseExclusions->energies(p.ranks.pooling()) : PairEnergies{}};
}

std::vector<VirialPart> Mesh::virialParts() const
{
    std::vector<VirialPart> parts{{&parts_->totals, meshVirialSlot}};
    if (parts_->looseExclusions) parts.push_back(parts_->looseExclusions->virialPart());
    return parts;
}

} // namespace quadrille
