"""A formula must pass its arithmetic to each one that it calls, even to one that has no use for it yet."""

import inspect


def first_arguments(module, name, monkeypatch):
    """A set that gathers what every function of `module` whose first parameter is `name` gets for it."""
    seen = set()

    def spy(function):
        return lambda first, *args, **kwargs: seen.add(first) or function(first, *args, **kwargs)

    for key, function in inspect.getmembers(module, inspect.isfunction):
        if list(inspect.signature(function).parameters)[:1] == [name]:
            monkeypatch.setattr(module, key, spy(function))
    return seen
