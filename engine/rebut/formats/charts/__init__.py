"""Statecharts that run to completion, as SCXML and XState have them, on their way to declarations."""
