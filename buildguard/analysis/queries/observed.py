"""Finds the commands and steps of the model that measured facts are about."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property

from buildguard.analysis.model.facts import CommandText, Fact, FactKind
from buildguard.analysis.model.project_model import Event, Job, JobKind, Model
from buildguard.analysis.model.sites import Site
from buildguard.analysis.model.values import HOLE
from buildguard.common import paths
from buildguard.results.causes import StepKind


def may_be(name: str, path: str) -> bool:
    """Whether a name that is partly unknown can stand for a real file, or for its folder."""
    pattern = ".*".join(map(re.escape, HOLE.split(name)))
    return bool(re.fullmatch(f"{pattern}(?:/.*)?", path, re.S))


class Observed:
    def __init__(self, model: Model) -> None:
        self._model = model

    def of_kind(self, kind: FactKind) -> Iterator[Fact]:
        return (fact for fact in self._model.facts if fact.kind is kind)

    @cached_property
    def _sites(self) -> dict[CommandText, list[Site]]:
        found: dict[CommandText, list[Site]] = {}
        for site in self._model.by_site:
            found.setdefault(CommandText.of(site.command), []).append(site)
        return found

    def sites_of(self, fact: Fact) -> list[Site]:
        """The runs of the blamed command."""
        return self._sites.get(fact.command, []) if fact.command else []

    def job_of(self, fact: Fact) -> Job | None:
        step = fact.step
        if not step or step.kind != StepKind.CUSTOM:
            return None
        jobs = self._model.jobs
        blamed = [job for job in jobs if CommandText.of(job.site.command) == fact.command]
        makers = [job for job in jobs if job.kind == JobKind.COMMAND and step.output in job.outputs]
        owners = [job for job in jobs if job.name == step.target and _owns_step(job, fact)]
        # Each arm of a condition may declare the same step in its own way.
        fitting = [job for job in makers or owners if job in blamed] or makers or owners
        if not fitting and len(blamed) > 1:
            return None
        return next(iter(fitting or blamed), None)

    def writer_of(self, fact: Fact) -> Event | None:
        """Of the blamed programs' events, the one that names the file most closely."""
        if job := self.job_of(fact):
            events = job.events
        elif fact.step:
            return None
        else:
            events = [event for site in self.sites_of(fact) for event in self._model.by_site[site]]
        of_programs = [event for event in events if event.effect.tool]
        naming = [event for event in of_programs if paths.is_within(fact.path, event.path)]
        if naming:
            return max(naming, key=lambda event: len(event.path))
        return next((event for event in of_programs if event.effect.argv), None)

    def unforeseen_writes(self) -> Iterator[tuple[str, Event]]:
        """The files that a program was seen to renew, and that its arguments do not show."""
        for fact in self.of_kind(FactKind.RENEWS):
            writer = self.writer_of(fact)
            if writer and not self._is_known_write(fact.path, writer):
                yield fact.path, writer

    def _is_known_write(self, path: str, writer: Event) -> bool:
        if writer.source:  # a copy, whose files are known
            return True
        command = writer.site.traced_command
        return any(write.site.traced_command is command for write in self._model.writes(path))


def _owns_step(job: Job, fact: Fact) -> bool:
    assert fact.step
    return job.kind == JobKind.EXTERNAL or (job.kind == JobKind.TARGET and fact.step.is_targets_own)
