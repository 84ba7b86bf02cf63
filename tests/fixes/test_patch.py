"""git must turn the old text into the new with our patch."""

import random

from support import call

from buildguard.fixes.text.patch import FileUpdate, unified

LINES = [b"a\n", b"ab\n", b"b\n", b"\n", b"endif()\r\n", "\xe9\n".encode(), "\xe8\n".encode()]


def random_text(chance, most_lines):
    return b"".join(chance.choices(LINES, k=chance.randint(0, most_lines)))


def test_git_applies_the_patch_of_any_change(tmp_path):
    chance = random.Random(1)
    changes = []
    for number in range(300):
        head = random_text(chance, 10)
        tail = random_text(chance, 12) + chance.choice([b"", b"no line end"])
        old, new = (head + random_text(chance, 3) + tail for _ in range(2))
        if old and new and old != new:
            (tmp_path / str(number)).write_bytes(old)
            changes.append(FileUpdate(f"{tmp_path}/{number}", old, new))

    (tmp_path / "patch").write_bytes(unified(changes, str(tmp_path)).encode())
    call("git", "apply", "patch", cwd=tmp_path)
    assert len(changes) > 200
    for change in changes:
        assert (tmp_path / change.path).read_bytes() == change.new
