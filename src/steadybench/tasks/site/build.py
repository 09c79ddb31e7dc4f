"""Builds the site. Its cache only saves work: with or without it, the files are the same."""

from collections.abc import Iterable
from itertools import chain
from pathlib import Path

from steadybench.dashboard.files import DATA_FILE, File
from steadybench.dashboard.pages import Listing, ab_page, profile_page
from steadybench.dashboard.site import FOLDER, INDEX, Contents, site_files
from steadybench.model.comparison import DEFAULT_THRESHOLD
from steadybench.model.errors import InputError
from steadybench.model.progress import Progress
from steadybench.model.signature import SIGNATURE
from steadybench.model.text import counted, printable
from steadybench.store.cache import Cache
from steadybench.store.files import read_comparison, read_profile, write_anew, write_replacing
from steadybench.store.folder import COMPARISONS, Store
from steadybench.store.nightly import nightly_names
from steadybench.store.profiles import PROFILES
from steadybench.tasks.gc_pause import gc_paused
from steadybench.tasks.history.status import status_of
from steadybench.tasks.site.backlog import Backlog
from steadybench.tasks.site.caching_store import CachingStore
from steadybench.tasks.site.excluded import excluded_runs
from steadybench.tasks.site.meter import Meter
from steadybench.tasks.site.pages import PAGES, Pages, SiteSettings
from steadybench.tasks.site.sections import SECTIONS, Sections
from steadybench.tasks.site.verdicts import Verdicts


@gc_paused()
def build_site(
    store: Store, output_dir: Path, progress: Progress, *, threshold: float = DEFAULT_THRESHOLD
) -> Path:
    """Write the site and return its index. Other files in `output_dir` are left as they are."""
    index, folder = output_dir / INDEX, output_dir / FOLDER
    if index.exists() and SIGNATURE not in index.read_bytes():
        raise InputError(
            f"{index} was not written by steadybench; move it away or choose another folder"
        )
    if folder.is_symlink():
        raise InputError(f"{folder} is a link, and files there would be replaced; remove it")
    if not (store.comparison_names() or (store.root / PROFILES).is_dir()):
        store.require_runs()
    folder.mkdir(parents=True, exist_ok=True)
    with Meter(progress, "looking for what has changed") as meter:
        reader = CachingStore(store.root)
        contents = _contents(reader, folder, threshold, meter)
        with meter.paused():
            for warning in sorted(reader.warnings):
                progress.warn(warning)
        listings = [*chain(*contents.runs.values()), *contents.comparisons, *contents.profiles]
        if not listings:
            raise InputError(f"{store.root} holds no run that can be read")
        _write(site_files(contents), listings, output_dir)
    progress.say(f"the dashboard shows {counted(sum(map(len, contents.runs.values())), 'run')}")
    return index


def _contents(store: CachingStore, folder: Path, threshold: float, meter: Meter) -> Contents:
    tracked = nightly_names(store)
    verdicts = Verdicts(store, tracked, threshold)
    settings = SiteSettings(folder, tracked, threshold)
    pages = Pages(store, verdicts, settings, meter)
    sections = Sections(store, verdicts, threshold, meter)
    standings = Backlog(store, verdicts, pages, sections, settings, meter).work_off()
    meter.text = "writing the charts and lists"
    drawn = [section for section in sections.all() if section.drawing.places]
    runs = pages.of_runs()
    comparisons = pages.of_files(COMPARISONS, read_comparison, ab_page)
    profiles = pages.of_files(PROFILES, read_profile, profile_page)
    Cache(store.root).forget_other_names(store.names(), (PAGES, SECTIONS))
    return Contents(
        sections=drawn,
        runs=runs,
        tracked=[name for name in tracked if runs[name]],
        status=status_of(chain(*standings.values())),
        comparisons=comparisons,
        profiles=profiles,
        excluded=list(excluded_runs(store)),
        describe=sections.describe,
        # The site may be public, and where its builder keeps files is nobody's business.
        warnings=[printable(w.replace(f"{store.root}/", "")) for w in sorted(store.warnings)],
    )


def _write(files: Iterable[File], pages: Iterable[Listing], output_dir: Path) -> None:
    folder = output_dir / FOLDER
    stale = {path.name for path in folder.iterdir() if DATA_FILE.fullmatch(path.name)}
    stale -= {f"{page.entry['file']}.js" for page in pages}
    for name, content in files:
        path = output_dir / name
        stale.discard(path.name)
        if name == INDEX:  # a half-written one would not be known as ours
            write_replacing(path, content)
        else:
            write_anew(path, content)
    for name in stale:
        (folder / name).unlink()
