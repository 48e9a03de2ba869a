"""Triton wants a compiler beside each driver. comber's code comes from stages of Triton's own AMD back end."""

from typing import Any

from triton.backends.compiler import BaseBackend


class NoBackend(BaseBackend):
    @staticmethod
    def supports_target(target: Any) -> bool:
        return False


# Triton never makes one, but does not start if the class lacks a method that its release calls abstract.
NoBackend.__abstractmethods__ = frozenset()
