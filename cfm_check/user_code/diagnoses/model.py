"""Why a trained model is far from the exact field."""

from contextlib import suppress

import numpy as np

from cfm_check.user_code.convention import neighbours
from cfm_check.user_code.diagnoses.table import explains
from cfm_check.user_code.diagnoses.wording import differences
from cfm_check.user_code.subject import Fault
from cfm_check.user_code.trials.fitting import multiple
from cfm_check.user_code.trials.model import ModelTrial, relative_error

ROWS = 1000


def _far_better(error: float, trial: ModelTrial) -> bool:
    """Below half of the model's error as declared, and of that of answering zero."""
    return error < min(1, np.nan_to_num(relative_error(trial.got, trial.want), nan=1)) / 2


@explains("model does not run")
def takes_x_first(trial: ModelTrial) -> str | None:
    x, t = trial.x[:ROWS], trial.convention.time(trial.progress[:ROWS])
    trial.subject.read("the output", trial.subject.call(x=x, t=t), x.shape)
    return "the model runs as model(x, t): wrap it as lambda t, x: model(x, t)"


@explains("model")
def another_convention(trial: ModelTrial) -> str | None:
    errors = []
    for other in neighbours(trial.convention, schedule=()):
        with suppress(Fault):
            errors.append((relative_error(trial.answers(other, ROWS), trial.exact(other, ROWS)), other))
    error, best = min(
        (pair for pair in errors if pair[0] < np.inf), key=lambda pair: pair[0], default=(np.inf, None)
    )
    if best is None or not _far_better(error, trial):
        return None
    changes = differences(best, trial.convention)
    return (
        f"another convention fits better, with an error of {error:.2g}, if {changes}: pass {best.as_option()}"
    )


@explains("model")
def scaled(trial: ModelTrial) -> str | None:
    factor = multiple(trial.got, trial.want)
    if not _far_better(error := relative_error(trial.got / factor, trial.want), trial):
        return None
    what = "has the wrong sign" if abs(factor + 1) < 0.1 else f"is {factor:.3g} times the exact one"
    return f"the output {what}: but for that, the error is {error:.2g}"


@explains("model")
def no_other_convention(trial: ModelTrial) -> str | None:
    return "no other direction, time scale or prediction fits much better"
