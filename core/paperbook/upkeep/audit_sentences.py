"""The audit log's entries as sentences, with names for whatever the reader may see."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from uuid import UUID

from paperbook.db.tables.audit import Entry

ACTIONS = {
    "allow external": ("Outside models allowed", "allowed outside models for {it}"),
    "approve": ("Approval", "approved {documents} of {it}"),
    "backup": ("Backup", "took a backup"),
    "cancel job": ("Job cancelled", "cancelled job {job} of {it}"),
    "confirm cut": ("Split confirmed", "confirmed the split at {documents} of {it}"),
    "delete": ("Bundle deleted", "deleted {it}"),
    "delete matter": ("Matter deleted", "deleted {it}"),
    "demote": ("Administrator demoted", "ended the administrator's role of {person}"),
    "disable": ("Account disabled", "disabled the account of {person}"),
    "dismiss job": ("Job dismissed", "dismissed job {job} of {it}"),
    "download": ("Download", "downloaded {thing}"),
    "enable": ("Account enabled", "enabled the account of {person}"),
    "failed download": ("Download failed", "could not download {thing}"),
    "join matter": ("Person added to a matter", "added {person} to {it}"),
    "lease": ("Sent to another machine", "was sent a document of {it} to index"),
    "leave matter": ("Person removed from a matter", "removed {person} from {it}"),
    "legal hold": ("Legal hold placed", "placed a legal hold on {it}"),
    "local-only": ("Outside models forbidden", "forbade outside models for {it}"),
    "new administrator": ("Administrator created", "made an administrator's account for {person}"),
    "new clerk token": ("Machine's token made", "made a token for the machine {detail}"),
    "new matter": ("Matter created", "created {it}"),
    "new person": ("Account created", "made an account for {person}"),
    "new token": ("Token made", "made an API token for {person}"),
    "password link": ("Password reset", "made a link for {person} to choose a password"),
    "plugin": ("Plugin's action", "{detail}{in_it}"),
    "plugin change": ("Change through a plugin", "{change}{in_it}"),
    "promote": ("Administrator appointed", "made {person} an administrator"),
    "question": ("Question to a model", "had text from {it} put to the model {detail}"),
    "read-only": ("Read-only access given", "gave {person} read-only access to {it}{until}"),
    "recut": ("Split changed", "split {it} into {count}"),
    "refused": ("Refusal", "was refused access to {target}"),
    "release legal hold": ("Legal hold released", "released the legal hold on {it}"),
    "rename": ("Title or date edited", "edited the title or date of {documents} of {it}"),
    "rename bundle": ("Bundle renamed", "renamed {it}"),
    "rename matter": ("Matter renamed", "renamed {it}"),
    "rename person": ("Person renamed", "changed the name of {person}"),
    "replace": ("Bundle replaced", "marked {it} as the new version of another"),
    "restart": ("Split started again", "had {it} split and indexed afresh"),
    "restore": ("Backup restored", "restored a backup, {detail}"),
    "retry": ("Indexed again", "had {documents} of {it} indexed again"),
    "retry job": ("Job retried", "retried job {job} of {it}"),
    "revert": ("Split undone", "undid the split of {it}"),
    "revoke": ("Session or token ended", "ended one of their sessions or tokens"),
    "revoke all": ("Signed out everywhere", "ended every session and token of {person}"),
    "revoke clerk token": ("Machine's token revoked", "revoked the tokens of the machine {detail}"),
    "set note": ("Note changed", "changed the note on {it}"),
    "set password": ("Password set", "set the password of {person}"),
    "sign in": ("Sign-in", "signed in"),
    "sign-in link": ("Sign-in link made", "made a link that signs {person} in"),
    "sign-in refused": ("Sign-in refused", "was refused single sign-on as {person}"),
    "sign out": ("Sign-out", "signed out"),
    "tie account": ("Account tied to single sign-on", "used single sign-on as {person} for the first time"),
    "undo replace": ("Replacement undone", "marked {it} as a bundle of its own"),
    "upload": ("Upload", "uploaded {it}"),
    "upload again": ("Repeated upload", "uploaded {it}, which was already here"),
    "view": ("View", "opened {thing}"),
    "wrong password": ("Wrong password", "gave a wrong password for {person}"),
}
"""Each action's name in the filter, and its sentence without the subject."""

# What a view or a download was of, by how its detail begins. For a web request that is the name of the route.
_THINGS = (
    (r"living index|bundle events|bundle$|index", "the index"),
    (r"member (?:file |page )?(?P<ordinal>\d+)", None),
    (r"(?:member by page|page text) (?P<page>\d+)", None),
    (r"page (?:pictures|numbers)|printed page|pages in the reader|find", "pages"),
    (r"notes.pdf", "a copy marked with notes"),
    (r"original", "the original"),
    (r"marks", "pages"),
    (r"all files|--out", "all the documents"),
    (r"review of the cut", "the split"),
    (r"panel (?P<plugin>.*)", None),  # A page loads its panels by itself.
    (r"chronology", "the list of dates"),
    (r"search", "a search"),
    (r"check", "the check"),
    (r"ask$", "the answer to a question"),
    (r"export", "the bookmarked PDF"),
    (r"assemble|filing.file", "a PDF for filing"),
    (r"pack", "a pack for court"),
    (r"as an example", "a copy for fitting"),
    (r"matters page|list matters", "their list of matters"),
    (r"matter(?: page)?$", "the list of bundles"),
    (r"audit", "the audit log"),
)
_MEMBERS = re.compile(r"generation (\d+), member (.*)")


@dataclass(frozen=True)
class Names:
    """The names that one reader of the log may see."""

    people: Mapping[str, str]
    """By email address."""
    things: Mapping[UUID, str]
    """Those of matters and bundles."""
    labels: Mapping[tuple[UUID, int, int], str]
    """By bundle, generation and ordinal."""

    def of_matter(self, entry: Entry) -> str | None:
        """Return the name of an entry's matter, if the reader may see it."""
        return self.things.get(entry.matter_id) if entry.matter_id else None

    def of_bundle(self, entry: Entry) -> str | None:
        """Return the name of an entry's bundle. A deleted one does not take the name of a later upload."""
        return self.things.get(entry.bundle_id) if entry.bundle_id and not entry.bundle_deleted else None

    def sentence(self, entry: Entry) -> str:
        """Return an entry as a sentence, such as "Meera Shah approved Annexure P-1 of “Rao.pdf” in “Rao v State”"."""
        it, (email, _, last_day) = self._subject_matter(entry), entry.detail.partition(" until ")
        words = {
            "it": it,
            "in_it": it and f" in {it}",
            "change": _change(entry.detail),
            "detail": entry.detail,
            "person": self.people.get(email, email),
            "until": last_day and f", until {last_day}",
            "job": entry.detail.rpartition(" ")[2],
            "count": entry.detail.replace("member", "document"),
            "documents": self._documents(entry),
            "thing": " of ".join(filter(None, (_thing(entry.detail), it))),
            "target": it or "the administration",
        }
        _, predicate = ACTIONS.get(entry.action, ("", "did “{action}” {detail} {it}"))
        who = "Someone" if entry.who == "anonymous" else self.people.get(entry.who) or _who(entry.who)
        return f"{who} {predicate.format(action=entry.action, **words).strip()}."

    def _subject_matter(self, entry: Entry) -> str:
        """Name an entry's bundle with its matter, or its matter alone."""
        matter = ""
        if entry.matter_id:
            matter = f"the matter “{name}”" if (name := self.of_matter(entry)) else f"matter {entry.matter_id.hex[:8]}"
        if not entry.bundle_id:
            return matter
        bundle = f"“{name}”" if (name := self.of_bundle(entry)) else f"bundle {entry.bundle_id.hex[:8]}"
        if entry.bundle_deleted or entry.bundle_upload != 1:
            since = ", since deleted" if entry.bundle_deleted and entry.action != "delete" else ""
            bundle += f" (upload {entry.bundle_upload}{since})"
        return f"{bundle} in {matter}" if matter else bundle

    def _documents(self, entry: Entry) -> str:
        if not (found := _MEMBERS.fullmatch(entry.detail)) or found[2] == "none" or not entry.bundle_id:
            return "no document"
        if found[2].isdigit():
            label = self.of_bundle(entry) and self.labels.get((entry.bundle_id, int(found[1]), int(found[2])))
            return label or _document(found[2])
        others = re.sub(r"^0–(?:1\b|(?=\d))", lambda run: "1" if run[0] == "0–1" else "1–", found[2]).removeprefix(
            "0, "
        )
        listed = _document(others) if others.isdigit() else f"documents {others}"
        return listed if others == found[2] else f"the main document and {listed}"


def _change(detail: str) -> str:
    """Word a change through a plugin's route, whose detail is the plugin, the method and the route's name."""
    plugin, method, route = (word.replace("_", " ") for word in (*detail.split(" ", 2), "", "")[:3])
    return f"asked the {plugin} plugin {'for a removal' if method == 'DELETE' else 'for a change'} ({route})"


def _who(who: str) -> str:
    if who.startswith("plugin "):
        return f"The {who.removeprefix('plugin ').replace('_', ' ')} plugin"
    return re.sub(
        r"^isolated clerk \((.*)\)",
        r"The machine \1",
        re.sub(r"^command line \((.*)\)", r"\1, at the command line,", who),
    )


def _document(ordinal: str) -> str:
    return f"document {ordinal}" if int(ordinal) else "the main document"


def _thing(detail: str) -> str:
    for pattern, words in _THINGS:
        if found := re.match(pattern, detail):
            if plugin := found.groupdict().get("plugin"):
                return f"a page, with its {re.sub(r'-[0-9]+$', '', plugin).replace('_', ' ')} panel,"
            ordinal = found.groupdict().get("ordinal")
            return words or (_document(ordinal) if ordinal else f"PDF page {found['page']}")
    return detail if detail.startswith("a ") else f"the {detail.removeprefix('list ')}"
