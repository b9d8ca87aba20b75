"""Markdown to Jira's wiki markup, which version 2 of its API takes on Cloud and Data Center, and back."""

import re
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.tree import SyntaxTreeNode

_DEEPEST = 19
_BACKSLASH = "&#92;"
# Brackets and bars always count. The others open an effect only at the start of a word.
_SPECIAL = re.compile(r"[{}\[\]|]|(?<![^\W_])[*_+^~-](?=\S)|!(?=\S)|\?(?=\?)")
_BLOCK_START = re.compile(r"^(?:(h[1-6]|bq)\.|(?=[#*-]+\s))", re.MULTILINE)
_BARE_ADDRESS = re.compile(r"(https?://[^\s{}\[\]|!\\]+)")
_EFFECTS = {"strong": "*", "em": "_", "s": "-"}
# Jira shows an error in place of code in a language that it does not know.
_LANGUAGES = {
    *("bash", "c", "c++", "cpp", "css", "go", "groovy", "html", "java", "javascript", "js", "json"),
    *("perl", "php", "python", "ruby", "scala", "sh", "sql", "swift", "xml", "yaml"),
}

_VERBATIM = re.compile(r"(?<!\\)\{(code|noformat)(?::([^{}\n]{0,200}))?\}\n?(.*?)(?:\n?\{\1\}|\Z)", re.DOTALL)
_QUOTE_MARK = re.compile(r"(?<!\\)\{quote\}")
_LINE_START = re.compile(r"^(?:h([1-6])\.|(bq)\.|([*#]+)) +", re.MULTILINE)
_INLINE = re.compile(
    r"\\(?P<escaped>[{}\[\]|*_+^~!?#-])"
    r"|\{\{(?P<code>(?:\\.|[^\\{}\n]){1,500})\}\}"
    r"|\[(?P<label>[^\[\]|\n]+)\|(?P<address>https?://[^\[\]|\s]+)(?:\|smart-link)?\]"
    r"|(?<![\w*])\*(?P<strong>[^*\s](?:[^*\n]*[^*\s\\])?)\*(?![\w*])"
)


def to_wiki(markdown: str) -> str:
    from markdown_it.tree import SyntaxTreeNode

    tokens = _parser().parse(markdown)
    levels = (each.level for token in tokens for each in (token, *(token.children or ())))
    # The parser drops blocks past its limit, and does not limit emphasis at all.
    if max(levels, default=0) >= _DEEPEST:
        return _code(markdown, "")
    return _blocks(SyntaxTreeNode(tokens))


def to_markdown(wiki: str) -> str:
    """Code and quotations come out as such, so that a command inside them is not taken for one."""
    pieces = _VERBATIM.split(wiki.replace("\r\n", "\n"))
    sections = [""]
    for start in range(0, len(pieces), 4):
        first, *rest = map(_prose, _QUOTE_MARK.split(pieces[start]))
        sections[-1] += first
        sections += rest
        if verbatim := pieces[start + 1 : start + 4]:
            _, language, code = verbatim
            fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
            before = "\n" if sections[-1] and not sections[-1].endswith("\n") else ""
            after = "\n" if pieces[start + 4][:1] not in ("", "\n") else ""
            name = language if language in _LANGUAGES else ""
            sections[-1] += f"{before}{fence}{name}\n{code}\n{fence}{after}"
    for index in range(1, len(sections), 2):
        sections[index] = "> " + sections[index].strip("\n").replace("\n", "\n> ")
    return "\n\n".join(section.strip("\n") for section in sections if section.strip())


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").enable(["table", "strikethrough"])


def _blocks(parent: "SyntaxTreeNode") -> str:
    return "\n\n".join(filter(None, map(_block, parent.children)))


def _block(node: "SyntaxTreeNode", bullets: str = "") -> str:
    match node.type:
        case "heading":
            return f"{node.tag}. {_inline(node)}"
        case "fence" | "code_block":
            return _code(node.content.removesuffix("\n"), node.info.strip().lower())
        case "blockquote":
            # Quotations do not nest in Jira: an inner mark would end the outer one.
            return "{quote}\n" + re.sub(r"(?m)^\{quote\}\n?", "", _blocks(node)).rstrip("\n") + "\n{quote}"
        case "bullet_list" | "ordered_list":
            bullets += "*" if node.type == "bullet_list" else "#"
            return "\n".join(_list_item(item, bullets) for item in node.children)
        case "table":
            return "\n".join(_row(row) for section in node.children for row in section.children)
        case "hr":
            return "----"
        case "html_block":
            return _guard_lines(_html(node.content).strip())
        case _:
            return _guard_lines(_inline(node))


def _list_item(item: "SyntaxTreeNode", bullets: str) -> str:
    return f"{bullets} " + "".join(
        ("\n" if index or child.type.endswith("_list") else "") + _block(child, bullets)
        for index, child in enumerate(item.children)
    )


def _row(row: "SyntaxTreeNode") -> str:
    bar = "||" if row.children[0].type == "th" else "|"
    return bar + bar.join(_inline(cell) or " " for cell in row.children) + bar


def _code(code: str, language: str) -> str:
    """Nothing can be escaped inside, so the block is one whose end mark the code does not hold."""
    if "{code" not in code and (language in _LANGUAGES or "{noformat" in code):
        return f"{{code:{language if language in _LANGUAGES else 'none'}}}\n{code}\n{{code}}"
    return "{noformat}\n" + code.replace("{noformat", "{\u200bnoformat") + "\n{noformat}"


def _inline(node: "SyntaxTreeNode") -> str:
    inner = "".join(map(_inline, node.children))
    match node.type:
        case "text":
            pieces = _BARE_ADDRESS.split(node.content)
            return "".join(piece if index % 2 else _escape(piece) for index, piece in enumerate(pieces))
        case "softbreak" | "hardbreak":
            return "\n"
        case "code_inline":
            return "{{" + _escape(node.content.strip()) + "}}" if node.content.strip() else " "
        case "html_inline":
            return _html(node.content)
        case "link" | "image":
            address = str(node.attrs.get("href") or node.attrs.get("src") or "")
            if not address.startswith(("http://", "https://", "mailto:")):
                return inner
            return f"[{address}]" if inner in ("", address) else f"[{inner}|{address}]"
        case _:
            effect = _EFFECTS.get(node.type, "")
            return effect + inner + effect


def _html(source: str) -> str:
    """Jira renders none. A comment stays hidden, and the rest shows as it was written."""
    hidden, end, rest = source.partition("-->")
    return _escape(rest if end and hidden.lstrip().startswith("<!--") else source)


def _escape(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", text.replace("\\", _BACKSLASH))


def _guard_lines(text: str) -> str:
    return _BLOCK_START.sub(lambda found: f"{found[1]}&#46;" if found[1] else "\\", text)


def _prose(wiki: str) -> str:
    return _spans(_LINE_START.sub(_line_start, wiki)).replace(_BACKSLASH, "\\").replace("&#46;", ".")


def _line_start(found: re.Match[str]) -> str:
    level, quotation, bullets = found.groups()
    if bullets:
        return "   " * (len(bullets) - 1) + ("- " if bullets[-1] == "*" else "1. ")
    return "> " if quotation else "#" * int(level) + " "


def _spans(wiki: str) -> str:
    return _INLINE.sub(_span, wiki)


def _span(found: re.Match[str]) -> str:
    if found["code"]:
        return "`" + re.sub(r"\\(.)", r"\1", found["code"]) + "`"
    if found["label"]:
        return f"[{_spans(found['label'])}]({found['address']})"
    return found["escaped"] or f"**{_spans(found['strong'])}**"
