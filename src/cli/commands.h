// The subcommands. Each has a file of its own, a line here and a row in main.cpp's table.
// They report failure by throwing an Error.
#pragma once

#include "cli/options.h"
#include "comm/job.h"

namespace quadrille::cli {

void mdrun(const CommandLine& line, const Job& job);
void bench(const CommandLine& line);
void devices(const CommandLine& line);

} // namespace quadrille::cli
