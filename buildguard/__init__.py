"""Keep incremental CMake builds incremental. Only the names in `__all__` are public."""

from buildguard.api import audit, lint
from buildguard.common.errors import BuildguardError
from buildguard.common.version import __version__

__all__ = ["BuildguardError", "__version__", "audit", "lint"]
