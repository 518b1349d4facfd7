"""What every page is: one Gradio component that hands an ES module a line to the server."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

import gradio as gr
from starlette.routing import BaseRoute

from app.host import Host, Job, Message
from core.errors import Refusal


@dataclass(frozen=True)
class Page:
    title: str
    path: str
    module: str  # under static/; it exports mount(root, server, config)
    config: Mapping[str, Any] = field(default_factory=dict)
    # Quick answers that need no model. They never wait in the line.
    calls: Mapping[str, Callable[[Any], Any]] = field(default_factory=dict)
    # Each checks a visitor's arguments and makes a job for the models.
    jobs: Mapping[str, Callable[[Any], Job]] = field(default_factory=dict)
    routes: Sequence[BaseRoute] = ()  # files of its own, beyond static/


class RunningJobs:
    """A page's jobs, by the ids that browsers gave them, so that each can be stopped."""

    def __init__(self, page: Page, host: Host) -> None:
        self._page, self._host = page, host
        self._wanted: set[str] = set()

    def stop(self, job_id: str) -> None:
        self._wanted.discard(job_id)

    def messages(self, job_id: str, name: str, arguments: Any) -> Iterator[Message]:
        self._wanted.add(job_id)
        try:
            with closing(self._host.stream(self._page.jobs[name](arguments))) as stream:
                for message in stream:
                    yield message
                    if job_id not in self._wanted:
                        break
        except Refusal as refusal:
            yield {"error": str(refusal)}
        finally:
            self.stop(job_id)
        yield {"done": True}


# The template is constant, and values go to the module as data: Gradio never renders user text.
_BOOT = """
import(new URL("files/shared/boot.js", document.baseURI).href).then(({ boot }) =>
  boot({ element, props, watch, server, startJob: (job) => trigger("submit", job) }));
"""


def add_page(page: Page, pages: list[Page], host: Host) -> None:
    """Call inside the `Blocks` route that the page belongs to."""
    jobs = RunningJobs(page, host)

    def call(request: dict[str, Any]) -> Message:
        calls = {"status": lambda _: host.status, "stop": jobs.stop, **page.calls}
        try:
            return {"data": calls[request["name"]](request.get("arguments"))}
        except Refusal as refusal:
            return {"error": str(refusal)}

    def run_job(event: gr.EventData) -> Iterator[str]:
        # Each message is numbered, because Gradio reports equal values only once.
        for number, message in enumerate(jobs.messages(event.id, event.name, event.arguments)):
            yield json.dumps({"id": event.id, "number": number} | message)

    setup = {
        "module": page.module,
        "path": page.path,
        "config": page.config,
        "pages": [{"title": other.title, "path": other.path} for other in pages],
    }
    component = gr.HTML(
        html_template='<div class="draftlab"></div>',
        js_on_load=_BOOT,
        apply_default_css=False,
        server_functions=[call],
        setup=json.dumps(setup),
    )
    component.submit(
        run_job,
        outputs=component,
        show_progress="hidden",
        trigger_mode="multiple",
        concurrency_limit=None,  # the host has its own line, which can tell visitors their place
        api_visibility="private",
    )
