"""The Fortran module has all of quadrille.h, and can be used."""

import re

from installing import ROOT, run

INCLUDES = ROOT / "src/api/include/quadrille"
HEADER = re.sub(r"(?s)/\*.*?\*/", "", (INCLUDES / "quadrille.h").read_text())
MODULE = re.sub(r"&\n *|!.*", "", (INCLUDES / "quadrille.f90").read_text())

TYPES = {
    "int": "integer(c_int)",
    "int64_t": "integer(c_int64_t)",
    "float": "real(c_float)",
    "double": "real(c_double)",
    "char": "character(kind=c_char)",
}


def functions_in_c():
    """With callbacks. Each has its parameters' types by name."""
    found = re.findall(r"\b(qdr_\w+)\)?\(([^)]*)\);", HEADER)
    return {
        function: {
            name: re.sub(r" ?const ?", "", kind)
            for kind, name in re.findall(r"(\w[\w *]*) (\w+)(?:,|$)", parameters)
        }
        for function, parameters in found
    }


def bindings_in_fortran():
    """Each has its arguments' types by name, with ", value" if they are passed so."""
    bindings = {}
    pattern = r"(?s)(\w+)\(([\w, ]*)\) bind\(c(?:, name='(\w+)')?\)(.*?)\n *end "
    for own_name, arguments, name, body in re.findall(pattern, MODULE):
        types = {}
        for declaration, variables in re.findall(r"(\S.*) :: (.*)", body):
            kind = re.sub(r", (intent\(\w+\)|optional)", "", declaration)
            types |= dict.fromkeys(re.findall(r"[a-z]\w*", variables), kind)
        bindings[name or own_name] = {
            a: types[a] for a in re.findall(r"\w+", arguments)
        }
    return bindings


def ways_to_pass(kind):
    if kind.endswith("**"):
        return {"type(c_ptr)"}
    if kind == "void*":
        return {"type(c_ptr), value", "type(*)"}
    if kind.startswith("qdr_"):
        return {"type(c_ptr), value" if kind.endswith("*") else f"procedure({kind})"}
    return {TYPES[kind[:-1]] if kind.endswith("*") else f"{TYPES[kind]}, value"}


def test_each_function_is_bound_as_c_declares_it():
    functions, bindings = functions_in_c(), bindings_in_fortran()
    assert set(functions) >= set(re.findall(r"\b(qdr_\w+)\(", HEADER))
    for function, parameters in functions.items():
        assert list(bindings[function]) == list(parameters), function
        for name, kind in parameters.items():
            assert bindings[function][name] in ways_to_pass(kind), (function, name)


def test_each_name_is_public_and_each_constant_has_its_value(tmp_path):
    """A wrong value divides by zero, which does not compile."""
    constants = dict(re.findall(r"\b(QDR_\w+) =\s+([^,}\s]+)", HEADER))
    assert set(constants) == set(re.findall(r"\bQDR_\w+", HEADER))
    lines = [f"use quadrille, only: {name}" for name in [*functions_in_c(), *constants]]
    lines += [f"print *, 1 / merge(1, 0, {n} == {v})" for n, v in constants.items()]
    (tmp_path / "names.f90").write_text("\n".join([*lines, "end"]))
    sources = INCLUDES / "quadrille.f90", "names.f90"
    run("gfortran", "-fsyntax-only", *sources, cwd=tmp_path)


def test_a_project_of_fortran_alone_uses_it(installed, with_tpr):
    (with_tpr / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.22)
        project(User Fortran)
        find_package(Quadrille REQUIRED)
        add_executable(user {ROOT}/tests/packaging/use_module.f90)
        target_link_libraries(user PRIVATE Quadrille::fortran)
    """)
    prefix = f"-DCMAKE_PREFIX_PATH={installed.prefix}"
    run("cmake", "-G", "Ninja", "-B", "build", prefix, cwd=with_tpr)
    run("cmake", "--build", "build", cwd=with_tpr)
    run("build/user", cwd=with_tpr)
    assert {log.parent.name for log in with_tpr.glob("*/run.log")} == {"a", "longer"}
