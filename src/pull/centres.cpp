#include "pull/centres.h"

#include "core/errors.h"
#include "pull/kernels/pull.h"

namespace quadrille {
namespace {

/// More stripes spare the threads that add some waiting, but one thread has to read them all.
int stripeCountFor(const PullPlan& plan)
{
    constexpr int membersInStripe = 1024, mostStripes = 32;
    std::vector<int> counts(plan.groups.size());
    for (const Member& member : plan.members)
        ++counts[member.group];
    return std::min(std::ranges::max(counts) / membersInStripe + 1, mostStripes);
}

} // namespace

Centres::Centres(Device& device, const Domain& domain, const PullPlan& plan, bool followsCentres,
                 Buffer<Trouble>& troubles)
    : plans(device, plan.groups), centres(device, plan.groups.size()),
      anchors(device, 2 * plan.groups.size()), atoms{.starts{device, 0}, .members{device, 0}},
      domain_(domain), plan_(plan), followsCentres_(followsCentres), troubles_(troubles),
      program_(device, "pull/kernels/pull.h"), groupChunks_{.members{device, 0}}, cylinderChunks_{.members{
                                                                                      device, 0}},
      groupSums_(device, domain.ranks(), plan.firstCylinder, stripeCountFor(plan)),
      localPbcAtoms_(device, plan.firstCylinder)
{
    if (plan.firstCylinder < plan.groupCount())
        cylinderSums_.emplace(device, domain.ranks(), plan.groupCount() - plan.firstCylinder,
                              stripeCountFor(plan));
    if (!domain.ranks().isAlone() && std::ranges::count(plan.groups, nearestCentre, &GroupPlan::kind) > 0)
        pbcAtoms_.emplace(device, domain.ranks(), plan.firstCylinder, 1);
}

void Centres::Chunks::assign(std::span<const Member> all)
{
    std::vector<Member> padded;
    for (size_t n = 0; n < all.size(); ++n) {
        padded.push_back(all[n]);
        const bool endsGroup = n + 1 == all.size() || all[n + 1].group != all[n].group;
        while (endsGroup && padded.size() % membersInChunk != 0)
            padded.push_back({all[n].atom, all[n].group, 0});
    }
    count = static_cast<int>(padded.size() / membersInChunk);
    members.store(padded);
}

void Centres::adopt()
{
    std::vector<Member> own;
    for (const Member& member : plan_.members)
        if (const int atom = domain_.homeNumberOf(member.atom); atom >= 0)
            own.push_back({atom, member.group, member.share});
    const auto ofCylinders = std::ranges::lower_bound(own, plan_.firstCylinder, {}, &Member::group);
    groupChunks_.assign({own.begin(), ofCylinders});
    cylinderChunks_.assign({ofCylinders, own.end()});

    std::ranges::stable_sort(own, {}, &Member::atom);
    std::vector<int> starts;
    for (int n = 0; n <= std::ssize(own); ++n)
        if (n == 0 || n == std::ssize(own) || own[n].atom != own[n - 1].atom) starts.push_back(n);
    atoms.count = static_cast<int>(starts.size()) - 1;
    atoms.starts.store(starts);
    atoms.members.store(own);

    std::vector<int> pbcAtoms(plan_.firstCylinder, -1);
    for (int group = 0; group < plan_.firstCylinder; ++group)
        if (plan_.groups[group].kind == nearestCentre)
            pbcAtoms[group] = domain_.homeNumberOf(plan_.groups[group].pbcAtom);
    localPbcAtoms_.write(pbcAtoms);
}

void Centres::anchor(const Particles& particles)
{
    if (!followsCentres_) return;
    offerPbcAtoms(particles);
    takePbcAtoms();
    sum(particles, /*isOnAtoms=*/domain_.ranks().isAlone(), nullptr, /*isWatched=*/false);
    program_.launch(NAMED(anchorOnCentres), plan_.firstCylinder, centres, anchors);
}

std::vector<double> Centres::anchorsAt(std::int64_t step) const
{
    const std::vector<Float4> all = anchors.read();
    std::vector<double> numbers;
    for (int group = 0; group < plan_.firstCylinder; ++group) {
        const Float4 x = all[anchorPlace(group, step)];
        numbers.insert(numbers.end(), {x.x, x.y, x.z});
    }
    return numbers;
}

void Centres::setAnchors(std::span<const double> numbers)
{
    if (std::ssize(numbers) != std::int64_t{3} * plan_.firstCylinder)
        throw InputError("The checkpoint is of a run with other pull groups.");
    std::vector<Float4> all;
    for (size_t n = 0; n < numbers.size(); n += 3)
        all.insert(all.end(), 2, toFloat4({numbers[n], numbers[n + 1], numbers[n + 2]}));
    anchors.write(all);
}

void Centres::start(const Particles& particles)
{
    if (!followsCentres_) offerPbcAtoms(particles);
}

void Centres::finish(const Particles& particles, const Buffer<Float4>* velocities)
{
    if (!followsCentres_) takePbcAtoms();
    sum(particles, !followsCentres_ && domain_.ranks().isAlone(), velocities,
        /*isWatched=*/velocities == nullptr);
}

void Centres::offerPbcAtoms(const Particles& particles)
{
    if (!pbcAtoms_) return;
    program_.launch(NAMED(offerAnchors), plan_.firstCylinder, pbcAtoms_->ownShape(), localPbcAtoms_,
                    particles.positions, pbcAtoms_->own());
    pbcAtoms_->start();
}

void Centres::takePbcAtoms()
{
    if (!pbcAtoms_) return;
    pbcAtoms_->finish();
    program_.launch(NAMED(takeAnchors), plan_.firstCylinder, pbcAtoms_->allShape(), pbcAtoms_->all(),
                    anchors);
}

void Centres::sum(const Particles& particles, bool isOnAtoms, const Buffer<Float4>* velocities,
                  bool isWatched)
{
    program_.launch(NAMED(sumMembers), groupChunks_.count, groupSums_.ownShape(), isOnAtoms,
                    velocities != nullptr, groupChunks_.members, plans, anchors, particles.positions,
                    velocities != nullptr ? *velocities : particles.positions, particles.box,
                    groupSums_.own(), particles.status);
    groupSums_.pool();
    program_.launch(NAMED(findCentres), plan_.firstCylinder, groupSums_.allShape(), isOnAtoms, isWatched,
                    groupSums_.all(), plans, anchors, particles.positions, particles.box, centres,
                    plan_.coordinateCount(), troubles_, particles.status);
}

void Centres::findCylinders(const Particles& particles, PullTask task,
                            const Buffer<CoordinatePlan>& coordinates, const Buffer<float>& references)
{
    if (!cylinderSums_) return;
    program_.launch(NAMED(sumCylinders), cylinderChunks_.count, task, cylinderSums_->ownShape(),
                    plan_.firstCylinder, cylinderChunks_.members, plans, coordinates, references, centres,
                    particles.positions, particles.box, cylinderSums_->own(), particles.status);
    cylinderSums_->pool();
    program_.launch(NAMED(findCylinderCentres), plan_.groupCount() - plan_.firstCylinder, task,
                    cylinderSums_->allShape(), plan_.firstCylinder, cylinderSums_->all(), plans, coordinates,
                    references, particles.box, centres, troubles_, particles.status);
}

} // namespace quadrille
