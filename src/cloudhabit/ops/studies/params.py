"""A sky or lidar pipeline's `params.yaml`, and where each of its studies keeps its files."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import yaml
from pydantic import Field

from cloudhabit.learning.recipe import Probe, Recipe, Settings
from cloudhabit.ops.params import PARAMS, Changes, Gate, Shares, check_name, explaining_faults

DATA = Path("data")


class Plan(Settings):
    name: str = Field(pattern=r"^[\w.-]+$")  # in the registry
    task: str
    networks: list[str] = Field(min_length=1)
    release: str
    recipe: Changes = {}


class Budget(Settings):
    train: Changes = {}
    networks: dict[str, Changes] = {}
    gate: Gate


class Simulation(Settings):
    granules: int = Field(ge=4)
    records: int = Field(ge=5)  # of 15 shots, in each granule


class Profile(Settings):
    smoke_test: bool
    budgets: dict[str, Budget]
    probe: Probe | None = None  # sky
    simulation: Simulation | None = None  # lidar
    max_tiles: int = Field(0, ge=0)  # lidar


@dataclass(frozen=True)
class Study:
    key: str
    plan: Plan
    budget: Budget
    profile: str
    smoke_test: bool

    def recipe(self, network: str) -> Recipe:
        changes = self.budget.train | self.budget.networks.get(network, {})
        return Recipe.model_validate(self.plan.recipe | changes | {"network": network})

    def built(self, name: str) -> Path:
        return Path("build", self.key, name)

    def result(self, name: str) -> Path:
        return Path("results", self.key, name)

    @property
    def dataset(self) -> Path:
        return self.built("dataset.parquet")

    @property
    def bundle(self) -> Path:
        return self.built("bundle")

    @property
    def baselines(self) -> Path:
        """Scores, by model and split, of the rivals that the training loop does not make."""
        return self.built("baselines.json")

    def run(self, network: str) -> Path:
        return self.built("networks") / network


class Pipeline(Settings):
    format_version: Literal[1]
    profile: str
    shares: Shares
    test_days: list[str] = []  # sky
    target: str = "feature_type"  # lidar
    studies: dict[str, Plan]
    profiles: dict[str, Profile]

    @property
    def chosen(self) -> Profile:
        return self.profiles[self.profile]

    def study(self, key: str) -> Study:
        check_name(key, self.chosen.budgets, f"in profiles.{self.profile}.budgets")
        return Study(key, self.studies[key], self.chosen.budgets[key], self.profile, self.chosen.smoke_test)


def read_pipeline(path: Path = PARAMS) -> Pipeline:
    with explaining_faults(path):
        pipeline = Pipeline.model_validate(yaml.safe_load(path.read_bytes()))
        check_name(pipeline.profile, pipeline.profiles, "a profile")
        for key, plan in pipeline.studies.items():
            check_name(plan.release, plan.networks, f"among studies.{key}.networks")
            for network in plan.networks:
                pipeline.study(key).recipe(network)
    return pipeline
