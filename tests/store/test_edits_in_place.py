"""No cache outlives an edit, even one that keeps a file's size and time."""

import os
import shutil
from pathlib import Path

from builders import result, run

from steadybench.model.amendment import Rename
from steadybench.store.folder import Store


def edit(path, old, new):
    before = path.stat()
    assert old in path.read_text() and len(old) == len(new)
    path.write_text(path.read_text().replace(old, new))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def seen(cli):
    cli("dashboard", "--output-dir", "site")
    pages = {path: path.read_bytes() for path in Path("site").rglob("*.js")}
    return cli("changes", "--format", "json").json["changes"], pages


def test_edited_runs_and_amendments_are_read_again(cli):
    store = Store(Path(".steadybench"))
    runs = [store.save(run(result("copy", 100.0), day=day)) for day in range(40)]
    store.amend(Rename(keys=((("suite", "copy"), ("suite", "move")),)), "why")
    assert seen(cli)[0] == []

    for one in runs[-8:]:
        edit(store.path_of(one), "100.0", "150.0")
    assert [change["label"] for change in seen(cli)[0]] == ["move"]

    edit(next(store.root.glob("amendments/*/*")), "move", "send")
    cached = seen(cli)
    assert [change["label"] for change in cached[0]] == ["send"]
    shutil.rmtree("cache")
    assert seen(cli) == cached
