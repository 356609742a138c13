"""Starting the service."""

import os
import tempfile
from contextlib import ExitStack
from pathlib import Path

import bentoml

from cloudhabit.core.devices import DEVICE_VARIABLE, Device
from cloudhabit.core.terminal import say
from cloudhabit.errors import InputError
from cloudhabit.mlops.instruments import TASKS
from cloudhabit.mlops.references import bundle_folder, is_address, load_on
from cloudhabit.models.runtime import workers_for
from cloudhabit.particles.instrument import HABIT
from cloudhabit.service import settings
from cloudhabit.service.guard import is_loopback
from cloudhabit.service.pages import listen

MAX_DEFAULT_WORKERS = 4


def run_server(
    references: dict[str, str | None], host: str, port: int, device: Device, workers: int | None
) -> None:
    """Serve each task's model. BentoML restarts a failing worker for ever, so faults are sought first."""
    if not is_loopback(host) and not settings.api_key():
        raise InputError(
            f"Other machines could reach {host}, so set {settings.KEY_VARIABLE} to a secret first"
        )
    with listen(host, port) as listener:
        host = listener.getsockname()[0]
    jobs = settings.jobs_folder(port)
    jobs.mkdir(0o700, parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=jobs).close()
    with ExitStack() as downloads:
        models = {}
        for task, reference in references.items():
            folder, variable = (
                downloads.enter_context(bundle_folder(reference, TASKS[task])),
                settings.MODEL_VARIABLES[task],
            )
            models[task] = load_on(device, folder, task=TASKS[task])
            os.environ |= {
                variable: reference or "",
                settings.DOWNLOADED_BUNDLE.format(variable): str(folder.resolve()),
            }
        model = models[HABIT.name]
        os.environ |= {
            settings.JOBS_VARIABLE: str(jobs),
            settings.WORKERS_VARIABLE: str(workers or min(workers_for(model), MAX_DEFAULT_WORKERS)),
            DEVICE_VARIABLE: device,
        }
        if any(map(is_address, references.values())):
            from cloudhabit.mlops.store import store_uri

            os.environ["MLFLOW_TRACKING_URI"] = store_uri()  # the workers run in another folder
        say(f"Serving {model.card.label} at http://{host}:{port}, and sky photos at /sky")
        service = "cloudhabit.service.service:Cloudhabit"
        bentoml.serve(service, host=host, port=port, working_dir=str(Path(__file__).parent), blocking=True)
