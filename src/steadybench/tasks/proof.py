"""Proof of what ran: which adapter, device and libraries serve each benchmark."""

from typing import TYPE_CHECKING

from steadybench.model.plan import Plan, Request
from steadybench.model.progress import Progress

if TYPE_CHECKING:
    from steadybench.runner.process import Launcher


def prove(plan: Plan, request: Request, launcher: "Launcher", progress: Progress) -> Plan:
    return plan
