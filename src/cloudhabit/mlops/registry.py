"""The model registry: versions of bundles, and the `champion` alias."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mlflow.exceptions import MlflowException
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

from cloudhabit.errors import InputError, nearest
from cloudhabit.mlops.store import Store, open_store, reporting_faults
from cloudhabit.models.card import CARD_FILE, card_hash, read_card
from cloudhabit.models.runtime import BUNDLE_FILES

CHAMPION = "champion"
SUCCESSION = "champions"  # a registered model's tag: the versions that a rollback steps back through
# A version's tag: a person took the alias from it, so the pipeline must not give it back.
WITHDRAWN = "withdrawn"
CARD_HASH = "card_sha256"  # a version's tag, by which a bundle is registered only once
ADDRESS = re.compile(r"models:/(?P<name>[\w.-]+)(@(?P<alias>[\w-]+)|/(?P<number>\d+))")


@dataclass(frozen=True)
class Version:
    name: str
    number: int
    aliases: list[str]
    tags: dict[str, str]

    @classmethod
    def of(cls, found: Any) -> Version:
        return cls(found.name, int(found.version), list(found.aliases), found.tags)


@dataclass(frozen=True)
class Registry:
    store: Store

    def names(self) -> list[str]:
        return [model.name for model in _every_page(self.store.client.search_registered_models)]

    def versions(self) -> list[Version]:
        """All of them. A search leaves out their aliases, which the models have."""
        client = self.store.client
        aliases = defaultdict(list)
        for model in _every_page(client.search_registered_models):
            for alias, number in model.aliases.items():
                aliases[model.name, int(number)].append(alias)
        found = {
            (each.name, int(each.version)): each.tags for each in _every_page(client.search_model_versions)
        }
        return [Version(*key, aliases[key], found[key]) for key in sorted(found)]

    def find(self, name: str, alias_or_number: str | int) -> Version | None:
        client, by_number = self.store.client, isinstance(alias_or_number, int)
        look_up = client.get_model_version if by_number else client.get_model_version_by_alias
        with reporting_faults():
            try:
                return Version.of(look_up(name, str(alias_or_number)))
            except MlflowException as error:
                # Any other fault must not pass for "no champion", which would let a worse model in.
                no_alias = error.error_code == "INVALID_PARAMETER_VALUE" and "not found" in error.message
                if no_alias or error.error_code == "RESOURCE_DOES_NOT_EXIST":
                    return None
                raise

    def champion(self, name: str) -> Version | None:
        return self.find(name, CHAMPION)

    def resolve(self, address: str) -> Version:
        if not (parts := ADDRESS.fullmatch(address)):
            raise InputError(
                f"'{address}' is no registry address; write models:/NAME@champion or models:/NAME/3"
            )
        if version := self.find(name := parts["name"], parts["alias"] or int(parts["number"])):
            return version
        if name not in (names := self.names()):
            raise InputError(
                f"The registry has no '{name}'. {nearest(name, names) if names else 'Run `dvc repro`.'}"
            )
        raise InputError(
            f"The registry has no {address}. `cloudhabit models list` shows its versions and verdicts."
        )

    def artifacts(self, version: Version) -> Any:
        client = self.store.client
        location = client.get_model_version_download_uri(version.name, str(version.number))
        return get_artifact_repository(location, tracking_uri=client.tracking_uri)

    def download(self, version: Version, folder: Path, files: Iterable[str] = BUNDLE_FILES) -> Path:
        """The bundle alone. The code that MLflow's own loader runs is neither fetched nor run."""
        folder.mkdir(parents=True, exist_ok=True)
        with reporting_faults():
            repository = self.artifacts(version)
            names = {each.path for each in repository.list_artifacts()}
            if CARD_FILE not in names:
                raise InputError(
                    f"The files of {version.name} version {version.number} are missing, or are no bundle. "
                    "A workspace's mlruns/ belongs beside its mlflow.db."
                )
            for name in names.intersection(files):
                repository.download_artifacts(name, str(folder))
        return folder

    def version_of(self, bundle: Path, name: str) -> Version | None:
        client = self.store.client
        with reporting_faults():
            for known in client.search_model_versions(
                f"name = '{name}' AND tags.{CARD_HASH} = '{card_hash(bundle)}'"
            ):
                return Version.of(client.get_model_version(name, known.version))
        return None

    def register(self, bundle: Path, run_id: str, name: str | None = None) -> Version:
        """The bundle's version, which is added only if the registry does not hold it yet."""
        from cloudhabit.mlops.flavor import log_model  # slow to import, and the service does without

        card, client = read_card(bundle), self.store.client
        name = name or card.name
        if known := self.version_of(bundle, name):
            return known
        with reporting_faults():
            if not client.search_registered_models(f"name = '{name}'"):
                client.create_registered_model(name)
            logged = log_model(self.store, bundle, run_id)
            tags = {CARD_HASH: card_hash(bundle), "trained_on": card.data.origin, "data_hash": card.data.hash}
            created = client.create_model_version(
                name, logged.model_uri, run_id, tags, description=card.label, model_id=logged.model_id
            )
        return Version(name, int(created.version), [], tags)

    def tag(self, version: Version, tags: dict[str, str]) -> None:
        with reporting_faults():
            for key, value in tags.items():
                self.store.client.set_model_version_tag(version.name, str(version.number), key, value)

    def set_champion(self, version: Version) -> None:
        earlier = [number for number in self._past_champions(version.name) if number != version.number]
        self._move_alias(version, [*earlier, version.number])

    def promote(self, version: Version) -> None:
        """A person's choice, which the pipeline leaves alone until it has a new model."""
        displaced = self.champion(version.name)
        self.set_champion(version)
        if displaced and displaced.number != version.number:
            self.tag(displaced, {WITHDRAWN: "true"})

    def roll_back(self, name: str) -> Version:
        """Give the alias back to the version that held it before."""
        champion = self.resolve(f"models:/{name}@{CHAMPION}")
        numbers = [number for number in self._past_champions(name) if number != champion.number]
        if not (earlier := [version for number in numbers if (version := self.find(name, number))]):
            raise InputError(
                f"No version of {name} was champion before {champion.number}; use `models promote`"
            )
        self.tag(champion, {WITHDRAWN: "true"})
        self._move_alias(earlier[-1], [version.number for version in earlier])
        return earlier[-1]

    def succession(self, name: str) -> list[Version]:
        """The champion, and those before it that nobody withdrew, from the newest back."""
        if not (champion := self.champion(name)):
            return []
        numbers = [number for number in reversed(self._past_champions(name)) if number != champion.number]
        earlier = (self.find(name, number) for number in numbers)
        return [champion, *(each for each in earlier if each and WITHDRAWN not in each.tags)]

    def _past_champions(self, name: str) -> list[int]:
        with reporting_faults():
            return list(
                map(int, self.store.client.get_registered_model(name).tags.get(SUCCESSION, "").split())
            )

    def _move_alias(self, version: Version, succession: list[int]) -> None:
        client, number = self.store.client, str(version.number)
        with reporting_faults():
            client.set_registered_model_alias(version.name, CHAMPION, number)
            client.set_registered_model_tag(version.name, SUCCESSION, " ".join(map(str, succession)))
            if WITHDRAWN in version.tags:
                client.delete_model_version_tag(version.name, number, WITHDRAWN)


def open_registry(create: bool = False) -> Registry:
    return Registry(open_store(create))


def _every_page(search: Callable[..., Any]) -> Iterator[Any]:
    token = None
    with reporting_faults():
        while True:
            yield from (page := search(page_token=token))
            if not (token := page.token):
                return
