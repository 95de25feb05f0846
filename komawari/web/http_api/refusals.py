"""Gives every refusal of the HTTP API its status, and one shape: {"error": one line}."""

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from PIL import Image, UnidentifiedImageError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from comicpage.errors import KomawariError
from comicpage.extras import MissingExtra

STATUS_BY_CAUSE: dict[type, int] = {Image.DecompressionBombError: 413, UnidentifiedImageError: 415}


def explain_refusals(app: FastAPI) -> None:
    @app.exception_handler(KomawariError)
    async def ours(_: Request, error: KomawariError) -> Response:
        status = 501 if isinstance(error, MissingExtra) else STATUS_BY_CAUSE.get(type(error.__cause__), 422)
        return JSONResponse({"error": str(error)}, status)

    @app.exception_handler(HTTPException)
    async def stated(_: Request, error: HTTPException) -> Response:
        return JSONResponse({"error": error.detail}, error.status_code, error.headers)

    @app.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError) -> Response:
        own_words = {"extra_forbidden": "no such option; openapi.json lists them"}
        causes = (f"{fault['loc'][-1]}: {own_words.get(fault['type'], fault['msg'])}" for fault in error.errors())
        return JSONResponse({"error": "; ".join(causes)}, 422)

    @app.exception_handler(ClientDisconnect)
    async def gone(_: Request, __: ClientDisconnect) -> Response:
        return Response(status_code=400)  # which nobody reads
