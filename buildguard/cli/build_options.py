"""The options that say how to configure and build, for `audit` and `fix --verify`."""

from __future__ import annotations

from typing import Annotated

import typer

GeneratorOption = Annotated[
    str | None,
    typer.Option(
        "-G", "--generator", metavar="NAME", help="Ninja, Ninja Multi-Config or Unix Makefiles."
    ),
]
PresetOption = Annotated[
    str | None, typer.Option("--preset", metavar="NAME", help="A configure preset.")
]
DefineOption = Annotated[
    list[str] | None, typer.Option("-D", metavar="VAR=VALUE", help="A cache entry, as in CMake.")
]
LikeOption = Annotated[
    str | None,
    typer.Option(
        "--like", metavar="BUILD_DIR", help="Take the generator and options from this build."
    ),
]
TargetOption = Annotated[
    list[str] | None, typer.Option("--target", metavar="NAME", help="Build only this target.")
]
JobsOption = Annotated[
    int | None,
    typer.Option(
        "-j", "--jobs", metavar="N", min=1, help="Parallel steps. [default: the processors]"
    ),
]
TimeoutOption = Annotated[
    float | None,
    typer.Option(
        "--timeout", metavar="SECONDS", min=0, help="Stop a configure or build that takes longer."
    ),
]
EditOption = Annotated[
    list[str] | None,
    typer.Option("--edit", metavar="FILE", help="A file to edit. [default: an ordinary source]"),
]
BuildDirOption = Annotated[
    str | None,
    typer.Option(
        "--build-dir", metavar="DIR", help="Use this finished build, on a private overlay."
    ),
]
