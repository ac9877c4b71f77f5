#include "gpu_utils/cuda/folders.h"

#include <cstdlib>
#include <sstream>

namespace quadrille {

std::vector<std::string> cudaFolders()
{
    const char* variable = std::getenv("QUADRILLE_CUDA_PATH");
    std::istringstream path(variable != nullptr ? variable : "");
    std::vector<std::string> folders;
    for (std::string folder; std::getline(path, folder, ':');)
        if (!folder.empty()) folders.push_back(folder + '/');
    folders.insert(folders.end(), {"", QUADRILLE_TOOLKIT_FOLDER "/"});
    return folders;
}

} // namespace quadrille
