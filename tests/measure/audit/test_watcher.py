import shutil

from support import WASTEFUL

from buildguard.commands.watch import start_watch
from buildguard.common.files import stamp_of
from buildguard.common.progress import Progress


def test_a_fresh_configure_that_ends_during_a_scan_renews_nothing(project, monkeypatch):
    made = project(WASTEFUL).configure()
    made.build()
    watcher = start_watch(str(made.binary), Progress())
    shutil.rmtree(made.binary)
    assert watcher.scan() == []

    def look_then_configure(path):
        stamp = stamp_of(path)
        if path == str(made.binary / "config.h"):
            made.configure().build()
        return stamp

    with monkeypatch.context() as patch:
        patch.setattr("buildguard.measure.audit.watcher.stamp_of", look_then_configure)
        assert watcher.scan() == []
    assert watcher.scan() == []

    made.reconfigure()
    assert len(watcher.scan()) == 1
