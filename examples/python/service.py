"""Serves the example ranker: POST /score takes a list of candidates, and gives the scores of each."""

from pathlib import Path
from typing import Annotated

import plateau_runtime as plateau
from fastapi import Body, FastAPI, HTTPException, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel, ConfigDict, Field

# Loaded on import, so that with gunicorn's --preload the workers share one copy. They fill the cores, so a run keeps
# to one thread.
model = plateau.load(Path(__file__).parents[1] / "ranker/model", threads=1, timeout=1)
rank = model.signatures["serving_default"]
app = FastAPI(title="Ranker")


class Candidate(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    item_id: int
    category: str
    price: float = Field(ge=0)
    rating: float
    query_match: float


class Score(BaseModel):
    click: float
    purchase: float


# FastAPI's own reply repeats the input, and fails if that is NaN.
@app.exception_handler(RequestValidationError)
async def refuse(_: Request, error: RequestValidationError) -> JSONResponse:
    return JSONResponse({"detail": [{"loc": each["loc"], "msg": each["msg"]} for each in error.errors()]}, 422)


# A run takes less time than handing it to a thread. For a slower model, leave out `async`: a run releases the GIL.
@app.post("/score")
async def score(candidates: Annotated[list[Candidate], Body(min_length=1, max_length=1000)]) -> list[Score]:
    columns = {name: [getattr(candidate, name) for candidate in candidates] for name in rank.inputs}
    try:
        scores = rank(**columns)
    except plateau.errors.InvalidArgumentError as error:
        raise HTTPException(422, error.message) from error
    pairs = zip(scores["click"].tolist(), scores["purchase"].tolist(), strict=True)
    return [Score(click=click, purchase=purchase) for click, purchase in pairs]
