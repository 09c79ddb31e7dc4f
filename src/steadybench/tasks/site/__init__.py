"""From a results folder to the static site."""

from steadybench.tasks.site.build import build_site

__all__ = ["build_site"]
