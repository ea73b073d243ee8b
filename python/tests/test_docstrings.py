"""The reference is made from the docstrings, so each must be complete, and its examples must run."""

import doctest
import importlib
import inspect
import re
from typing import is_typeddict

import numpy as np
import pytest

import healfft

# split_cases.py checks healfft.mpi, since this process must not start MPI.
MODULES = [
    "healfft",
    "healfft.ducc.misc",
    "healfft.ducc.misc.experimental",
    "healfft.ducc.sht",
    "healfft.ducc.sht.experimental",
    "healfft.healpy",
    "healfft.jax",
    "healfft.torch",
    "healfft.torch_harmonics",
]


def is_ours(value):
    return (getattr(value, "__module__", None) or "").startswith("healfft")


def members(cls):
    for name, member in inspect.getmembers(cls):
        function = member.fget if isinstance(member, property) else getattr(member, "func", member)
        if not name.startswith("_") and inspect.isroutine(function) and is_ours(function):
            yield name, function


def public_objects(module):
    """The module, and what it exports by name. `:meta private:` marks a member that only the package uses."""
    yield module.__name__, module
    for name in module.__all__:
        value = getattr(module, name)
        if callable(value) and is_ours(value):
            yield name, value
            if inspect.isclass(value):
                for member, function in members(value):
                    if ":meta private:" not in (inspect.getdoc(function) or ""):
                        yield f"{name}.{member}", function


def undescribed(names, text):
    return [name for name in names if not re.search(rf"^ +(\**\w+, )*\**{name}(, \**\w+)*:", text, re.MULTILINE)]


def omissions(value):
    text = inspect.getdoc(value) or ""
    if not text:
        return ["a docstring"]
    if inspect.ismodule(value) or (inspect.isclass(value) and issubclass(value, Exception)):
        return []
    if is_typeddict(value):
        return undescribed(value.__annotations__, text)
    signature = inspect.signature(value)
    names = [name for name in signature.parameters if name != "self" and not name.startswith("_")]
    has_result = not inspect.isclass(value) and signature.return_annotation not in (None, "None")
    return undescribed(names, text) + (["the result"] if names and has_result and "Returns:" not in text else [])


@pytest.fixture(params=MODULES)
def objects(request):
    return dict(public_objects(importlib.import_module(request.param)))


def test_each_docstring_gives_the_arguments_and_the_result(objects):
    assert {name: missing for name, value in objects.items() if (missing := omissions(value))} == {}


def test_the_examples_give_what_they_show(objects):
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    for name, value in objects.items():
        text = inspect.getdoc(value) or ""
        runner.run(doctest.DocTestParser().get_doctest(text, {"np": np, "healfft": healfft}, name, None, 0))
    assert runner.tries > 0
    assert runner.failures == 0
