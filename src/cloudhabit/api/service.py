"""The BentoML service."""

import os
import threading

import bentoml

from cloudhabit.api import settings
from cloudhabit.api.following import Served
from cloudhabit.api.guard import Guard
from cloudhabit.api.jobs import Jobs
from cloudhabit.api.pages import add_page, new_app
from cloudhabit.api.routes import router
from cloudhabit.ops.references import open_model

app = new_app("classify.html")
add_page(app, "/docs", "docs.html")
app.include_router(router)


@bentoml.service(
    name="cloudhabit", workers=int(os.environ.get(settings.WORKERS_VARIABLE, 1)), traffic={"timeout": 3600}
)
@bentoml.asgi_app(app)
class Cloudhabit:
    def __init__(self) -> None:
        reference = os.environ.get(settings.MODEL_VARIABLE, "")
        served = app.state.served = Served(open_model(os.environ.get(settings.BUNDLE_VARIABLE, reference)))
        jobs = app.state.jobs = Jobs(settings.jobs_folder())
        jobs.root.mkdir(0o700, parents=True, exist_ok=True)
        threading.Thread(target=jobs.work_for_ever, args=(lambda: served.model,), daemon=True).start()
        if reference.startswith("models:") and "@" in reference:
            threading.Thread(target=served.follow, args=(reference,), daemon=True).start()


Cloudhabit.add_asgi_middleware(Guard, waiting_jobs=lambda: len(app.state.jobs.waiting()))  # type: ignore[attr-defined]
