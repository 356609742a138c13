import sys

import pytest
from mlflow.exceptions import MlflowException
from programs import started, wait_for

from cloudhabit.errors import InputError
from cloudhabit.mlops.registry import open_registry

CREATE = "from cloudhabit.mlops.store import open_store; open_store(create=True)"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_a_kill_while_the_database_is_made_leaves_a_workspace_that_works(folder):
    with started(sys.executable, "-c", CREATE, cwd=folder) as making:
        wait_for(
            lambda: (
                (folder / "mlflow.db.draft").exists()
                and (folder / "mlflow.db.draft").stat().st_size > 100_000
            ),
            making,
        )
    assert not (folder / "mlflow.db").exists()
    assert open_registry(create=True).names() == []


def test_the_champion_is_found_behind_a_thousand_other_models(folder, monkeypatch):
    registry = open_registry(create=True)
    client = registry.store.client
    for name in [*(f"a-{number}" for number in range(1001)), "habit-vgg16"]:
        client.create_registered_model(name)
    assert registry.champion("habit-vgg16") is registry.champion("absent") is None
    client.create_model_version("habit-vgg16", str(folder))
    registry.set_champion(registry.resolve("models:/habit-vgg16/1"))
    assert [(each.name, each.aliases) for each in registry.versions()] == [("habit-vgg16", ["champion"])]
    with pytest.raises(InputError, match="Did you mean 'habit-vgg16'"):
        registry.resolve("models:/habit-vgg61@champion")
    monkeypatch.delattr(type(client), "search_registered_models")
    assert registry.resolve("models:/habit-vgg16@champion").number == 1


def test_a_registry_that_fails_does_not_pass_for_one_without_a_champion(folder, monkeypatch):
    def refuse(*_):
        raise MlflowException("the server is down")

    registry = open_registry(create=True)
    monkeypatch.setattr(registry.store.client, "get_model_version_by_alias", refuse)
    with pytest.raises(InputError, match="the server is down"):
        registry.champion("habit-vgg16")
