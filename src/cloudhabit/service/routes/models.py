"""The route that says which models are served."""

from typing import Any

from fastapi import APIRouter, Request

from cloudhabit.service.routes.common import error_replies

router = APIRouter(prefix="/v1", tags=["models"])


@router.get("/models", responses=error_replies())
def models(request: Request) -> dict[str, Any]:
    """The card of each model that is being served."""
    cards = [served.model.card for served in request.app.state.served.values()]
    return {"models": [{"model": card.label} | card.model_dump() for card in cards]}
