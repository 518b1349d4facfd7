import multiprocessing
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from types import SimpleNamespace

import gradio as gr
import pytest
import torch

from app import host as hosting
from app.labs import LAB_JOBS
from app.line import LONGEST_LINE
from app.page import RunningJobs
from app.watch import checked_job, traced_run, watch_page
from core.race import race
from tests.tiny import tiny_pair, tiny_source
from tests.toys import random_pair


def serving(pair=None):
    host = hosting.Host()
    host.serve(pair or random_pair(0))
    return host


def job(prompt="a b", work=traced_run, **settings):
    return checked_job(
        work, {"prompt": prompt, "settings": {"seed": 1, "max_tokens": 12} | settings}
    )


def text_of(messages):
    return list(messages)[-1]["data"][-1]["text"]


def test_visitors_see_their_place_and_move_up_when_one_leaves():
    host = serving()
    first, second, third = (host.stream(job()) for _ in range(3))
    assert "data" in next(first)
    assert "1 run ahead" in next(second)["waiting"]
    assert "2 runs ahead" in next(third)["waiting"]
    first.close()
    assert "1 run ahead" in next(third)["waiting"]
    assert text_of(second) == text_of(third)


def test_stop_ends_that_job_alone_and_frees_the_models():
    jobs = RunningJobs(watch_page(), serving())
    first, second = (jobs.messages(name, "run", {"prompt": "a b"}) for name in "12")
    assert "data" in next(first) and "waiting" in next(second)
    jobs.stop("1")
    assert list(first) == [{"done": True}]
    assert list(second)[-2]["data"][-1]["reason"] == "max_tokens"


def test_the_line_is_bounded(monkeypatch):
    monkeypatch.setattr(hosting, "PATIENCE", 0)
    host = serving()
    streams = [host.stream(job()) for _ in range(LONGEST_LINE + 1)]
    assert ["error" in next(stream) for stream in streams] == [False] * LONGEST_LINE + [True]


def test_a_run_may_change_threads_between_rounds():
    pair = tiny_pair(tiny_source())
    host, messages = serving(pair), []
    stream = ({"data": events} for events in job("w1 w2")(pair))
    while not messages or messages[-1]:
        with ThreadPoolExecutor(1) as thread:
            messages.append(thread.submit(next, stream, None).result())
            assert not thread.submit(torch.is_inference_mode_enabled).result()
    assert text_of(messages[:-1]) == text_of(host.stream(job("w1 w2")))


def fail(pair, error):
    raise error


@pytest.mark.parametrize(
    ("error", "said"),
    [
        (torch.OutOfMemoryError("CUDA out of memory"), "ran out of memory"),
        (KeyError("/a/path"), "(KeyError)."),
    ],
)
def test_a_failure_ends_that_run_only(error, said):
    host = serving()
    (message,) = host.stream(partial(fail, error=error))
    assert said in message["error"]
    assert text_of(host.stream(job()))


def on_zero_gpu(monkeypatch, decorator):
    monkeypatch.setattr(hosting, "ON_ZERO_GPU", True)
    monkeypatch.setitem(sys.modules, "spaces", SimpleNamespace(GPU=lambda duration: decorator))
    return serving()


def in_forked_worker(task):
    """As ZeroGPU does it: the task is inherited; its argument and every yield are pickled."""

    def work(argument, pipe):
        for message in task(pickle.loads(argument)):
            pipe.send(message)
        pipe.send(None)

    def wrapper(job):
        context = multiprocessing.get_context("fork")
        ours, theirs = context.Pipe()
        worker = context.Process(target=work, args=(pickle.dumps(job), theirs))
        worker.start()
        theirs.close()
        yield from iter(ours.recv, None)
        worker.join()

    return wrapper


def test_the_gpu_entry_point_works_in_a_forked_worker(monkeypatch):
    alone = text_of(serving().stream(job(branches=2)))
    host = on_zero_gpu(monkeypatch, in_forked_worker)
    assert text_of(host.stream(job(branches=2))) == alone
    assert list(host.stream(job(work=race, drafter="auto")))[-1]["data"]["identical"]
    assert "does not know the word" in next(host.stream(job("zebra")))["error"]


def test_a_job_asks_for_gpu_time_by_the_tokens_that_it_decodes():
    jobs = job(max_tokens=64), job(max_tokens=1024), job(work=race, max_tokens=1024)
    assert list(map(hosting.gpu_seconds, jobs)) == [8, 56, 107]
    assert hosting.gpu_seconds(LAB_JOBS["lab_forecast"](None)) == 45


def test_a_spent_quota_is_explained(monkeypatch):
    def spent(job):
        raise gr.Error("You have exceeded your GPU quota.")

    (message,) = on_zero_gpu(monkeypatch, lambda task: spent).stream(job())
    assert "exceeded your GPU quota. Recordings" in message["error"]
