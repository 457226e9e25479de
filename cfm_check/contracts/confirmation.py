"""One function's contract put to CrossHair. Only "confirmed over all paths" is a pass."""

import ast
import inspect
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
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

# Seconds of CPU time, which a loaded machine does not use up. A sound condition needs one at most.
_OPTIONS = AnalysisOptionSet(
    analysis_kind=[AnalysisKind.PEP316], per_condition_timeout=15, per_path_timeout=15, max_iterations=2000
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
    first, *names = conditions.sig.parameters
    plain = replay.plain_points(names) if first == "ops" else []
    # A faulty kernel's terms can keep z3 busy up to its limit, and most faults show at any point.
    if plain and (refutation := _replay(conditions, plain[0])):
        return "failed", refutation
    analysis = _Analysis(checkable)
    if analysis.broken_precondition:
        return "failed", f"a precondition raises {analysis.broken_precondition}"
    if analysis.states == [MessageType.CONFIRMED]:
        return (
            ("passed", "") if analysis.premise_met else ("undecided", "vacuous: no input meets its premise")
        )
    if MessageType.PRE_UNSAT in analysis.states:
        return "undecided", "vacuous: no input was found that meets the precondition"
    for point in plain + analysis.counterexamples:
        if refutation := _replay(conditions, point):
            return "failed", refutation
    return "undecided", "not confirmed, yet no numbers were found that refute it"


class _Analysis:
    """CrossHair's verdict on one postcondition, and what it saw on the way but does not tell."""

    def __init__(self, checkable: ConditionCheckable):
        self.counterexamples: list[Point] = []
        self.premise_met = False
        self.broken_precondition = ""
        self._conditions = conditions = checkable.conditions
        (post,) = conditions.post
        watched = replace(
            conditions,
            pre=[replace(pre, evaluate=partial(self._pre, pre)) for pre in conditions.pre],
            post=[replace(post, evaluate=partial(self._post, post, _premise(post.expr_source)))],
            counterexample_description_maker=self._note,
        )
        self.states = [message.state for message in replace(checkable, conditions=watched).analyze()]

    def _pre(self, pre: ConditionExpr, arguments: Mapping[str, object]) -> bool:
        try:
            return _holds(pre, arguments)
        except Exception as error:  # CrossHair would take it for false, and narrow the domain
            self.broken_precondition = type(error).__name__
            raise

    def _post(self, post: ConditionExpr, premise: CodeType, arguments: Mapping[str, object]) -> bool:
        if eval(premise, {**self._conditions.fn.__globals__, **arguments}):
            self.premise_met = True
        return _holds(post, arguments)

    def _note(self, call: inspect.BoundArguments, *_: object) -> tuple[str, str]:
        self.counterexamples.append({name: v for name, v in call.arguments.items() if name != "ops"})
        return "", ""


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
