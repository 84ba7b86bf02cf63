"""The launcher of `audit --quick`: preprocesses in place of a compile, and writes a digest in place of a link.

It runs once for each step, so it is a script of its own that imports next to nothing.

Usage: standin.py STATE_FOLDER (compile LANGUAGE SOURCE | link - -) OUTPUT COMMAND...
"""

import os
import sys
import zlib

MAGIC = b"buildguard stand-in\n"
_WITH_VALUE = (
    "-o",
    "-MF",
    "-MT",
    "-MQ",
    "-include",
    "-imacros",
    "-D",
    "-U",
    "-I",
    "-isystem",
    "-x",
)
_SUFFIXES = {"C": ".i", "CXX": ".ii"}


def _read(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read()
    except OSError:
        return b""


def _write(path: str, data: bytes, mode: str = "wb") -> None:
    with open(path, mode) as file:
        file.write(data)


def _succeeds(command: list[str]) -> bool:
    quiet = [(os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_WRONLY, 0)]
    return (
        os.waitpid(os.posix_spawnp(command[0], command, os.environ, file_actions=quiet), 0)[1] == 0
    )


def _code_flags(command: list[str], source: str) -> list[str]:
    """The command without its files and without what only the preprocessor reads."""
    kept, words = [], iter(command)
    for word in words:
        if word in _WITH_VALUE:
            next(words, None)
        elif word not in (source, "-MD", "-MMD") and not word.startswith(("-D", "-U", "-I")):
            kept.append(word)
    return kept


def _object_of(standin: bytes, output: str, language: str) -> bytes:
    flags, _, text = zlib.decompress(standin[len(MAGIC) :]).partition(b"\0\0")
    source, result = output + _SUFFIXES[language], output + ".real"
    _write(source, text)
    done = _succeeds([*os.fsdecode(flags).split("\0"), source, "-o", result])
    data = _read(result) if done else standin
    for path in (source, result):
        if os.path.exists(path):
            os.unlink(path)
    return data


def _preprocessing(language: str, command: list[str], text: str) -> list[list[str]]:
    words = ["-E" if word == "-c" else word for word in command]
    at = len(words) - words[::-1].index("-o")
    words[at] = text
    if language != "CUDA" or "-MF" not in words[:-1]:
        return [words]
    # nvcc preprocesses for one architecture only, and lists headers only in a run of its own.
    others = [word for word in words if word.startswith(("--generate-code=", "-gencode="))][1:]
    words = [word for word in words if word not in others and word != "-MD"]

    def without(*options: str) -> list[str]:
        return [
            word
            for before, word in zip(["", *words], words, strict=False)
            if not {before, word} & {*options}
        ]

    return [without("-MT", "-MF"), ["-M" if word == "-E" else word for word in without("-o")]]


def _uses_modules(output: str) -> bool:
    """Only a real compile writes a module's interface, or sees what is in one."""
    module_map = _read(output + ".modmap")
    return b".gcm" in module_map or b".pcm" in module_map


def _compile(state: str, language: str, source: str, output: str, command: list[str]) -> bool:
    if language not in (*_SUFFIXES, "CUDA") or "-c" not in command or "-o" not in command[:-1]:
        return False
    if _uses_modules(output):
        return False
    # With this, GCC's preprocessor would write over the result of the module scan.
    command = [word for word in command if not word.startswith("-fdeps-format=")]
    text = output + ".text"
    if not all(map(_succeeds, _preprocessing(language, command, text))):
        return False
    flags = os.fsencode("\0".join(_code_flags(command, source)))
    old, new = _read(output), MAGIC + zlib.compress(flags + b"\0\0" + _read(text), 1)
    os.unlink(text)
    if (
        old != new
        and old.startswith(MAGIC)
        and language in _SUFFIXES
        and os.path.exists(f"{state}/compare")
    ):
        if _object_of(old, output, language) == _object_of(new, output, language):
            new = old
    _write(output, new)
    return True


def _link(output: str, command: list[str]) -> bool:
    if "cmake -E " in " ".join(command[:4]):  # CMake's own removal of an old archive
        return False
    words = [
        w
        for word in command[1:]
        for w in (os.fsdecode(_read(word[1:])).split() if word[:1] == "@" else [word])
    ]
    names = [part.strip("\"'") for word in words for part in word.replace("=", ",").split(",")]
    inputs = [
        name
        for before, name in zip(["", *names], names, strict=False)
        if before != "-o" and os.path.isfile(name)
    ]
    depfile = (
        names[names.index("--dependency-file") + 1] if "--dependency-file" in names[:-1] else ""
    )
    inputs = [name for name in inputs if name != depfile]
    digest = zlib.crc32(os.fsencode(" ".join(words)))
    for name in inputs:
        digest = zlib.crc32(b"" if name.startswith("/usr/") else _read(name), digest)
    _write(output, MAGIC + b"%08x\n" % digest)
    if depfile:
        _write(
            depfile,
            os.fsencode(
                f"{output}: " + " ".join(name.replace(" ", "\\ ") for name in inputs) + "\n"
            ),
        )
    return True


def main(state: str, kind: str, language: str, source: str, output: str, *words: str) -> None:
    command, real = list(words), _read(f"{state}/real")
    if (
        "=" in words[0].partition("/")[0]
    ):  # a launcher that starts with an assignment, meant for a shell
        command.insert(0, "env")
    name = os.fsencode(os.path.abspath(output)) + b"\0"
    if real != b"*" and b"\0" + name not in real:
        if (
            _link(output, command)
            if kind == "link"
            else _compile(state, language, source, output, command)
        ):
            return
        if kind == "compile" and "-c" in command:  # and not a module scan
            _write(f"{state}/fallen-back", name, "ab")
    os.execvp(command[0], command)


if __name__ == "__main__":
    main(*sys.argv[1:])
