#include "fileio/edr.h"

#include "core/errors.h"
#include "fileio/dhdl_blocks.h"
#include "fileio/energy_columns.h"
#include "fileio/input_file.h"
#include "fileio/tpr/cursor.h"
#include "fileio/xdr.h"

#include <limits>
#include <map>

namespace quadrille {
namespace {

constexpr int fileMagic = -55555, fileVersion = 5;

void encodeShapes(XdrEncoder& out, std::span<const EnergyBlock> blocks)
{
    out.int32(std::ssize(blocks));
    for (const auto& [id, arrays] : blocks) {
        out.int32(id);
        out.int32(std::ssize(arrays));
        for (const EnergyBlock::Array& array : arrays) {
            out.int32(static_cast<int>(array.index()));
            out.int32(std::visit([](const auto& values) { return std::ssize(values); }, array));
        }
    }
}

void encodeContents(XdrEncoder& out, std::span<const EnergyBlock> blocks)
{
    const auto encode = [&]<typename Number>(const std::vector<Number>& values) {
        for (const Number value : values) {
            if constexpr (std::is_integral_v<Number>)
                sizeof value == 4 ? out.int32(value) : out.int64(value);
            else
                sizeof value == 4 ? out.float32(value) : out.float64(value);
        }
    };
    for (const EnergyBlock& block : blocks)
        for (const EnergyBlock::Array& array : block.arrays)
            std::visit(encode, array);
}

std::vector<EnergyBlock> nmrBlocks(const NmrSamples& nmr)
{
    enum { Orientations, PresentOrientations, OrderTensors, Distances };
    std::vector<EnergyBlock> blocks;
    if (!nmr.orientations.empty())
        blocks = {{Orientations, {nmr.orientations}},
                  {PresentOrientations, {nmr.presentOrientations}},
                  {OrderTensors, {nmr.orderTensors}}};
    if (!nmr.distances.empty()) blocks.push_back({Distances, {nmr.distances, nmr.inverseCubes}});
    return blocks;
}

} // namespace

std::vector<std::string> readEnergyNames(const std::filesystem::path& path)
{
    constexpr std::int64_t longestHeader = 1 << 24;
    return namingFile(path, [&] {
        const std::string start = readBytes(path, 0, std::min(sizeOfFile(path), longestHeader));
        tpr::Cursor in(start);
        in.remedy = "";
        in.require(in.integer() == fileMagic && in.integer() == fileVersion, "it is not an energy file");
        std::vector<std::string> names(in.count("ii"));
        for (std::string& name : names) {
            name = presentName(std::string(in.opaque()));
            in.opaque(); // the unit
        }
        return names;
    });
}

EdrWriter::EdrWriter(const std::filesystem::path& path, const RunSettings& settings, EnergyHistory history,
                     std::int64_t keptBytes, std::vector<std::string> names)
    : names_(std::move(names)), file_(path, keptBytes), timeStep_(settings.timeStep),
      energyInterval_(settings.energyInterval), hasHeader_(keptBytes > 0), history_(std::move(history))
{
    if (hasDhdlBlocks(settings)) dhdl_.emplace(settings);
    history_.dhdl.columns.resize(dhdl_ ? dhdl_->columns.size() : 0);
}

void EdrWriter::placeColumns(std::span<const EnergyTerm> terms)
{
    // Names may repeat, as when the groups A and B-C, and A-B and C, make two pairs.
    const bool takesAll = names_.empty();
    std::multimap<std::string_view, size_t> unplaced;
    for (size_t n = 0; n < terms.size(); ++n) {
        unplaced.emplace(terms[n].name, n);
        if (takesAll) names_.push_back(terms[n].name);
    }
    for (const std::string& name : names_) {
        const auto found = unplaced.lower_bound(name);
        if (found == unplaced.end() || found->first != name)
            throw OutputError("Can't write {}: the run has no term {}.", file_.path().string(), name);
        places_.push_back(found->second);
        unplaced.erase(found);
    }
    for (std::vector<double>* byColumn :
         {&values_, &history_.whole.sums, &history_.unwritten.sums, &history_.squaredDeviations})
        byColumn->resize(names_.size());
    if (hasHeader_) return;

    // The first frame may be far off, and whoever appends to the file before then expects the names in it.
    XdrEncoder out;
    out.int32(fileMagic);
    out.int32(fileVersion);
    out.int32(std::ssize(places_));
    for (const size_t place : places_) {
        out.string(terms[place].name);
        out.string(terms[place].unit);
    }
    file_.write(out.bytes());
}

void EdrWriter::sampleLambdas(const DhdlTable& table, const Energies& energies)
{
    constexpr double greatest = std::numeric_limits<float>::max();
    auto& [firstTime, columns] = history_.dhdl;
    for (size_t n = 0; const double value : table.rowOf(energies)) {
        if (columns[n].empty()) firstTime = energies.time;
        columns[n++].push_back(static_cast<float>(std::clamp(value, -greatest, greatest)));
    }
}

void EdrWriter::observe(const Energies& energies)
{
    if (dhdl_ && dhdl_->isDue(energies.step)) sampleLambdas(*dhdl_, energies);
    const std::vector<EnergyTerm> terms = columnsOf(energies);
    if (places_.empty()) placeColumns(terms);
    for (size_t n = 0; n < places_.size(); ++n)
        values_[n] = terms[places_[n]].value;
    if (energyInterval_ == 0 || energies.step % energyInterval_ != 0) return;

    // Welford's update, which loses no digits to a large mean.
    const auto earlier = static_cast<double>(history_.unwritten.sampleCount++);
    ++history_.whole.sampleCount;
    for (size_t n = 0; n < values_.size(); ++n) {
        const double deviation = earlier > 0 ? values_[n] - history_.unwritten.sums[n] / earlier : 0;
        history_.squaredDeviations[n] += deviation * deviation * earlier / (earlier + 1);
        history_.unwritten.sums[n] += values_[n];
        history_.whole.sums[n] += values_[n];
    }
}

void EdrWriter::writeFrame(std::int64_t step, double time, size_t termCount,
                           std::span<const EnergyBlock> blocks)
{
    XdrEncoder out;
    const EnergyHistory::Stretch& unwritten = history_.unwritten;
    constexpr double precisionProbe = -2e10; // readers tell single from double precision by it
    constexpr int frameMagic = -7777777, bytesPerColumn = 16;
    const bool hasSums = unwritten.sampleCount > 1;
    out.float32(precisionProbe);
    out.int32(frameMagic);
    out.int32(fileVersion);
    out.float64(time);
    out.int64(step);
    out.int32(hasSums ? unwritten.sampleCount : 0);
    out.int64(std::max<std::int64_t>(step + 1 - unwritten.firstStep, 1));
    out.float64(timeStep_);
    out.int32(static_cast<int>(termCount));
    out.int32(0); // reserved
    encodeShapes(out, blocks);
    out.int32(static_cast<std::int64_t>(termCount) * bytesPerColumn);
    out.int64(0); // reserved
    for (size_t n = 0; n < termCount; ++n) {
        out.float32(values_[n]);
        if (!hasSums) continue;
        out.float32(history_.squaredDeviations[n]);
        out.float32(unwritten.sums[n]);
    }
    encodeContents(out, blocks);
    file_.write(out.bytes());
}

void EdrWriter::writeAlone(std::int64_t step, double time, const NmrSamples& nmr)
{
    const std::vector<EnergyBlock> blocks = nmrBlocks(nmr);
    if (!blocks.empty() && history_.unwritten.firstStep > history_.whole.firstStep)
        writeFrame(step, time, 0, blocks);
}

void EdrWriter::write(const Energies& energies, std::span<const std::vector<float>> awhArrays,
                      const NmrSamples& nmr)
{
    observe(energies);
    std::vector<EnergyBlock> blocks = nmrBlocks(nmr);
    if (dhdl_) std::ranges::move(dhdlBlocks(*dhdl_, history_.dhdl, timeStep_), std::back_inserter(blocks));
    constexpr int awhBlock = 7;
    if (!awhArrays.empty()) blocks.push_back({awhBlock, {awhArrays.begin(), awhArrays.end()}});
    writeFrame(energies.step, energies.time, names_.size(), blocks);

    for (std::vector<float>& samples : history_.dhdl.columns)
        samples.clear();
    history_.unwritten = {energies.step + 1, 0, std::vector<double>(names_.size())};
    std::ranges::fill(history_.squaredDeviations, 0);
}

} // namespace quadrille
