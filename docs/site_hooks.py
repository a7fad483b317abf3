"""MkDocs hooks that make an offline site from pages written for a Git host."""

import re
import subprocess
import tempfile
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

ROOT = Path(__file__).resolve().parents[1]
ROOT_PAGES = {"index.md": "README.md", "changelog.md": "CHANGELOG.md"}
MERMAID = "mermaid.min.js"


def on_files(files: Files, config: MkDocsConfig) -> Files:
    """Add the pages from the repository's root, and a local copy of Mermaid."""
    for name, source in ROOT_PAGES.items():
        text = (ROOT / source).read_text(encoding="utf-8").replace("](docs/", "](")
        files.append(File.generated(config, name, content=text))
    files.append(File.generated(config, MERMAID, content=_mermaid_script()))
    return files


def on_page_markdown(markdown: str, **_: object) -> str:
    """Rewrite what only a Git host can show: links to source files, and escaped pipes in code."""
    markdown = re.sub(r"\[([^]]+)\]\(\.\./([^)]+)\)", r"\1 (`\2`)", markdown)
    return re.sub(r"`[^`\n]+`", lambda code: code[0].replace(r"\|", "|"), markdown)


def on_page_content(html: str, **_: object) -> str:
    """Load Mermaid on pages with a diagram. The theme would otherwise fetch it from the web."""
    return f'<script src="{MERMAID}"></script>{html}' if 'class="mermaid"' in html else html


def _mermaid_script() -> bytes:
    # conda-forge has no package of Mermaid alone, but mdbook-mermaid can write its copy out.
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "book.toml").touch()
        subprocess.run(["mdbook-mermaid", "install", folder], check=True, capture_output=True)
        return Path(folder, MERMAID).read_bytes()
