"""One function's contract put to CrossHair. Only "confirmed over all paths" is a pass."""

import ast
import inspect
from collections.abc import Callable, Mapping
from dataclasses import replace
from types import CodeType
from typing import Any

from crosshair.condition_parser import ConditionExpr, Conditions
from crosshair.core import ConditionCheckable
from crosshair.core_and_libs import MessageType, analyze_function
from crosshair.options import AnalysisKind, AnalysisOptionSet

import cfm_check.contracts.exact_reals  # noqa: F401
from cfm_check.contracts.reading import promises
from cfm_check.errors import describe
from cfm_check.report import Check, Status
from cfm_check.symbolic import replay
from cfm_check.symbolic.replay import Point

# Seconds of CPU time, which a loaded machine does not use up. A sound contract needs under one.
_OPTIONS = AnalysisOptionSet(
    analysis_kind=[AnalysisKind.PEP316], per_condition_timeout=30, per_path_timeout=30, max_iterations=2000
)


def confirm(function: Callable[..., Any]) -> list[Check]:
    """A check for each postcondition, or one undecided check if the contract cannot be read."""
    name = function.__name__
    try:
        promised = promises(function)
        parsed = [c for c in analyze_function(function, _OPTIONS) if isinstance(c, ConditionCheckable)]
        if [c.conditions.post[0].expr_source for c in parsed] != [p.condition for p in promised]:
            raise ValueError("CrossHair could not parse every condition")
    except ValueError as error:
        return [Check(name, "contract", "undecided", message=f"the contract cannot be read: {error}")]
    checks = []
    for number, (promise, checkable) in enumerate(zip(promised, parsed, strict=True), 1):
        status, reason = _verdict(checkable)
        message = f"{promise.condition}\n{reason}".strip()
        label = f"{name} {number}" if len(promised) > 1 else name
        checks.append(Check(label, "contract", status, promise.claims, message=message))
    return checks


def _verdict(checkable: ConditionCheckable) -> tuple[Status, str]:
    conditions = checkable.conditions
    (post,) = conditions.post
    premise, namespace = _premise(post.expr_source), conditions.fn.__globals__
    premise_met = False
    counterexamples: list[Point] = []

    def evaluate(arguments: Mapping[str, object]) -> bool:
        nonlocal premise_met
        if eval(premise, {**namespace, **arguments}):
            premise_met = True
        return _holds(post, arguments)

    def note(arguments: inspect.BoundArguments, result: object, _: object) -> tuple[str, str]:
        counterexamples.append({key: v for key, v in arguments.arguments.items() if key != "ops"})
        return conditions.fn.__name__, "None"

    watched = replace(
        conditions, post=[replace(post, evaluate=evaluate)], counterexample_description_maker=note
    )
    messages = list(replace(checkable, conditions=watched).analyze())
    states = [message.state for message in messages]
    if states == [MessageType.CONFIRMED]:
        return ("passed", "") if premise_met else ("undecided", "vacuous: no input meets its premise")
    if MessageType.PRE_UNSAT in states:
        return "undecided", "vacuous: no input was found that meets the precondition"
    if "ops" in conditions.sig.parameters:
        counterexamples[:0] = replay.plain_points(list(conditions.sig.parameters)[1:])
    for point in counterexamples:
        if refutation := _replay(conditions, point):
            return "failed", refutation
    return "undecided", "not confirmed, yet no numbers were found that refute it"


def _holds(condition: ConditionExpr, arguments: Mapping[str, object]) -> bool:
    assert condition.evaluate is not None  # it is None only after a syntax error
    return condition.evaluate(arguments)


def _premise(condition: str) -> CodeType:
    """The compiled P of `implies(P, Q)`, and True for any other condition."""
    match ast.parse(condition, mode="eval").body:
        case ast.Call(ast.Name("implies"), [premise, _]):
            source = ast.unparse(premise)
        case _:
            source = "True"
    return compile(source, "<premise>", "eval")


def _replay(conditions: Conditions, point: Point) -> str:
    """How the contract fails at `point`, or "" if it does not."""
    function, ops = conditions.fn, replay.Numbers()
    exact = "ops" in conditions.sig.parameters
    arguments = {"ops": ops, **ops.terms(point)} if exact else dict(point)
    try:
        if not all(_holds(pre, arguments) for pre in conditions.pre):
            return ""
        result = function(**arguments)
        if _holds(conditions.post[0], {**arguments, "_": result, "__return__": result}):
            return ""
        fault = f"false, with _ = {float(replay.value(result.expression)) if exact else result!r},"
    except Exception as error:  # a faulty kernel can raise anything
        fault = describe(error)
    name = function.__name__
    return f"{fault} at {name}({replay.written(point)}){replay.against_spec(name, point)}"
