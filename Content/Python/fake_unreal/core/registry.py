"""The asset registry: what the headers of saved packages said when they were last scanned."""

from __future__ import annotations

from pathlib import Path

from fake_unreal.core.package_file import Header, read_header


class Registry:
    def __init__(self, content: Path) -> None:
        self._content = content
        self.headers: dict[str, Header] = {}
        self._referencers: dict[str, set[str]] = {}
        self.searched = False
        self.loading = False

    def search_all(self) -> None:
        if self.loading or not self.searched:
            for file in sorted(self._content.rglob("*.u*")):
                if file.suffix in (".uasset", ".umap"):
                    self.scan(file)
        self.searched, self.loading = True, False

    def restart_search(self) -> None:
        self.headers.clear()
        self._referencers.clear()
        self.searched = self.loading = True

    def scan(self, file: Path) -> None:
        package = "/Game/" + file.relative_to(self._content).with_suffix("").as_posix()
        self.forget(package)
        if header := read_header(file):
            if header.package.lower() != package.lower():
                header.package, header.object_path = package, f"{package}.{file.stem}"
            self.headers[package.lower()] = header
            for dependency in (*header.hard, *header.soft):
                self._referencers.setdefault(dependency.lower(), set()).add(package.lower())

    def scan_folder(self, folder: str, again: bool) -> None:
        """Unless it is forced, a folder that the first search has seen is not looked at again."""
        if again or not self.searched:
            for name in [name for name in self.headers if name.startswith(f"{folder.lower()}/")]:
                self.forget(name)
            for file in sorted((self._content / folder[len("/Game/") :]).rglob("*.u*")):
                if file.suffix in (".uasset", ".umap"):
                    self.scan(file)

    def forget(self, package: str) -> None:
        if header := self.headers.pop(package.lower(), None):
            for dependency in (*header.hard, *header.soft):
                self._referencers[dependency.lower()].discard(package.lower())

    def referencers(self, package: str, hard: bool, soft: bool) -> list[str] | None:
        if package.lower() not in self.headers and not self._referencers.get(package.lower()):
            return None
        headers = [self.headers[name] for name in sorted(self._referencers.get(package.lower(), ()))]
        if hard and soft:
            return [header.package for header in headers]
        return [h.package for h in headers if (hard and package in h.hard) or (soft and package in h.soft)]
