"""The model registry: versions of bundles, and the `champion` alias."""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

from cloudhabit.errors import InputError, nearest
from cloudhabit.models.card import CARD_FILE, read_card
from cloudhabit.ops.store import Store, open_store, reporting_faults

CHAMPION = "champion"
SUCCESSION = "champions"  # a registered model's tag: the versions that a rollback steps back through
# A version's tag: a person took the alias from it, so the pipeline must not give it back.
WITHDRAWN = "withdrawn"
ADDRESS = re.compile(r"models:/(?P<name>[\w.-]+)(@(?P<alias>[\w-]+)|/(?P<number>\d+))")


@dataclass(frozen=True)
class Version:
    name: str
    number: int
    aliases: list[str]
    tags: dict[str, str]


@dataclass(frozen=True)
class Registry:
    store: Store

    def versions(self, name: str | None = None) -> list[Version]:
        with reporting_faults():
            models = self.store.client.search_registered_models(max_results=1000)
            return [
                version for model in models if name in (None, model.name) for version in self._versions(model)
            ]

    def _versions(self, model: Any) -> list[Version]:
        found = self.store.client.search_model_versions(f"name = '{model.name}'")
        return [
            Version(
                model.name,
                int(each.version),
                [alias for alias, number in model.aliases.items() if int(number) == int(each.version)],
                each.tags,
            )
            for each in sorted(found, key=lambda each: int(each.version))
        ]

    def champion(self, name: str) -> Version | None:
        return next((version for version in self.versions(name) if CHAMPION in version.aliases), None)

    def resolve(self, address: str) -> Version:
        if not (parts := ADDRESS.fullmatch(address)):
            raise InputError(
                f"'{address}' is no registry address; write models:/NAME@champion or models:/NAME/3"
            )
        name = parts["name"]
        if not (versions := self.versions(name)):
            names = {version.name for version in self.versions()}
            raise InputError(
                f"The registry has no '{name}'. {nearest(name, names) if names else 'Run `dvc repro`.'}"
            )
        for version in versions:
            if parts["alias"] in version.aliases or parts["number"] == str(version.number):
                return version
        raise InputError(
            f"The registry has no {address}. `cloudhabit models list` shows its versions and verdicts."
        )

    def download(self, version: Version, folder: Path) -> Path:
        client = self.store.client
        folder.mkdir(parents=True, exist_ok=True)
        with reporting_faults():
            location = client.get_model_version_download_uri(version.name, str(version.number))
            repository = get_artifact_repository(location, tracking_uri=client.tracking_uri)
            return Path(repository.download_artifacts("", str(folder)))

    def register(self, bundle: Path, run_id: str) -> Version:
        """The bundle's version, which is added only if the registry does not hold it yet."""
        card, client = read_card(bundle), self.store.client
        key = hashlib.sha256((bundle / CARD_FILE).read_bytes()).hexdigest()
        for version in self.versions(card.name):
            if version.tags.get("card_sha256") == key:
                return version
        if not client.search_registered_models(f"name = '{card.name}'"):
            client.create_registered_model(card.name)
        folder = f"bundle-{key[:8]}"
        client.log_artifacts(run_id, str(bundle), folder)
        source = f"{client.get_run(run_id).info.artifact_uri}/{folder}"
        tags = {"card_sha256": key, "trained_on": card.data.origin, "data_hash": card.data.hash}
        created = client.create_model_version(card.name, source, run_id, tags, description=card.label)
        return Version(card.name, int(created.version), [], tags)

    def tag(self, version: Version, tags: dict[str, str]) -> None:
        with reporting_faults():
            for key, value in tags.items():
                self.store.client.set_model_version_tag(version.name, str(version.number), key, value)

    def crown(self, version: Version) -> None:
        earlier = [number for number in self._succession(version.name) if number != version.number]
        self._reign(version, [*earlier, version.number])

    def promote(self, version: Version) -> None:
        """A person's choice, which the pipeline leaves alone until it has a new model."""
        displaced = self.champion(version.name)
        self.crown(version)
        if displaced and displaced.number != version.number:
            self.tag(displaced, {WITHDRAWN: "true"})

    def roll_back(self, name: str) -> Version:
        """Give the alias back to the version that held it before."""
        champion = self.resolve(f"models:/{name}@{CHAMPION}")
        versions = {version.number: version for version in self.versions(name)}
        earlier = [
            number for number in self._succession(name) if number != champion.number and number in versions
        ]
        if not earlier:
            raise InputError(
                f"No version of {name} was champion before {champion.number}; use `models promote`"
            )
        self.tag(champion, {WITHDRAWN: "true"})
        self._reign(versions[earlier[-1]], earlier)
        return versions[earlier[-1]]

    def _succession(self, name: str) -> list[int]:
        with reporting_faults():
            return list(
                map(int, self.store.client.get_registered_model(name).tags.get(SUCCESSION, "").split())
            )

    def _reign(self, version: Version, succession: list[int]) -> None:
        client, number = self.store.client, str(version.number)
        with reporting_faults():
            client.set_registered_model_alias(version.name, CHAMPION, number)
            client.set_registered_model_tag(version.name, SUCCESSION, " ".join(map(str, succession)))
            if WITHDRAWN in version.tags:
                client.delete_model_version_tag(version.name, number, WITHDRAWN)


def open_registry(create: bool = False) -> Registry:
    return Registry(open_store(create))
