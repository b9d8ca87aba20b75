from urllib.parse import unquote, urlsplit

from tests.manual.pages import PAGES, anchors, each_page, spans
from tests.support.needs import ROOT


def links(page):
    """The file and the anchor of each relative link."""
    for span in spans(page, "link_open", "image"):
        address = urlsplit(span.attrs.get("href") or span.attrs["src"])
        if not address.scheme:
            yield (page.parent / unquote(address.path)).resolve() if address.path else page, address.fragment


@each_page
def test_every_link_leads_somewhere_in_the_project(page):
    broken = [
        f"{file}#{anchor}"
        for file, anchor in links(page)
        if not (file.is_relative_to(ROOT) and file.exists()) or (anchor and anchor not in anchors(file))
    ]
    assert broken == []


def test_every_page_is_linked_from_another():
    linked = {file for page in PAGES for file, _ in links(page) if file != page}
    assert [page for page in PAGES if page.name != "README.md" and page not in linked] == []
