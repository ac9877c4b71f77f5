// The subcommands. Each has a file of its own, a line here and a row in main.cpp's table.
// They return the exit status, and report failure by throwing an Error.
#pragma once

#include "cli/flags/options.h"
#include "comm/job.h"

namespace quadrille::cli {

/// These start `job`, which the caller ends, or fails.
int mdrun(const CommandLine& line, std::optional<Job>& job);
int runAcceptance(const CommandLine& line, std::optional<Job>& job);
int bench(const CommandLine& line, std::optional<Job>& job);
/// These start no job, so each process that a launcher starts runs the command on its own.
int devices(const CommandLine& line, std::optional<Job>& job);
int dump(const CommandLine& line, std::optional<Job>& job);
int verify(const CommandLine& line, std::optional<Job>& job);
int compare(const CommandLine& line, std::optional<Job>& job);

} // namespace quadrille::cli
