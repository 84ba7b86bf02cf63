"""Spoils generated files, changes what they are made from, and sees whether they come back."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterable, Sequence, Set
from typing import NamedTuple

from buildguard.commands.verify.trial import Probe, files_for
from buildguard.measure.evidence.snapshot import state_of
from buildguard.measure.labs.lab import Lab

# Appended to a file to spoil it. Any text file takes it, should the build get to read one.
_BLEMISH = b"\n"


class _Spoiled(NamedTuple):
    right_digest: bytes
    wrong_digest: bytes
    mtime: int


class Prober:
    """Paths are the model's."""

    def __init__(self, lab: Lab, files: Set[str], unsteady: Set[str]) -> None:
        self._lab = lab
        self._files = files
        self._unsteady = unsteady

    def stale_after(self, probes: Sequence[Probe], spared: Set[str]) -> dict[Probe, set[str]]:
        """`spared` files are spoiled only if a step makes them and has inputs to touch."""
        without_inputs = [probe for probe in probes if not probe.inputs]
        with_inputs = [probe for probe in probes if probe.inputs]
        return self._try(without_inputs, spared) | self._try(with_inputs, spared)

    def _try(self, probes: list[Probe], spared: Set[str]) -> dict[Probe, set[str]]:
        outputs = {probe: self._outputs_of(probe, spared) for probe in probes}
        spoiled = self._spoil(set().union(*outputs.values()))
        if not spoiled:
            return {}
        self._lab.progress.say("Checking that damaged files are made again")
        self._provoke([path for probe in probes for path in probe.inputs])
        rebuilt = self._rebuild() if self._still_spoiled(spoiled) else set()
        still_spoiled = self._still_spoiled(spoiled)
        return {
            probe: (own & still_spoiled) - (rebuilt if probe.is_run_enough else set())
            for probe, own in outputs.items()
        }

    def _outputs_of(self, probe: Probe, spared: Set[str]) -> set[str]:
        def is_built(path: str) -> bool:
            return self._lab.graph.is_built(self._lab.layout.from_model(path))

        files = files_for(probe.outputs, self._files)
        return {path for path in files if path not in spared or (probe.inputs and is_built(path))}

    def _own_files(self, names: Iterable[str]) -> dict[str, str]:
        """Where each is in the lab, if it can be changed there with no harm to the user's."""
        measured = {name: self._lab.layout.from_model(name) for name in names}
        is_private = self._lab.is_private
        return {
            name: path for name, path in measured.items() if is_private(path) and state_of(path)
        }

    def _spoil(self, files: Iterable[str]) -> dict[str, _Spoiled]:
        """Changes the bytes and not the timestamps, so that only a rewrite's logic can notice."""
        spoiled = {}
        for name, path in self._own_files(files).items():
            right = state_of(path)
            _append_blemish(path)
            wrong = state_of(path)
            if right and wrong:
                spoiled[name] = _Spoiled(right.digest, wrong.digest, wrong.stamp.mtime)
        return spoiled

    def _provoke(self, inputs: list[str]) -> None:
        self._lab.pause()
        if not inputs:
            self._lab.configure()
        for path in self._own_files({*inputs, *files_for(inputs, self._files)}).values():
            os.utime(path)

    def _rebuild(self) -> set[str]:
        """Gives the outputs of the steps that ran."""
        steps = self._lab.round().runs
        return {self._lab.layout.in_model(path) for edge in steps for path in edge.outputs}

    def _still_spoiled(self, spoiled: dict[str, _Spoiled]) -> set[str]:
        return {name for name, then in spoiled.items() if not self._is_restored(name, then)}

    def _is_restored(self, name: str, then: _Spoiled) -> bool:
        """Right again, and with a timestamp from which the build can tell."""
        state = state_of(self._lab.layout.from_model(name))
        if not state or state.digest == then.wrong_digest or state.stamp.mtime <= then.mtime:
            return False
        return name in self._unsteady or state.digest == then.right_digest


def _append_blemish(path: str) -> None:
    status = os.stat(path)
    os.chmod(path, status.st_mode | stat.S_IWUSR)
    with open(path, "ab") as file:
        file.write(_BLEMISH)
    os.chmod(path, status.st_mode)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
