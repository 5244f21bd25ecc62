"""A note's Markdown as HTML that can run nothing and load nothing."""

import posixpath
import re
from collections.abc import Callable
from urllib.parse import quote, unquote

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

_WIKILINK = re.compile(r"\[\[(\w[\w./: -]{0,200})(?:#[^\[\]\n|]{0,200})?(?:\|([^\[\]\n]{0,200}))?\]\]")
_OUTSIDE = re.compile(r"https?://|mailto:", re.IGNORECASE)


class Renderer:
    """`resolve` gives the id and the title of the note that a reference or a path names, if the site has it."""

    def __init__(self, resolve: Callable[[str], tuple[str, str] | None]) -> None:
        self._resolve = resolve
        self._markdown = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
        self._markdown.inline.ruler.before("link", "wikilink", self._wikilink)

    def html(self, body: str, file: str) -> str:
        tokens = self._markdown.parse(body)
        for token in tokens:
            # The page's policy allows no style attribute.
            if align := token.attrs.pop("style", None):
                token.attrs["class"] = str(align).removeprefix("text-align:")
            if token.children:
                token.children = [safe for child in token.children for safe in self._disarmed(child, file)]
        html: str = self._markdown.renderer.render(tokens, self._markdown.options, {})
        return html

    def _disarmed(self, token: Token, file: str) -> list[Token]:
        if token.type == "image":
            return [Token("text", "", 0, content=f"[image: {token.content or token.attrs['src']}]")]
        if token.type == "link_open" and token.markup != "[[":
            target = str(token.attrs.pop("href"))
            path = posixpath.normpath(posixpath.join(posixpath.dirname(file), unquote(target.partition("#")[0])))
            if _OUTSIDE.match(target):
                token.attrs |= {"href": target, "rel": "noopener noreferrer", "target": "_blank"}
            elif found := self._resolve(path):
                token.attrs["href"] = _route(found[0])
        return [token]

    def _wikilink(self, state: StateInline, silent: bool) -> bool:
        match = _WIKILINK.match(state.src, state.pos, state.posMax)
        # Markdown looks ahead in silence for the end of a link's text, and links don't nest.
        if not match or silent or state.linkLevel:
            return False
        found = self._resolve(match[1].strip())
        opening = state.push("link_open", "a", 1)
        opening.markup = "[["
        opening.attrs = {"href": _route(found[0])} if found else {"class": "dangling", "title": "No such note"}
        state.push("text", "", 0).content = match[2] or (found[1].replace("`", "") if found else match[1])
        state.push("link_close", "a", -1)
        state.pos = match.end()
        return True


def _route(note: str) -> str:
    return f"#/notes/{quote(note, safe='')}"
