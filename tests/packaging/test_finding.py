"""How a user's project finds Quadrille, and how Quadrille finds CUDA in NVIDIA's wheels."""

import sys
import sysconfig
from pathlib import Path

import pytest
from installing import BUILD, ROOT, run

USES_THE_LIBRARY = {
    "CXX": (
        "main.cpp",
        "#include <quadrille/quadrille.hpp>\nint main() { quadrille::System none; }",
    ),
    "C": (
        "main.c",
        "#include <quadrille/quadrille.h>\nint main(void) { return !qdr_version(); }",
    ),
    "Fortran": ("main.f90", "end"),
}


@pytest.mark.parametrize(
    "language, more",
    [("CXX", ""), ("C", ""), ("Fortran", ""), ("C", "add_subdirectory(other)")],
)
def test_two_lines_of_cmake_are_enough(installed, tmp_path, language, more):
    name, code = USES_THE_LIBRARY[language]
    (tmp_path / name).write_text(code + "\n")
    (tmp_path / "other").mkdir()
    (tmp_path / "other/CMakeLists.txt").write_text("project(Other CXX)")
    (tmp_path / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.16)
        project(Mine {language})
        {more}
        add_executable(my_program {name})
        find_package(Quadrille REQUIRED)
        target_link_libraries(my_program PRIVATE Quadrille::quadrille)
    """)
    prefix = f"-DCMAKE_PREFIX_PATH={installed.prefix}"
    run("cmake", "-G", "Ninja", "-B", "build", prefix, cwd=tmp_path)
    run("cmake", "--build", "build", cwd=tmp_path)
    run(tmp_path / "build/my_program")


def test_cuda_s_headers_come_from_wheels_if_there_is_no_toolkit(tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.22)
        project(Headers NONE)
        include("{ROOT}/cmake/Cuda.cmake")
        message(STATUS "${{QUADRILLE_HAS_CUDA}} in ${{QUADRILLE_CUDA_INCLUDE_DIR}}")
    """)
    options = [
        "-DCMAKE_DISABLE_FIND_PACKAGE_CUDAToolkit=ON",
        f"-DPython_EXECUTABLE={sys.executable}",
    ]
    output = run("cmake", "-G", "Ninja", "-B", "build", *options, cwd=tmp_path)
    assert f"ON in {sysconfig.get_path('platlib')}/nvidia/cu13/include" in output


@pytest.mark.parametrize(
    "command",
    [
        [Path(sys.executable).with_name("quadrille"), "devices"],
        [sys.executable, "-c", "import quadrille; quadrille.list_devices()"],
    ],
    ids=["command", "package"],
)
def test_nvrtc_is_taken_from_a_wheel_anywhere_on_python_s_path(tmp_path, command):
    driver = BUILD / "tests/hardware/fake_cuda"
    if not (driver / "libcuda.so.1").exists():
        pytest.skip("The fake CUDA driver has not been built.")
    library = tmp_path / "nvidia/cu13/lib/libnvrtc.so.13"
    library.parent.mkdir(parents=True)
    source = tmp_path / "nvrtc.c"
    source.write_text("""
        #include <stdio.h>
        __attribute__((constructor)) void greet(void) { puts("Loaded."); fflush(stdout); }
    """)
    run("cc", "-shared", "-fPIC", source, "-o", library)
    variables = {"LD_LIBRARY_PATH": driver, "CUDA_VISIBLE_DEVICES": 0}
    variables["QUADRILLE_CUDA_PATH"] = (
        ""  # which this process has set by its own import
    )
    assert "Loaded." in run(*command, PYTHONPATH=tmp_path, **variables)
