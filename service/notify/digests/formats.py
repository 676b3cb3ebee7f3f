"""A message as HTML, as plain text and as Slack's blocks."""

import html
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from .message import Message, Point

SLACK_CHARACTERS, SLACK_BLOCKS = 3000, 50

_templates = Environment(
    loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined, trim_blocks=True
)


def as_html(message: Message) -> str:
    return _templates.get_template("email.html").render(message=message).lstrip()


def as_text(message: Message) -> str:
    parts = [f"{message.title}\n{message.scope}"]
    for section in message.sections:
        lines = [section.title.upper(), section.text, *(line for one in section.points for line in _lines(one))]
        parts.append("\n".join(filter(None, [*lines, section.link])))
    return "\n\n".join([*parts, message.footer]) + "\n"


def _lines(point: Point) -> list[str]:
    quotes = [f"    “{quote.text}”" + f" ({quote.credit})" * bool(quote.credit) for quote in point.quotes]
    return [f"• {point.title}" + f": {point.text}" * bool(point.text), *quotes]


def as_slack(message: Message) -> dict[str, Any]:
    """Only our own links are markup. All else is plain text, and is escaped as well, so it can mention nobody."""
    from slack_sdk.models.blocks import (
        Block,
        ContextBlock,
        HeaderBlock,
        MarkdownTextObject,
        PlainTextObject,
        SectionBlock,
    )

    def plain(text: str) -> PlainTextObject:
        return PlainTextObject(text=text, emoji=False)

    blocks: list[Block] = [SectionBlock(text=plain(text)) for text in _packed([message.subject, message.scope])]
    for section in message.sections:
        lines = [section.text, *(line for one in section.points for line in _lines(one))]
        blocks.append(HeaderBlock(text=plain(_escaped(section.title))))
        blocks += [SectionBlock(text=plain(text)) for text in _packed(lines)]
        if section.link and len(link := f"<{_escaped(section.link)}|Open in whystars>") <= SLACK_CHARACTERS:
            blocks.append(ContextBlock(elements=[MarkdownTextObject(text=link, verbatim=True)]))
    blocks = [*blocks[: SLACK_BLOCKS - 1], ContextBlock(elements=[plain(_escaped(message.footer))])]
    options = {"mrkdwn": False, "unfurl_links": False, "unfurl_media": False}
    return {"text": _escaped(message.subject), "blocks": [block.to_dict() for block in blocks], **options}


def _escaped(text: str) -> str:
    """Slack's three control characters are HTML's."""
    return html.escape(text, quote=False)


def _packed(lines: list[str]) -> list[str]:
    """The lines, escaped, in as few texts as Slack's limit allows."""
    texts: list[str] = []
    for line in (_escaped(line)[:SLACK_CHARACTERS] for line in lines if line):
        if texts and len(texts[-1]) + len(line) < SLACK_CHARACTERS:
            texts[-1] += "\n" + line
        else:
            texts.append(line)
    return texts
