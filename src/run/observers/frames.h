// The outputs of coordinates.
#pragma once

#include "fileio/structure_file.h"
#include "fileio/trr.h"
#include "fileio/xtc.h"
#include "run/run.h"

#include <future>

namespace quadrille {

class TrrOutput : public Observer {
public:
    static bool isWanted(const RunInput& input, const RunOptions& /*options*/)
    {
        const OutputSettings& every = input.settings.output;
        return input.settings.minimises() || every.positions > 0 || every.velocities > 0 || every.forces > 0;
    }
    explicit TrrOutput(const OutputStart& start)
        : settings_(start.input.settings), trr_(start.path, start.keptBytes)
    {
    }

    void observe(const Report& report) override
    {
        const DueOutputs& due = report.due;
        if (!report.frame || !(due.positions || due.velocities || due.forces)) return;
        // The frame may hold more, for the other files.
        const Frame& frame = *report.frame;
        Frame asked{frame.step, frame.time, frame.box};
        if (due.positions) asked.positions = frame.positions;
        if (due.velocities) asked.velocities = frame.velocities;
        if (due.forces) asked.forces = frame.forces;
        trr_.write(asked, settings_.lambdasAt(frame.step, report.biases.lambdaState)[LambdaKind::Rest]);
    }
    const OutputFile* file() override { return &trr_.file(); }

private:
    const RunSettings& settings_;
    TrrWriter trr_;
};

/// A frame is compressed and written while the run goes on, so a later call reports its failure.
class XtcOutput : public Observer {
public:
    static bool isWanted(const RunInput& input, const RunOptions& /*options*/)
    {
        return input.settings.output.compressed > 0;
    }
    explicit XtcOutput(const OutputStart& start)
        : settings_(start.input.settings.output),
          xtc_(start.path, settings_.compressedPrecision, start.keptBytes)
    {
    }

    void observe(const Report& report) override
    {
        if (writing_.valid() &&
            (report.compressed || writing_.wait_for(std::chrono::seconds(0)) == std::future_status::ready))
            writing_.get();
        if (!report.frame || !report.compressed) return;
        writing_ = std::async(std::launch::async, &XtcOutput::write, this, report.compressed,
                              Frame{report.frame->step, report.frame->time, report.frame->box});
    }
    const OutputFile* file() override
    {
        if (writing_.valid()) writing_.get();
        return &xtc_.file();
    }

private:
    void write(const std::function<std::vector<Vec3>()>& positions, Frame frame)
    {
        std::vector<Vec3> all = positions();
        for (const int atom : settings_.compressedAtoms)
            frame.positions.push_back(all[atom]);
        if (settings_.compressedAtoms.empty()) frame.positions = std::move(all);
        xtc_.write(frame);
    }

    const OutputSettings& settings_;
    XtcWriter xtc_;
    std::future<void> writing_;
};

class FinalStructure : public Observer {
public:
    static bool isWanted(const RunInput& input, const RunOptions& options)
    {
        return options.finalConfiguration && !options.isRerun() &&
               (input.settings.minimises() || input.settings.stepCount >= 0);
    }
    explicit FinalStructure(const OutputStart& start) : input_(start.input), path_(start.path) {}

    void observe(const Report& report) override
    {
        if (!report.frame || !report.due.last) return;
        if (!input_.settings.driving.deforms()) return writeStructure(path_, input_.topology, *report.frame);
        // Molecules are not made whole, as each velocity belongs to the image that its atom is in.
        Topology unjoined = input_.topology;
        unjoined.periodicMolecules = true;
        writeStructure(path_, unjoined, *report.frame);
    }

private:
    const RunInput& input_;
    std::filesystem::path path_;
};

} // namespace quadrille
