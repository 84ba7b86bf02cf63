"""`audit --quick`: puts a launcher before every compile and link, and tells it which of them must be real."""

from __future__ import annotations

import os
import re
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
        set_property(TARGET ${{target}} APPEND_STRING PROPERTY RULE_LAUNCH_${{kind}} "${{words}} ${{own}}")
      endforeach()
    endif()
  endforeach()
  get_property(below DIRECTORY "${{folder}}" PROPERTY SUBDIRECTORIES)
  foreach(each IN LISTS below)
    _buildguard_stand_in("${{each}}")
  endforeach()
endfunction()
cmake_language(DEFER DIRECTORY "${{CMAKE_SOURCE_DIR}}" CALL _buildguard_stand_in "${{CMAKE_SOURCE_DIR}}")
"""


class Quick:
    def __init__(self, driver: Driver) -> None:
        self.state = f"{driver.scratch.folder}/quick"
        self.real: set[Edge] = set()
        self.problem = ""
        self._outputs: set[str] = set()
        remove(self.state)
        os.mkdir(self.state)
        if driver.version < (3, 19):
            self.problem = "stand-ins need CMake 3.19"
        elif driver.configures_in_build:
            self.problem = "stand-ins need a `configure` command apart from the `build` command"
        else:
            own = [
                text.partition("=")[2]
                for text in driver.options.defines
                if re.match(f"{_HOOK}[:=]", text)
            ]
            own = own or [value for name, value in driver.preset_variables.items() if name == _HOOK]
            launcher = shlex.join([sys.executable, "-ISB", standin.__file__, self.state]).replace(
                "$", "$$"
            )
            chained = "".join(f"include([==[{path}]==])" for path in own[-1:])
            self._write("launcher.cmake", _MODULE.format(chained=chained, launcher=launcher))
            driver.extra.append(f"-D{_HOOK}={self.state}/launcher.cmake")

    def _write(self, name: str, text: str) -> None:
        with open(f"{self.state}/{name}", "wb") as file:
            file.write(os.fsencode(text))

    def choose(self, graph: Graph) -> None:
        """Real: the programs that the build runs or reads, what they are made from, and precompiled headers."""
        commands = [edge.command for edge in graph.needed if edge.kind == StepKind.COMPILE]
        if not self.problem and commands and not any(self.state in command for command in commands):
            self.problem = f"the project sets {_HOOK}, which the stand-ins need"
        if self.problem:
            return
        use = ProgramUse(graph, [paths.parent(self.state)])
        headers = [edge.output for edge in graph.edges if edge.is_precompiled_header]
        self.real = with_ingredients(
            graph, [*use.by_custom_commands(), *use.by_link_commands(), *headers]
        )
        self._outputs = {output for edge in self.real for output in edge.outputs}
        self._write("real", "\0" + "".join(f"{output}\0" for output in self._outputs))

    def compare_objects(self, wanted: bool) -> None:
        """While this is on, a source whose preprocessed text changed is really compiled, before and after."""
        self._write("compare", "") if wanted else remove(f"{self.state}/compare")

    def give_up(self) -> bool:
        was_on, self.problem = not self.problem, self.problem or "the build fails with stand-ins"
        self._write("real", "*")
        return was_on

    @property
    def _fallen_back(self) -> set[str]:
        return set(read_text(f"{self.state}/fallen-back").split("\0")) - {""}

    def without_false_times(self, runs: dict[Edge, Run]) -> dict[Edge, Run]:
        real = self._outputs | self._fallen_back

        def is_real(edge: Edge) -> bool:
            return bool(self.problem) or edge.kind == StepKind.CUSTOM or edge.output in real

        return {
            edge: run if is_real(edge) else run._replace(seconds=None) for edge, run in runs.items()
        }

    @property
    def method(self) -> str:
        if self.problem:
            return f"real builds, since {self.problem}"
        needed = sum(edge.kind == StepKind.COMPILE for edge in self.real)
        parts = [
            f"{counted(needed, 'source')} of programs that the build runs or of precompiled headers"
            * bool(needed),
            f"{counted(len(self._fallen_back), 'source')} that no stand-in fits"
            * bool(self._fallen_back),
        ]
        real = f" (really compiled: {'; '.join(filter(None, parts))})" if any(parts) else ""
        return f"builds with stand-ins, untimed, for compiles and links{real}"
