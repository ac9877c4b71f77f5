// The subcommands. Each has a file of its own, a line here and a row in main.cpp's table.
// They report failure by throwing an Error.
#pragma once

#include "cli/flags/options.h"
#include "comm/job.h"

namespace quadrille::cli {

/// These return the exit status. They start `job`, which the caller ends, or fails.
int mdrun(const CommandLine& line, std::optional<Job>& job);
int runAcceptance(const CommandLine& line, std::optional<Job>& job);
int bench(const CommandLine& line, std::optional<Job>& job);
void devices(const CommandLine& line);
void dump(const CommandLine& line);
/// These return the exit status, and start no job.
int verify(const CommandLine& line, std::optional<Job>& job);
int compare(const CommandLine& line, std::optional<Job>& job);

} // namespace quadrille::cli
