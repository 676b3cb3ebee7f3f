"""Sends a message through the SMTP server in WHYSTARS_SMTP_URL."""

import email.policy
import email.utils
import re
import smtplib
import ssl
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from email.message import EmailMessage
from urllib.parse import unquote

from ...kit.settings import get_settings
from ...tables.base import now
from .formats import as_html, as_text
from .message import Message, NotSentError, UnconfirmedError

TIMEOUT_SECONDS = 60
PORTS = {"smtp": 587, "smtps": 465, "smtp+plain": 25}
THIS_MACHINE = ("localhost", "127.0.0.1", "::1")
NOT_SET_UP = "No mail server is set up. Set WHYSTARS_SMTP_URL and WHYSTARS_MAIL_FROM, and restart."


def is_set_up() -> bool:
    return bool(get_settings().smtp_url and get_settings().mail_from)


def send_mail(message: Message, to: Sequence[str], message_id: str, hand_over: Callable[[], None]) -> str | None:
    """Returns a note if some addresses were refused.

    A server takes a message only at its closing full stop. `hand_over` is called just before that is sent.
    """
    if not is_set_up():
        raise NotSentError(NOT_SET_UP, is_temporary=False)
    sender = email.utils.parseaddr(str(get_settings().mail_from))[1]
    domain = sender.rpartition("@")[2]
    content = re.sub(rb"(?m)^\.", b"..", _as_mail(message, to, f"<{message_id}@{domain}>").as_bytes())
    try:
        with closing(_connect(domain)) as server:
            _expect(server.mail(sender), 250)
            refused = _name_recipients(server, to)
            _expect(server.docmd("DATA"), 354)
            server.send(content.removesuffix(b"\r\n") + b"\r\n")
            hand_over()
            try:
                answer = server.docmd(".")
            except OSError as error:
                raise UnconfirmedError("The mail server did not say whether it took the message.") from error
            _expect(answer, 250)
            with suppress(OSError):
                server.quit()
    except smtplib.SMTPResponseException as error:
        code = error.smtp_code
        what = "user name and password" if isinstance(error, smtplib.SMTPAuthenticationError) else "message"
        raise NotSentError(f"The mail server refused the {what} ({code}).", is_temporary=code < 500) from error
    except (smtplib.SMTPNotSupportedError, ssl.SSLCertVerificationError, UnicodeError) as error:
        cause = "The mail server offers no trusted encryption, or no way to sign in. Check WHYSTARS_SMTP_URL."
        raise NotSentError(cause, is_temporary=False) from error
    except OSError as error:
        raise NotSentError(f"The mail server did not answer ({type(error).__name__}).", is_temporary=True) from error
    return f"The mail server refused {', '.join(refused)}." if refused else None


def _as_mail(message: Message, to: Sequence[str], message_id: str) -> EmailMessage:
    mail = EmailMessage(email.policy.SMTP.clone(cte_type="7bit"))
    # The library would decode "=?utf-8?q?...?=", which can spell a line break.
    mail["Subject"] = message.subject.replace("=?", "= ?")
    mail["From"], mail["To"] = get_settings().mail_from, ", ".join(to)
    mail["Date"], mail["Message-ID"], mail["Auto-Submitted"] = now(), message_id, "auto-generated"
    mail.set_content(as_text(message))
    mail.add_alternative(as_html(message), subtype="html")
    return mail


def _connect(own_name: str) -> smtplib.SMTP:
    url = get_settings().smtp_url
    assert url is not None
    host = str(url.host).strip("[]")
    address = host, url.port or PORTS[url.scheme], own_name
    server = (
        smtplib.SMTP_SSL(*address, timeout=TIMEOUT_SECONDS, context=ssl.create_default_context())
        if url.scheme == "smtps"
        else smtplib.SMTP(*address, timeout=TIMEOUT_SECONDS)
    )
    try:
        if url.scheme == "smtp" and host not in THIS_MACHINE:
            server.starttls(context=ssl.create_default_context())
        server.ehlo_or_helo_if_needed()
        if url.username:
            server.login(unquote(url.username), unquote(url.password or ""))
    except BaseException:
        server.close()
        raise
    return server


def _name_recipients(server: smtplib.SMTP, to: Sequence[str]) -> list[str]:
    """Those refused for good. If one is refused for now, all wait, so that nobody gets the message twice."""
    codes = {address: server.rcpt(address)[0] for address in to}
    refused = {address: code for address, code in codes.items() if code not in (250, 251)}
    is_temporary = any(code < 500 for code in refused.values())
    if is_temporary or len(refused) == len(codes):
        named = ", ".join(f"{address} ({code})" for address, code in refused.items())
        raise NotSentError(f"The mail server refused {named}.", is_temporary=is_temporary)
    return list(refused)


def _expect(answer: tuple[int, bytes], code: int) -> None:
    if answer[0] != code:
        raise smtplib.SMTPResponseException(*answer)
