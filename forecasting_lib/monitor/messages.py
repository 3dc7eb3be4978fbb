"""What is sent when an incident begins or ends."""

from html import escape
from typing import NamedTuple

from forecasting_lib.monitor.status import Status

KINDS = {"failed": "run failed", "drift": "drift alert", "late": "forecast is late"}


class Message(NamedTuple):
    job: str
    kind: str
    resolved: bool
    text: str
    url: str

    @property
    def subject(self) -> str:
        return f"{self.job}: {'recovered from: ' * self.resolved}{KINDS[self.kind]}"

    @property
    def html(self) -> str:
        return f'<p>{escape(self.text)}</p><p><a href="{escape(self.url)}">Open the forecast\'s page</a></p>'

    @property
    def slack(self) -> str:
        """Slack reads only &, < and > as commands."""
        return f"*{self.subject}*\n{escape(self.text, quote=False)}\n<{self.url}|Open the forecast's page>"


def describe(status: Status) -> str:
    return " ".join(filter(None, [status.verdict, status.cause, status.standing, f"Next: {status.action}"]))
