"""Seeded projects with every kind of step and input, and changes to make to them."""

import os
import re
import time
from dataclasses import dataclass, field

from support import Project, call

_STEP = re.compile(r"(?:Building C object|Linking C (?:executable|static library)|Making) (\S+)")
_COPIES = ("copy", "copy_if_different")


@dataclass
class RandomProject:
    made: Project
    chance: object
    lines: list = field(
        default_factory=lambda: ["cmake_minimum_required(VERSION 3.16)", "project(random C)"]
    )
    inputs: list = field(default_factory=list)  # the files and folders that a user may change
    outputs: list = field(default_factory=list)  # of custom commands

    def create(self):
        binary, outside = self.made.binary, self.made.source.parent / "outside"
        self.lines.append(f"include_directories(. ${{CMAKE_BINARY_DIR}} {outside})")
        headers = [self._input(self.made.source / f"own{n}.h") for n in range(3)] + [
            self._input(outside / "far.h")
        ]
        for number in range(2):
            self.lines.append(f'file(WRITE ${{CMAKE_BINARY_DIR}}/written{number}.h "")')
            headers.append(binary / f"written{number}.h")
        folder = self._input(self.made.source / "assets/first").parent
        self.inputs.append(folder)
        for number in range(5):
            self._custom_command(f"made{number}.h", [*headers, *self.outputs], folder)
        self.lines.append(f"add_custom_target(generate DEPENDS {' '.join(map(str, self.outputs))})")
        for number in range(3):
            self._target(number, headers + self.outputs)
        return self._save()

    def _input(self, path, text="\n"):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        self.inputs.append(path)
        return path

    def _custom_command(self, name, earlier, folder):
        source = self.chance.choice(earlier)
        more = self.chance.sample([*earlier, folder, folder], self.chance.randrange(2))
        self.lines.append(
            f"add_custom_command(OUTPUT {name} COMMAND ${{CMAKE_COMMAND}} -E "
            f"{self.chance.choice(_COPIES)} {source}"
            f' {name} DEPENDS {" ".join(map(str, [source, *more]))} COMMENT "Making {name}")'
        )
        self.outputs.append(self.made.binary / name)

    def _target(self, number, headers):
        sources = []
        for part in range(2):
            included = self.chance.sample(headers, self.chance.randrange(3))
            text = "".join(f'#include "{path.name}"\n' for path in included)
            text += (
                "int main(void) { return 0; }\n"
                if (number, part) == (2, 0)
                else f"int v{number}{part};\n"
            )
            sources.append(self._input(self.made.source / f"s{number}{part}.c", text).name)
        self.lines.append(
            f"add_{'executable' if number == 2 else 'library'}(t{number} {' '.join(sources)})"
        )
        self.lines.append(f"add_dependencies(t{number} generate)")
        self.lines += [
            f"target_link_libraries(t{number} t{n})"
            for n in range(number)
            if self.chance.random() < 0.6
        ]

    def _save(self):
        return self.made.write({"CMakeLists.txt": "\n".join(self.lines) + "\n"})

    def change(self):
        """One of the things that happen between two builds."""
        time.sleep(0.03)  # past a tick of the clock that stamps files
        path = self.chance.choice(self.inputs)
        match self.chance.choice(["touch", "touch", "edit", "edit", "delete", "flag", "configure"]):
            case "edit" if path.is_file():
                path.write_text(path.read_text() + "/* more */\n")
            case "touch" | "edit":
                os.utime(path)
            case "delete":
                self.chance.choice(
                    [*self.outputs, *sorted(self.made.binary.rglob("*.c.o"))]
                ).unlink(missing_ok=True)
            case "flag":
                self.lines.append(
                    f"target_compile_definitions(t{self.chance.randrange(3)} PRIVATE "
                    f"F{len(self.lines)})"
                )
                call("cmake", self._save().binary, cwd=self.made.source)
            case "configure":
                call("cmake", self.made.binary, cwd=self.made.source)
        time.sleep(0.03)

    def build(self):
        """The names of what a real build makes."""
        log = call("cmake", "--build", self.made.binary, cwd=self.made.source).stdout
        return {path.rpartition("/")[2] for path in _STEP.findall(log)}
