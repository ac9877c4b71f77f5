"""Tells the engine where pip has put NVRTC and cuFFT.

The `quadrille` command runs this file by itself, so it imports nothing of the package.
"""

import os
import sys

# In NVIDIA's wheels for CUDA 13, and in those for CUDA 12.
_FOLDERS = ("nvidia/cu13/lib", "nvidia/cuda_nvrtc/lib", "nvidia/cufft/lib")


def extend_cuda_path() -> None:
    """Adds those that are on Python's path to QUADRILLE_CUDA_PATH, after the user's."""
    places = [os.path.join(site, folder) for site in sys.path for folder in _FOLDERS]
    if found := [os.path.abspath(place) for place in places if os.path.isdir(place)]:
        given = os.environ.get("QUADRILLE_CUDA_PATH", "").split(":")
        folders = dict.fromkeys(filter(None, given + found))
        os.environ["QUADRILLE_CUDA_PATH"] = ":".join(folders)
