"""The generated part of `docs/api.md`, from the signatures and docstrings of the public API."""

import dataclasses
import inspect

from usd_cache_persistence import api

MARKER = "<!-- The rest of this page is written by tests/support/reference.py. -->\n"
OPENED = (api.Cache, api.Snapshots, api.World)
# They stay for scripts that were written against an earlier release, and are not advertised.
EARLIER_SPELLINGS = ("plan_prune", "plan_forget", "looking")


def call_of(function):
    """Return how a function is called, such as `fix(apply=False)`."""
    signature = inspect.signature(function)
    parameters = []
    for parameter in signature.parameters.values():
        if parameter.name != "self":
            default = ... if inspect.isfunction(parameter.default) else parameter.default
            parameters.append(parameter.replace(annotation=parameter.empty, default=default))
    plain = signature.replace(parameters=parameters, return_annotation=signature.empty)
    return f"{function.__name__}{plain}".replace("Ellipsis", "...")


def describe_function(function):
    returned = " or ".join(f"`{name.rpartition('.')[2]}`" for name in function.__annotations__["return"].split(" | "))
    return f"\n**`{call_of(function)}`** returns {returned}.\n\n{inspect.getdoc(function)}\n"


def describe_class(opened):
    text = f"\n## `{opened.__name__}`\n\n{inspect.getdoc(opened)}\n"
    if opened.__base__ in OPENED:
        text += f"It also has the methods of `{opened.__base__.__name__}`.\n"
    for name, member in vars(opened).items():
        if inspect.isfunction(member) and not name.startswith("_") and name not in EARLIER_SPELLINGS:
            text += describe_function(member)
    return text


def summary_of(kind):
    """Return the first paragraph of a class's docstring, on one line."""
    docstring = vars(kind).get("__doc__") or ""
    # A dataclass with no docstring is given its signature for one.
    assert docstring and not docstring.startswith(f"{kind.__name__}("), f"{kind.__name__} needs a docstring."
    return " ".join(docstring.split("\n\n")[0].split())


def fields_of(kind):
    names = [field.name for field in dataclasses.fields(kind)] if dataclasses.is_dataclass(kind) else None
    return ", ".join(f"`{name}`" for name in names or getattr(kind, "_fields", ()) if not name.startswith("_"))


def generated_part():
    exported = [getattr(api, name) for name in api.__all__]
    classes = [each for each in exported if inspect.isclass(each) and each not in OPENED]
    errors = [each for each in classes if issubclass(each, BaseException)]
    text = "\n## Functions\n" + "".join(describe_function(each) for each in exported if inspect.isfunction(each))
    text += "".join(map(describe_class, OPENED))
    text += "\n## Results and their rows\n\n| Type | Meaning | Fields |\n|---|---|---|\n"
    text += "".join(
        f"| `{each.__name__}` | {summary_of(each)} | {fields_of(each)} |\n" for each in classes if each not in errors
    )
    text += "\n## Errors\n\n| Type | Meaning |\n|---|---|\n"
    text += "".join(f"| `{each.__name__}` | {summary_of(each)} |\n" for each in errors)
    return text


def page(current):
    """Return the page, with the written part of its current text."""
    return current.partition(MARKER)[0] + MARKER + generated_part()
