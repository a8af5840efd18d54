"""Forked processes: cheap to start, and a crash or a hang in one is only a result."""

import faulthandler
import os
import pickle
import resource
import signal
import tempfile
import traceback
from collections.abc import Callable
from typing import Any, Self


class ChildError(Exception):
    """The child raised, crashed or hung."""


class Child:
    def __init__(self, function: Callable[..., Any], *args: Any, patience: int = 120) -> None:
        self._outcome = tempfile.TemporaryFile()  # noqa: SIM115 (closed by `result`)
        self._running = True
        self._pid = os.fork()
        if self._pid:
            return
        try:
            faulthandler.disable()
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.alarm(patience)
            try:
                outcome = (True, function(*args))
            except BaseException:
                outcome = (False, traceback.format_exc())
            pickle.dump(outcome, self._outcome)
            self._outcome.flush()
        finally:
            os._exit(0)

    def is_running(self) -> bool:
        """Until its result has been taken."""
        return self._running

    def has_ended(self) -> bool:
        return os.waitid(os.P_PID, self._pid, os.WEXITED | os.WNOHANG | os.WNOWAIT) is not None

    def result(self) -> Any:
        """Wait for what the function returns."""
        status = os.waitpid(self._pid, 0)[1]
        self._running = False
        with self._outcome:
            if os.WIFSIGNALED(status):
                ending = signal.Signals(os.WTERMSIG(status))
                raise ChildError("hung" if ending == signal.SIGALRM else ending.name)
            self._outcome.seek(0)
            returned, value = pickle.load(self._outcome)
        if not returned:
            raise ChildError(value)
        return value

    def kill(self) -> None:
        """Raises if the child had already failed by itself."""
        os.kill(self._pid, signal.SIGKILL)
        try:
            self.result()
        except ChildError as error:
            if str(error) != "SIGKILL":
                raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if self._running:
            self.kill()


def in_child(function: Callable[..., Any], *args: Any, patience: int = 120) -> Any:
    return Child(function, *args, patience=patience).result()
