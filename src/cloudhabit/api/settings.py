"""The service's settings. They come by the environment, for BentoML starts the workers."""

import os
from functools import cache

from cloudhabit.models.runtime import Model
from cloudhabit.ops.references import open_model

MODEL_VARIABLE = "CLOUDHABIT_MODEL"
KEY_VARIABLE = "CLOUDHABIT_API_KEY"


@cache
def served_model() -> Model:
    return open_model(os.environ.get(MODEL_VARIABLE))


def api_key() -> str:
    return os.environ.get(KEY_VARIABLE, "")
