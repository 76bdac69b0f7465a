"""Programs that only the tests need."""

import os
import shutil
import sys

import pytest

_UNPACKED = ("conda/bin", "usr/bin", "usr/sbin")  # by ./run


def missing(what):
    """A skip, except in CI, where nothing may go untested for want of a service."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not installed")


def program(name):
    path = os.pathsep.join([os.environ["PATH"], "/usr/sbin", *(f"{sys.prefix}/tools/{place}" for place in _UNPACKED)])
    return shutil.which(name, path=path) or missing(name)
