#include "support/gromacs.h"

#include "core/errors.h"

#include <sys/wait.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <map>
#include <sstream>

namespace quadrille::test {
namespace {

namespace fs = std::filesystem;

std::string shellWord(std::string_view text)
{
    std::string word = "'";
    for (const char letter : text)
        word += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
    return word + "'";
}

CommandResult runTool(const ScratchFolder& folder, const std::string& program,
                      const std::vector<std::string>& arguments, std::string_view input)
{
    std::vector<std::string> words = {"env", "GMX_MAXBACKUP=-1", program, "-quiet"};
    words.insert(words.end(), arguments.begin(), arguments.end());
    CommandResult result = runCommand(folder, words, input);
    if (result.status != 0)
        throw Error("`{} {}` (package gromacs) failed with status {}:\n{}{}", program, arguments.at(0),
                    result.status, result.out, result.err);
    return result;
}

/// grompp rejects an option that is given twice, so only the last line for each is kept.
std::string withoutRepeats(const std::string& mdp)
{
    std::map<std::string, std::string> lineOfOption;
    std::istringstream lines(mdp);
    for (std::string line; std::getline(lines, line);) {
        std::string option;
        for (const unsigned char letter : line.substr(0, line.find('=')))
            if (std::isalnum(letter)) option += static_cast<char>(std::tolower(letter));
        lineOfOption[option] = line;
    }
    std::string text;
    for (const auto& [option, line] : lineOfOption)
        text += line + '\n';
    return text;
}

} // namespace

ScratchFolder::ScratchFolder()
{
    std::string name = fs::temp_directory_path() / "quadrille-test-XXXXXX";
    if (!mkdtemp(name.data())) throw Error("Can't create {}.", name);
    path_ = name;
}

ScratchFolder::~ScratchFolder()
{
    std::error_code ignored;
    fs::remove_all(path_, ignored);
}

std::string readFile(const fs::path& path)
{
    std::string content(fs::file_size(path), '\0');
    if (!std::ifstream(path, std::ios::binary).read(content.data(), std::ssize(content)))
        throw Error("Can't read {}.", path.string());
    return content;
}

void writeFile(const fs::path& path, std::string_view content)
{
    if (!(std::ofstream(path, std::ios::binary) << content << std::flush))
        throw Error("Can't write {}.", path.string());
}

fs::path dataFile(const std::string& name)
{
    // Tests that were copied to another machine run at the top of a copy of the repository.
    return (fs::exists(TEST_DATA) ? fs::path(TEST_DATA) : fs::absolute("tests/data")) / name;
}

CommandResult runCommand(const ScratchFolder& folder, const std::vector<std::string>& words,
                         std::string_view input)
{
    const ScratchFolder streams; // apart, so that `folder` holds only what the command makes
    writeFile(streams / "in", input);
    std::string command = "cd " + shellWord(folder.path().string()) + " && exec";
    for (const std::string& word : words)
        command.append(" ").append(shellWord(word));
    command += fmt::format(" <{0}/in >{0}/out 2>{0}/err", shellWord(streams.path().string()));
    const int status = std::system(command.c_str());
    return {WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status), readFile(streams / "out"),
            readFile(streams / "err")};
}

CommandResult gmx(const ScratchFolder& folder, const std::vector<std::string>& arguments,
                  std::string_view input)
{
    return runTool(folder, "gmx", arguments, input);
}

fs::path grompp(const ScratchFolder& folder, const std::string& system, const GromppOptions& options)
{
    writeFile(folder / "grompp.mdp", withoutRepeats(readFile(dataFile("base.mdp")) + options.mdp));
    const std::string structure = dataFile(system + ".gro"), topology = dataFile(system + ".top");
    const std::string reference = options.reference.empty() ? structure : options.reference;
    std::vector<std::string> arguments = {"grompp",       "-f",       "grompp.mdp", "-c",     structure,
                                          "-r",           reference,  "-p",         topology, "-o",
                                          options.output, "-maxwarn", "10"};
    arguments.insert(arguments.end(), options.arguments.begin(), options.arguments.end());
    runTool(folder, options.program, arguments, "");
    return folder / options.output;
}

std::vector<double> energyTerm(const ScratchFolder& folder, const std::string& edr, const std::string& name)
{
    std::string selection = name;
    std::ranges::replace(selection, ' ', '-');
    const ScratchFolder output;
    gmx(folder, {"energy", "-f", edr, "-o", output / "term.xvg", "-xvg", "none", "-dp"}, selection + "\n\n");
    std::vector<double> values;
    std::istringstream lines(readFile(output / "term.xvg"));
    for (std::string line; std::getline(lines, line);) {
        std::istringstream columns(line);
        double time = 0, value = 0, another = 0;
        if (!(columns >> time >> value) || columns >> another)
            throw Error("'{}' does not select one finite term of {}.", name, edr);
        values.push_back(value);
    }
    return values;
}

} // namespace quadrille::test
