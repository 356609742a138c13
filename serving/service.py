"""The entry point for `bentoml serve` and `bentoml build`. CLOUDHABIT_MODEL overrides a packed model."""

from cloudhabit.service.service import Cloudhabit

__all__ = ["Cloudhabit"]
