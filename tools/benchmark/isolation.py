"""Each measurement has a process of its own, so that no renderer warms, slows or crashes another."""

import importlib
import multiprocessing
import os
from typing import Any


def _serve(answers: Any, name: str, arguments: tuple[Any, ...]) -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    module, function = name.split(".")
    answers.send(getattr(importlib.import_module(f"tools.benchmark.{module}"), function)(*arguments))
    os._exit(0)  # the peers do not survive the interpreter's shutdown


def apart(name: str, *arguments: Any) -> Any:
    """Call "module.function" in a new process, which alone imports that module."""
    receiver, sender = multiprocessing.Pipe(duplex=False)
    process = multiprocessing.get_context("spawn").Process(target=_serve, args=(sender, name, arguments))
    process.start()
    sender.close()
    answer = receiver.recv()
    process.join()
    return answer
