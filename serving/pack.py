"""Put a habit model in BentoML's model store, and build a Bento that serves it with no registry."""

import argparse
import shutil
import sys
from contextlib import suppress
from pathlib import Path

import bentoml
import yaml
from bentoml.exceptions import NotFound

from cloudhabit.core.devices import Device
from cloudhabit.errors import InputError
from cloudhabit.mlops.references import bundle_folder, load_on
from cloudhabit.models.card import card_hash
from cloudhabit.models.runtime import BUNDLE_FILES, WEIGHTS_FILE
from cloudhabit.service.served_model import ServedModel

ROOT = Path(__file__).resolve().parents[1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a registry address or a bundle's folder; if empty, the bundled model")
    parser.add_argument("--gpu", type=int, choices=(0, 1), default=1, help="0 leaves out the GPU and torch")
    given = parser.parse_args()
    try:
        stored = store_model(given.model)
    except InputError as fault:
        sys.exit(str(fault))
    bento = build_bento(stored, gpu=bool(given.gpu) and Path(stored.path_of(WEIGHTS_FILE)).is_file())
    print(f"Packed {stored.tag}. Serve it with: bentoml serve {bento.tag} --host 127.0.0.1")


def store_model(reference: str) -> bentoml.Model:
    """Its version is the hash of its card, so a model is stored once."""
    with bundle_folder(reference) as folder:
        # Try the model here, since BentoML restarts a failing worker for ever.
        card = ServedModel(load_on(Device.cpu, folder)).model.card
        tag = f"{card.name.lower()}:{card_hash(folder)[:16]}"
        with suppress(NotFound):
            return bentoml.models.get(tag)
        with bentoml.models.create(tag, metadata={"model": card.label, "source": reference}) as stored:
            for name in BUNDLE_FILES:
                if (folder / name).is_file():
                    shutil.copyfile(folder / name, stored.path_of(name))
    return bentoml.models.get(tag)


def build_bento(model: bentoml.Model, gpu: bool) -> bentoml.Bento:
    options = yaml.safe_load((ROOT / "serving/bentofile.yaml").read_text(encoding="utf-8"))
    if gpu:
        lists = (options["python"].pop("requirements_txt"), "serving/requirements-gpu.txt")
        options["python"]["packages"] = [
            package for name in lists for package in (ROOT / name).read_text(encoding="utf-8").split()
        ]
    return bentoml.build(**options, build_ctx=str(ROOT), args={"model": str(model.tag), "gpu": gpu})


if __name__ == "__main__":
    main()
