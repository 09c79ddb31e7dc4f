"""The C extension; everything else is declared in pyproject.toml."""

from setuptools import setup

setup()
