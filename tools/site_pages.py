"""MkDocs hooks, which bring in the files outside docs/ that the manual links to."""

import posixpath
import re
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files, InclusionLevel
from mkdocs.structure.pages import Page

ROOT = Path(__file__).parents[1]
TOP_PAGES = {"README.md": "index.md", "CONTRIBUTING.md": "contributing.md"}
LINK = re.compile(r"(?<=\]\()(?:\.\./|docs/|[A-Z]+\.md)[^)#]*")


def place_on_site(path: str) -> str:
    """`path` is from the root of the repository."""
    if path.startswith("docs/"):
        return path.removeprefix("docs/")
    return TOP_PAGES.get(path, f"{path}.md" if path.endswith(".py") else path)


def linked_path(link: str, page: str) -> str:
    folder = "" if page in TOP_PAGES.values() else posixpath.dirname(f"docs/{page}")
    return posixpath.normpath(posixpath.join(folder, link))


def on_files(files: Files, config: MkDocsConfig) -> Files:
    for path, place in TOP_PAGES.items():
        files.append(File.generated(config, place, abs_src_path=str(ROOT / path)))
    linked = {
        linked_path(link, page.src_uri)
        for page in files.documentation_pages()
        for link in LINK.findall(page.content_string)
    }
    for path in sorted(linked):
        if files.get_file_from_path(place_on_site(path)) or not (ROOT / path).is_file():
            continue
        text = (ROOT / path).read_text("utf-8")
        if path.endswith(".py"):
            text = f"# `{path}`\n\n````python\n{text}````\n"
        unlisted = InclusionLevel.NOT_IN_NAV
        files.append(File.generated(config, place_on_site(path), content=text, inclusion=unlisted))
    return files


def on_page_markdown(markdown: str, page: Page, **_: object) -> str:
    def relink(link: re.Match[str]) -> str:
        place = place_on_site(linked_path(link[0], page.file.src_uri))
        return posixpath.relpath(place, posixpath.dirname(page.file.src_uri) or ".")

    return LINK.sub(relink, markdown)
