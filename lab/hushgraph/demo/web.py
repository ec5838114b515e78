"""The lab's own web application: the page, and the JSON that it draws."""

import mimetypes
import threading
from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel, Field, field_validator

from hushgraph.analyst import CollectorError
from hushgraph.demo import attack, device_view, graph_view
from hushgraph.demo.cheats import CHEATS
from hushgraph.demo.guard import guard
from hushgraph.demo.lab import Lab
from hushgraph.demo.menu import OFFERS
from hushgraph.errors import InputError, StudyFailed
from hushgraph_client import DEFAULT_CAP, ClientError
from hushgraph_protocol import ProtocolError, limits

Json = dict[str, Any]


class Choice(BaseModel):
    protocol: str
    epsilon: Annotated[float, Field(ge=0.1, le=limits.MAX_EPSILON)]

    @field_validator("protocol")
    @classmethod
    def _is_offered(cls, protocol: str) -> str:
        if protocol not in OFFERS:
            raise ValueError(f"choose from {', '.join(OFFERS)}")
        return protocol


def create_app(lab: Lab, collector_pid: int) -> FastAPI:
    app = FastAPI(openapi_url=None)
    app.middleware("http")(guard)
    for error in (InputError, ProtocolError, StudyFailed, ClientError, RequestValidationError):
        app.add_exception_handler(error, _explain)
    town, turn = lab.town, threading.Lock()

    def known(user: int) -> int:
        if not 0 <= user < town.graph.users:
            raise InputError(f"There is no user {user}.")
        return user

    @app.get("/api/town")
    def describe_town() -> Json:
        return {
            "names": town.names,
            "degrees": town.graph.degrees.tolist(),
            "truth": town.truth,
            "first_pair": [town.first_shown, int(town.graph.friends_of(town.first_shown)[0])],
            "protocols": {key: [offer.label, offer.about] for key, offer in OFFERS.items()},
            "collector": {"url": lab.analyst.url, "pid": collector_pid},
            "cap": DEFAULT_CAP,
        }

    @app.get("/api/runs")
    def list_runs() -> Json:
        with turn:
            return lab.state()

    @app.post("/api/runs")
    def start_run(choice: Choice) -> Json:
        with turn:
            lab.start(choice.protocol, choice.epsilon)
            return lab.state()

    @app.post("/api/step")
    def step() -> Json:
        with turn:
            lab.step()
            return lab.state()

    @app.post("/api/start-over")
    def start_over(choice: Choice) -> Json:
        with turn:
            lab.start_over(choice.protocol, choice.epsilon)
            return lab.state()

    @app.get("/api/runs/{number}/device/{user}")
    def show_device(number: int, user: int) -> Json:
        with turn:
            run = lab.run(number)
            return device_view.describe(town, run.record, run.clues, known(user))

    @app.get("/api/runs/{number}/graph/{user}")
    def show_graph(number: int, user: int) -> Json:
        with turn:
            run = lab.run(number)
            return graph_view.describe(town, run.record, run.clues, known(user))

    @app.get("/api/runs/{number}/guess/{first}/{second}")
    def guess_pair(number: int, first: int, second: int) -> Json:
        with turn:
            return lab.guess(number, known(first), known(second))

    @app.get("/api/runs/{number}/hubs")
    def guess_hubs(number: int) -> Json:
        with turn:
            run = lab.run(number)
            return attack.hubs(town, run.record, run.clues)

    @app.post("/api/cheats/{cheat}/{user}")
    def try_cheat(cheat: Literal["too-much", "twice"], user: int, choice: Choice) -> Json:
        with turn:
            return CHEATS[cheat](lab.analyst, town.graph, OFFERS[choice.protocol], known(user))

    # Some Windows registries call scripts plain text, which a browser will not run as a module.
    mimetypes.add_type("text/javascript", ".js")
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))
    return app


def _explain(_: Request, error: Exception) -> JSONResponse:
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        return JSONResponse({"detail": f"{first['loc'][-1]}: {first['msg']}"}, 400)
    if isinstance(error, CollectorError | StudyFailed | ClientError):
        return JSONResponse({"detail": f"The run failed, so start the demo again. {error}"}, 502)
    return JSONResponse({"detail": str(error)}, 400)
