"""The routes for sky photos."""

from dataclasses import asdict
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Header, HTTPException, Query, Request, Response
from fastapi.responses import JSONResponse

from cloudhabit.core.pages.page import data_uri
from cloudhabit.errors import InputError
from cloudhabit.service import metrics, settings
from cloudhabit.service.routes.common import UPLOAD_ERRORS, Uploads, error_replies, work_slots
from cloudhabit.service.schemas import CoverReply, GenusReply
from cloudhabit.service.uploads import name_of
from cloudhabit.sky import cover, photos
from cloudhabit.sky.columns import COVER, GENUS
from cloudhabit.sky.genera import GENERA
from cloudhabit.sky.rows import PhotoClassifier

router = APIRouter(prefix="/v1/sky", tags=["sky"], responses=error_replies(*UPLOAD_ERRORS))


@router.post("/genus", response_model=GenusReply)
def genus(files: Uploads, request: Request) -> Response:
    """The rows of `cloudhabit sky genus` for the uploaded photos. Bad ones are listed in `errors`."""
    return _reply(files, PhotoClassifier(request.app.state.served[GENUS].model))


@router.post("/cover", response_model=CoverReply)
def cloud_cover(
    files: Uploads,
    request: Request,
    masks: Annotated[
        bool, Query(description="Give each row its `mask` and `overlay`, as data URIs.")
    ] = False,
) -> Response:
    """The rows of `cloudhabit sky cover` for the uploaded photos. Bad ones are listed in `errors`."""
    return _reply(files, PhotoClassifier(request.app.state.served[COVER].model, pictures=masks))


def _reply(files: Uploads, classifier: PhotoClassifier) -> Response:
    if len(files) > settings.MAX_PHOTOS:
        raise HTTPException(413, f"The request holds over {settings.MAX_PHOTOS} photos; split it")
    rows, errors = [], []
    with work_slots:
        for file in files:
            try:
                answer = classifier.answer(name_of(file), photos.read_photo(file.file.read(), name_of(file)))
            except InputError as fault:
                errors.append({"source": name_of(file), "error": str(fault)})
                continue
            time = answer.row["time"]
            rows.append(answer.row | {"time": time and time.isoformat(timespec="milliseconds")})
            if answer.mask and answer.overlay:
                rows[-1] |= {
                    "mask": data_uri(answer.mask, "png"),
                    "overlay": data_uri(answer.overlay, "jpeg"),
                }
    metrics.SKIPPED.inc(len(errors))
    reply = {"model": classifier.model.card.label, "photos": rows, "errors": errors}
    return JSONResponse(reply) if rows else JSONResponse({"detail": "Found no usable photo"} | reply, 422)


@router.get("/rules", include_in_schema=False)
def rules() -> dict[str, Any]:
    """The numbers by which the page answers as the service does."""
    return {
        "genera": {code: asdict(each) for code, each in GENERA.items()},
        "workingSide": photos.WORKING_SIDE,
        "minSide": photos.MIN_SIDE,
        "nightLevel": photos.NIGHT_LEVEL,
        "greySpread": photos.GREY_SPREAD,
        "specks": cover.SPECKS,
        "minSky": cover.MIN_SKY,
        "words": cover.WORDS,
        "tints": cover.TINTS.tolist(),
        "tintShare": cover.TINT_SHARE,
    }


@router.get("/{answer}/model.onnx", include_in_schema=False)
def weights(
    answer: Literal["genus", "cover"], request: Request, if_none_match: Annotated[str, Header()] = ""
) -> Response:
    model = request.app.state.served[f"sky-{answer}"].model
    headers = {"ETag": f'"{model.card.served_sha256}"', "Cache-Control": "private, no-cache"}
    if if_none_match == headers["ETag"]:
        return Response(status_code=304, headers=headers)
    return Response(model.weights, headers=headers, media_type="application/octet-stream")
