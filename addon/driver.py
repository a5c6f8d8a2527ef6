"""What outlasts one render. Blender makes a new engine for each, and gives it no arguments."""

from collections.abc import Callable
from dataclasses import dataclass

from ..engine import Progress, Store
from ..engine.jobs.accumulation import Accumulation
from ..engine.jobs.shot import Shot


@dataclass
class Driver:
    """The command puts its own in the place of the first two."""

    begin: Callable[[Shot], Accumulation] = lambda _: Accumulation()  # which may have samples already
    watch: Callable[[Progress], None] = lambda _: None  # told of each step
    store: Store | None = None  # the meshes of the animation under way


driver = Driver()
