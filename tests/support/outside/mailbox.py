"""A real SMTP server on loopback."""

import asyncio
import email
import email.policy
import threading

from aiosmtpd.controller import Controller

from support.programs import free_port

HOLD = "hold"


class Mailbox:
    """`at_recipient` and `at_end` are its next answers to RCPT and to a whole message.

    HOLD gives no answer until `release` is set, and sets `holding`. A message that is held at its end is delivered.
    """

    def __init__(self, **options):
        self.messages, self.recipients, self.at_recipient, self.at_end = [], [], [], []
        self.holding, self.release = threading.Event(), threading.Event()
        self.controller = Controller(
            self, "127.0.0.1", free_port(), server_hostname="mail.test", ready_timeout=60, **options
        )
        self.port = self.controller.port
        self.settings = {"smtp_url": f"smtp://127.0.0.1:{self.port}", "mail_from": "whystars <reviews@example.com>"}

    def __enter__(self):
        self.controller.start()
        return self

    def __exit__(self, *_):
        self.release.set()
        self.controller.stop()

    async def _give(self, answer):
        if answer != HOLD:
            return answer
        self.holding.set()
        while not self.release.is_set():
            await asyncio.sleep(0.02)
        return "250 OK"

    async def handle_RCPT(self, server, session, envelope, address, options):  # noqa: N802
        answer = await self._give(self.at_recipient.pop(0) if self.at_recipient else "250 OK")
        if answer.startswith("250"):
            envelope.rcpt_tos.append(address)
        return answer

    async def handle_DATA(self, server, session, envelope):  # noqa: N802
        answer = self.at_end.pop(0) if self.at_end else "250 OK"
        if answer in (HOLD, "250 OK"):
            self.messages.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
            self.recipients.append(envelope.rcpt_tos)
        return await self._give(answer)


def body(message, kind="plain"):
    return message.get_body([kind]).get_content()
