"""The BentoML service."""

import os
import threading
from pathlib import Path
from typing import Any

import bentoml
from fastapi import Response, UploadFile
from pydantic import BaseModel

from cloudhabit.mlops.instruments import TASKS
from cloudhabit.mlops.references import is_address, open_model
from cloudhabit.particles.instrument import HABIT
from cloudhabit.service import settings
from cloudhabit.service.guard import Guard
from cloudhabit.service.jobs.queue import JobQueue
from cloudhabit.service.jobs.runner import start_runners
from cloudhabit.service.pages import add_page, new_app
from cloudhabit.service.routes import jobs, models, openapi, particles, sheets, sky
from cloudhabit.service.routes.bento_io import (
    JobInput,
    JobUploadInput,
    ParticlesOutput,
    TableInput,
    UploadInput,
    bento_errors,
)
from cloudhabit.service.schemas import Job, JobOptions, ReplyOptions, TableFormat
from cloudhabit.service.served_model import ServedModel


class BentoArguments(BaseModel):
    """What a Bento was built with."""

    model: str | None = None  # the habit model's tag in BentoML's model store
    gpu: bool = False


arguments = bentoml.use_arguments(BentoArguments)

app = new_app("classify.html")
add_page(app, "/docs", "docs.html")
add_page(app, "/sky", "sky.html")
add_page(app, "/sky-worker.js", "sky-worker.js")  # a worker reaches only the pages below its own folder
for routes in (particles, jobs, sheets, sky, models):
    app.include_router(routes.router)
openapi.describe(app)


@bentoml.service(
    name="cloudhabit",
    workers=int(os.environ.get(settings.WORKERS_VARIABLE, 1)),
    threads=settings.MAX_ADMITTED,
    resources={"gpu": 1} if arguments.gpu else {},
    traffic={"timeout": 3600},
    envs=[{"name": "BENTOML_DO_NOT_TRACK", "value": "true"}],  # for a Bento's image
)
@bentoml.asgi_app(app)
class Cloudhabit:
    """Classifies ice particles and sky photos."""

    packed = bentoml.models.BentoModel(arguments.model) if arguments.model else None

    def __init__(self) -> None:
        defaults = {HABIT.name: self.packed.path} if self.packed else {}
        served = app.state.served = {
            task: _serve(task, defaults.get(task)) for task in settings.MODEL_VARIABLES
        }
        self.habits = served[HABIT.name]
        self.queue = app.state.jobs = JobQueue(settings.jobs_folder())
        self.queue.root.mkdir(0o700, parents=True, exist_ok=True)
        start_runners(self.queue, lambda: self.habits.model)

    @bentoml.api(input_spec=UploadInput, output_spec=ParticlesOutput)
    def classify(self, files: list[UploadFile], state: list[UploadFile], **options: Any) -> Response:
        """The rows of `cloudhabit classify` for the files. Bad ones are listed in `errors`."""
        with bento_errors():
            return particles.classify(files, state, self.habits.model, ReplyOptions(**options))

    @bentoml.api(input_spec=JobUploadInput, route=settings.BENTO_JOBS_ROUTE)
    def submit_job(self, files: list[UploadFile], state: list[UploadFile], **options: Any) -> Job:
        """Classify an archive, or any other files, in the background."""
        with bento_errors():
            return jobs.enqueue(files, state, self.queue, JobOptions(**options))

    @bentoml.api(input_spec=JobInput)
    def job_state(self, job_id: str) -> Job:
        """A job's state and progress."""
        with bento_errors():
            return jobs.find_job(job_id, self.queue)

    @bentoml.api(input_spec=TableInput)
    def job_table(self, job_id: str, format: TableFormat) -> Path:
        """A finished job's table."""
        with bento_errors():
            return jobs.finished_table(jobs.find_job(job_id, self.queue), self.queue, format)


def _serve(task: str, default: str | None) -> ServedModel:
    variable = settings.MODEL_VARIABLES[task]
    reference = os.environ.get(variable) or default or ""
    first = os.environ.get(settings.DOWNLOADED_BUNDLE.format(variable), reference)
    served = ServedModel(open_model(first, task=TASKS[task]))
    if is_address(reference) and "@" in reference:
        threading.Thread(target=served.follow_alias, args=(reference,), daemon=True).start()
    return served


Cloudhabit.add_asgi_middleware(Guard, waiting_jobs=lambda: len(app.state.jobs.waiting()))  # type: ignore[attr-defined]
