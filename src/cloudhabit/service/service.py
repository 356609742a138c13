"""The BentoML service."""

import os
import threading

import bentoml

from cloudhabit.mlops.instruments import TASKS
from cloudhabit.mlops.references import open_model
from cloudhabit.particles.instrument import HABIT
from cloudhabit.service import settings, sky
from cloudhabit.service.following import Served
from cloudhabit.service.guard import Guard
from cloudhabit.service.jobs import Jobs
from cloudhabit.service.pages import add_page, new_app
from cloudhabit.service.routes import router

app = new_app("classify.html")
add_page(app, "/docs", "docs.html")
add_page(app, "/sky", "sky.html")
add_page(app, "/sky-worker.js", "sky-worker.js")  # a worker reaches only the pages below its own folder
app.include_router(router)
app.include_router(sky.router)


@bentoml.service(
    name="cloudhabit", workers=int(os.environ.get(settings.WORKERS_VARIABLE, 1)), traffic={"timeout": 3600}
)
@bentoml.asgi_app(app)
class Cloudhabit:
    def __init__(self) -> None:
        served = app.state.served = {task: _serve(task) for task in settings.MODEL_VARIABLES}
        jobs = app.state.jobs = Jobs(settings.jobs_folder())
        jobs.root.mkdir(0o700, parents=True, exist_ok=True)
        threading.Thread(
            target=jobs.work_for_ever, args=(lambda: served[HABIT.name].model,), daemon=True
        ).start()


def _serve(task: str) -> Served:
    variable = settings.MODEL_VARIABLES[task]
    reference = os.environ.get(variable, "")
    served = Served(
        open_model(os.environ.get(settings.FIRST_BUNDLE.format(variable), reference), task=TASKS[task])
    )
    if reference.startswith("models:") and "@" in reference:
        threading.Thread(target=served.follow, args=(reference,), daemon=True).start()
    return served


Cloudhabit.add_asgi_middleware(Guard, waiting_jobs=lambda: len(app.state.jobs.waiting()))  # type: ignore[attr-defined]
