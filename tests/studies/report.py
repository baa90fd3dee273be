import json
import re
from html.parser import HTMLParser


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data

    def values(self, attribute):
        return [found[attribute] for _, found in self.tags if attribute in found]


def checked_report(folder, pictures):
    """The page and the summary, if the page stands alone and links every file beside it."""
    page = Page((folder / "report.html").read_text(encoding="utf-8"))
    summary = json.loads((folder / "summary.json").read_text())
    assert [x[:27] for x in page.values("src")] == ["data:image/png;base64,iVBOR"] * pictures
    assert not {"script", "link"} & {tag for tag, _ in page.tags}
    files = {x.relative_to(folder).as_posix() for x in folder.rglob("*.*")}
    linked = {x for x in page.values("href") if not x.startswith("#")}
    assert files == {*summary["files"]} == linked | {"report.html"}
    assert not re.search(r"\bnan\b", page.text)
    assert all(row["reason"] for row in summary["comparison"])
    return page, summary


def marks(summary, setting):
    return {x["figure"]: x["mark"] for x in summary["comparison"] if x["setting"] == setting}
