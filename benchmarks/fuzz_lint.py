"""Coverage-guided fuzzing of the reader, the evaluator and the checks. Needs `pip install atheris`.

Usage: python benchmarks/fuzz_lint.py CORPUS_FOLDER -max_total_time=300

An empty corpus is seeded from the tests' small projects. Any exception is a fault;
keep its input in
tests/test_limits.py.
"""

import random
import re
import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["buildguard"]):
    from buildguard.common import limits, paths
    from buildguard.linter.diagnosis import diagnose
    from buildguard.linter.discovery import survey

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))
from lint_support import read_cases
from support import FILES, HEAD, Project
from test_evaluator import SNIPPETS

SEEDS = [
    "".join(text for name, text in case.files.items() if name.endswith((".txt", ".cmake")))
    for case in read_cases()
]
SEEDS += SNIPPETS
LINES = sorted({line for seed in SEEDS for line in seed.splitlines(keepends=True)})
WORDS = sorted(
    {word for line in LINES for word in re.findall(r"[^\s()]+", line)}
    | {'""', "${x}", "-1", "\U00040001"}
)


def mutate(data: bytes, most: int, seed: int) -> bytes:
    """Mostly swaps whole words and lines: changed bytes alone seldom get past the reader."""
    chance = random.Random(seed)
    pieces = re.split(r"([\s()])", data.decode("utf-8", "replace"))
    words = [at for at, piece in enumerate(pieces) if piece.strip("() \n")]
    how = chance.random()
    if how < 0.2 or not words:
        return bytes(atheris.Mutate(data, most))
    for at in chance.choices(words, k=chance.randint(1, 3)):
        pieces[at] = "" if how < 0.4 else chance.choice(WORDS) if how < 0.8 else pieces[at]
    return ("".join(pieces) + ("\n" + chance.choice(SEEDS) if how >= 0.8 else "")).encode()[:most]


def main() -> None:
    corpus = Path(sys.argv[1])
    corpus.mkdir(exist_ok=True)
    for number, seed in enumerate([] if any(corpus.iterdir()) else SEEDS):
        (corpus / f"seed{number}").write_text(seed)
    limits.WORK, limits.LOOP_ROUNDS = 5_000, 100  # reach the limits without waiting for them
    with tempfile.TemporaryDirectory() as scratch:
        root = paths.real(Project(scratch, scratch).write({**FILES, "CMakeLists.txt": ""}).source)

        def lint(data: bytes) -> None:
            diagnose(survey(root, {f"{root}/CMakeLists.txt": HEAD.encode() + data}))

        atheris.Setup(sys.argv, lint, custom_mutator=mutate)
        atheris.Fuzz()


if __name__ == "__main__":
    main()
