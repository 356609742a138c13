"""The BentoML service."""

import bentoml

from cloudhabit.api.guard import Guard
from cloudhabit.api.routes import app
from cloudhabit.api.settings import served_model


@bentoml.service(name="cloudhabit", traffic={"timeout": 300})
@bentoml.asgi_app(app)
class Cloudhabit:
    def __init__(self) -> None:
        served_model()


Cloudhabit.add_asgi_middleware(Guard)  # type: ignore[attr-defined]
