"""Entry for tools that expect a setup.py. The package is described in pyproject.toml."""

from setuptools import setup

setup()
