"""`audit --quick`: puts a launcher before every compile and link, and says which must be real."""

from __future__ import annotations

import os
import shlex
import sys

from buildguard.common import paths
from buildguard.common.files import read_text
from buildguard.common.phrases import counted
from buildguard.measure.buildsystem.build_tool import Run
from buildguard.measure.buildsystem.graph import Edge, Graph
from buildguard.measure.labs import standin
from buildguard.measure.labs.build_programs import ProgramUse, with_ingredients
from buildguard.measure.labs.scratch_driver import Driver
from buildguard.measure.sandbox.scratch import remove
from buildguard.results.causes import StepKind

_HOOK = "CMAKE_PROJECT_INCLUDE_BEFORE"
# It runs last, so that it goes before whatever launcher the project has set, and not in its place.
_MODULE = """\
{chained}
if(COMMAND _buildguard_stand_in OR CMAKE_SOURCE_DIR MATCHES "CMakeFiles/CMake(Tmp|Scratch)")
  return()
endif()
function(_buildguard_stand_in folder)
  get_property(targets DIRECTORY "${{folder}}" PROPERTY BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_property(type TARGET ${{target}} PROPERTY TYPE)
    if(type MATCHES "EXECUTABLE|(STATIC|SHARED|MODULE|OBJECT)_LIBRARY")
      foreach(kind COMPILE LINK)
        get_property(own TARGET ${{target}} PROPERTY RULE_LAUNCH_${{kind}})
        if(kind STREQUAL "COMPILE")
          set(words "compile <LANGUAGE> <SOURCE> <OBJECT>")
        else()
          set(words "link - - <TARGET>")
        endif()
        set_property(TARGET ${{target}} PROPERTY RULE_LAUNCH_${{kind}} [==[{launcher} ]==])
        set_property(TARGET ${{target}} APPEND_STRING PROPERTY RULE_LAUNCH_${{kind}}
          "${{words}} ${{own}}")
      endforeach()
    endif()
  endforeach()
  get_property(below DIRECTORY "${{folder}}" PROPERTY SUBDIRECTORIES)
  foreach(each IN LISTS below)
    _buildguard_stand_in("${{each}}")
  endforeach()
endfunction()
cmake_language(DEFER DIRECTORY "${{CMAKE_SOURCE_DIR}}"
  CALL _buildguard_stand_in "${{CMAKE_SOURCE_DIR}}")
"""


def _users_hook(driver: Driver) -> str | None:
    """What the options give the variable that we need. The last one counts."""
    for text in reversed(driver.options.defines):
        if text.startswith((f"{_HOOK}:", f"{_HOOK}=")):
            return text.partition("=")[2]
    return driver.preset_variables.get(_HOOK)


class Quick:
    """Talks to `standin.py` through the files in its `state` folder."""

    def __init__(self, driver: Driver) -> None:
        self.state = f"{driver.scratch.folder}/quick"
        self.real: set[Edge] = set()
        self.problem = ""
        self._outputs: set[str] = set()
        remove(self.state)
        os.mkdir(self.state)
        if driver.version < (3, 19):
            self.problem = "--quick needs CMake 3.19"
        elif driver.configures_in_build:
            self.problem = "--quick needs a `configure` command apart from the `build` command"
        else:
            self._install_launcher(driver)

    def _install_launcher(self, driver: Driver) -> None:
        users_hook = _users_hook(driver)
        chained = "" if users_hook is None else f"include([==[{users_hook}]==])"
        command = shlex.join([sys.executable, "-ISB", standin.__file__, self.state])
        module = _MODULE.format(chained=chained, launcher=command.replace("$", "$$"))
        self._write("launcher.cmake", module)
        driver.extra_options.append(f"-D{_HOOK}={self.state}/launcher.cmake")

    def _write(self, name: str, text: str) -> None:
        with open(f"{self.state}/{name}", "wb") as file:
            file.write(os.fsencode(text))

    def choose(self, graph: Graph) -> None:
        """Real: precompiled headers, the programs that the build uses, and their ingredients."""
        if self.problem:
            return
        commands = [edge.command for edge in graph.needed if edge.kind == StepKind.COMPILE]
        if commands and not any(self.state in command for command in commands):
            self.problem = f"the project sets {_HOOK}, which --quick needs"
            return
        use = ProgramUse(graph, [paths.parent(self.state)])
        programs = [*use.by_custom_commands(), *use.by_link_commands()]
        headers = [edge.output for edge in graph.edges if edge.is_precompiled_header]
        self.real = with_ingredients(graph, programs + headers)
        self._outputs = {output for edge in self.real for output in edge.outputs}
        self._write(standin.REAL, "\0" + "".join(f"{output}\0" for output in self._outputs))

    def compare_objects(self, wanted: bool) -> None:
        """While on, a source whose preprocessed text changed is compiled, as it was and is."""
        if wanted:
            self._write(standin.COMPARE, "")
        else:
            remove(f"{self.state}/{standin.COMPARE}")

    def give_up(self) -> bool:
        """Makes every step real. Returns whether that changes anything."""
        was_on = not self.problem
        if was_on:
            self.problem = "the build fails with placeholders for objects"
        self._write(standin.REAL, "*")
        return was_on

    @property
    def _fallen_back(self) -> set[str]:
        return set(read_text(f"{self.state}/{standin.FALLEN_BACK}").split("\0")) - {""}

    def without_false_times(self, runs: dict[Edge, Run]) -> dict[Edge, Run]:
        real = self._outputs | self._fallen_back

        def corrected(edge: Edge, run: Run) -> Run:
            is_real = self.problem or edge.kind == StepKind.CUSTOM or edge.output in real
            return run if is_real else run._replace(seconds=None)

        return {edge: corrected(edge, run) for edge, run in runs.items()}

    @property
    def method(self) -> str:
        if self.problem:
            return f"real builds, since {self.problem}"
        compiled = []
        if needed := sum(edge.kind == StepKind.COMPILE for edge in self.real):
            sources = counted(needed, "source")
            compiled.append(f"{sources} of programs that the build runs or of precompiled headers")
        if unfit := len(self._fallen_back):
            compiled.append(f"{counted(unfit, 'source')} for which no placeholder would do")
        real = f" (really compiled: {'; '.join(compiled)})" if compiled else ""
        return f"builds with placeholders, untimed, for compiles and links{real}"
