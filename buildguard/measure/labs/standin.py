"""The launcher of `audit --quick`: a compile only preprocesses, and a link writes a digest.

It runs once for each step, so it is a script of its own that imports next to nothing.

Usage: standin.py STATE_FOLDER (compile LANGUAGE SOURCE | link - -) OUTPUT COMMAND...
"""

import os
import sys
import zlib

MAGIC = b"buildguard stand-in\n"
# The files in the state folder.
REAL = "real"  # the outputs that must be real, each between zero bytes, or "*" for all
COMPARE = "compare"  # while it exists, a stand-in changes only if the real object would
FALLEN_BACK = "fallen-back"  # the objects that no stand-in fits, each before a zero byte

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
    child = os.posix_spawnp(command[0], command, os.environ, file_actions=quiet)
    _, status = os.waitpid(child, 0)
    return status == 0


def _code_flags(command: list[str], source: str) -> list[str]:
    """The command without its files and without what only the preprocessor reads."""
    kept = []
    words = iter(command)
    for word in words:
        if word in _WITH_VALUE:
            next(words, None)
        elif word not in (source, "-MD", "-MMD") and not word.startswith(("-D", "-U", "-I")):
            kept.append(word)
    return kept


def _packed(flags: list[str], text: bytes) -> bytes:
    """The stand-in for an object holds all that is needed to make the real one."""
    return MAGIC + zlib.compress(os.fsencode("\0".join(flags)) + b"\0\0" + text, 1)


def _unpacked(standin: bytes) -> tuple[list[str], bytes]:
    flags, _, text = zlib.decompress(standin[len(MAGIC) :]).partition(b"\0\0")
    return os.fsdecode(flags).split("\0"), text


def _object_of(standin: bytes, output: str, language: str) -> bytes:
    flags, text = _unpacked(standin)
    source = output + _SUFFIXES[language]
    result = output + ".real"
    _write(source, text)
    has_compiled = _succeeds([*flags, source, "-o", result])
    data = _read(result) if has_compiled else standin
    for path in (source, result):
        if os.path.exists(path):
            os.unlink(path)
    return data


def _without(words: list[str], *options: str) -> list[str]:
    """Also drops the value that follows each of the options."""
    pairs = zip(["", *words], words, strict=False)
    return [word for before, word in pairs if before not in options and word not in options]


def _preprocessor_commands(language: str, command: list[str], text_file: str) -> list[list[str]]:
    words = ["-E" if word == "-c" else word for word in command]
    after_last_output_option = len(words) - words[::-1].index("-o")
    words[after_last_output_option] = text_file
    if language == "CUDA" and "-MF" in words[:-1]:
        return _nvcc_commands(words)
    return [words]


def _nvcc_commands(words: list[str]) -> list[list[str]]:
    """nvcc preprocesses for one architecture only, and lists headers only in a run of its own."""
    architectures = [word for word in words if word.startswith(("--generate-code=", "-gencode="))]
    dropped = {"-MD", *architectures[1:]}
    words = [word for word in words if word not in dropped]
    preprocess = _without(words, "-MT", "-MF")
    list_headers = ["-M" if word == "-E" else word for word in _without(words, "-o")]
    return [preprocess, list_headers]


def _uses_modules(output: str) -> bool:
    """Only a real compile writes a module's interface, or sees what is in one."""
    module_map = _read(output + ".modmap")
    return b".gcm" in module_map or b".pcm" in module_map


def _compile(state: str, language: str, source: str, output: str, command: list[str]) -> bool:
    """Whether a stand-in fits, and has been written."""
    if language not in (*_SUFFIXES, "CUDA") or "-c" not in command or "-o" not in command[:-1]:
        return False
    if _uses_modules(output):
        return False
    # With this, GCC's preprocessor would write over the result of the module scan.
    command = [word for word in command if not word.startswith("-fdeps-format=")]
    text_file = output + ".text"
    if not all(map(_succeeds, _preprocessor_commands(language, command, text_file))):
        return False
    old = _read(output)
    new = _packed(_code_flags(command, source), _read(text_file))
    os.unlink(text_file)
    if old != new and _can_compare(state, old, language):
        if _object_of(old, output, language) == _object_of(new, output, language):
            new = old
    _write(output, new)
    return True


def _can_compare(state: str, old: bytes, language: str) -> bool:
    return old.startswith(MAGIC) and language in _SUFFIXES and os.path.exists(f"{state}/{COMPARE}")


def _with_response_files(arguments: list[str]) -> list[str]:
    words = []
    for word in arguments:
        if word.startswith("@"):
            words += os.fsdecode(_read(word[1:])).split()
        else:
            words.append(word)
    return words


def _link_files(words: list[str]) -> tuple[list[str], str]:
    """A link's inputs, and its depfile if it has one."""
    names = [part.strip("\"'") for word in words for part in word.replace("=", ",").split(",")]
    depfile = ""
    if "--dependency-file" in names[:-1]:
        depfile = names[names.index("--dependency-file") + 1]
    inputs = []
    for before, name in zip(["", *names], names, strict=False):
        if before != "-o" and name != depfile and os.path.isfile(name):
            inputs.append(name)
    return inputs, depfile


def _link(output: str, command: list[str]) -> bool:
    """Whether a stand-in fits, and has been written."""
    if "cmake -E " in " ".join(command[:4]):  # CMake's own removal of an old archive
        return False
    words = _with_response_files(command[1:])
    inputs, depfile = _link_files(words)
    digest = zlib.crc32(os.fsencode(" ".join(words)))
    for name in inputs:
        if not name.startswith("/usr/"):
            digest = zlib.crc32(_read(name), digest)
    _write(output, MAGIC + b"%08x\n" % digest)
    if depfile:
        listed = " ".join(name.replace(" ", "\\ ") for name in inputs)
        _write(depfile, os.fsencode(f"{output}: {listed}\n"))
    return True


def _stand_in(
    state: str, kind: str, language: str, source: str, output: str, command: list[str]
) -> bool:
    """False if the real command has to run."""
    real = _read(f"{state}/{REAL}")
    entry = os.fsencode(os.path.abspath(output)) + b"\0"
    if real == b"*" or b"\0" + entry in real:
        return False
    if kind == "link":
        return _link(output, command)
    if _compile(state, language, source, output, command):
        return True
    if "-c" in command:  # and not a module scan
        _write(f"{state}/{FALLEN_BACK}", entry, "ab")
    return False


def main(state: str, kind: str, language: str, source: str, output: str, *words: str) -> None:
    command = list(words)
    # A launcher that was meant for a shell may start with an assignment.
    if "=" in command[0].partition("/")[0]:
        command.insert(0, "env")
    if not _stand_in(state, kind, language, source, output, command):
        os.execvp(command[0], command)


if __name__ == "__main__":
    main(*sys.argv[1:])
