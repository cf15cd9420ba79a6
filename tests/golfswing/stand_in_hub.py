"""A Hub on loopback, with the requests and answers that huggingface_hub 2.8's source uses, but for Xet."""

import base64
import hashlib
import json
import re
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit


@dataclass
class Repo:
    private: bool
    commits: dict = field(default_factory=dict)  # oid -> (title, files)
    tags: dict = field(default_factory=dict)
    branches: dict = field(default_factory=dict)  # All but main.
    head: str = ""
    gated: str | bool = False
    #: Whether the user has yet to be granted access.
    closed: bool = False

    def commit(self, title, files, branch="main"):
        oid = hashlib.sha1(f"{self.head}{title}{files}".encode()).hexdigest()
        self.commits[oid] = (title, files)
        if branch == "main":
            self.head = oid
        else:
            self.branches[branch] = oid
        return oid

    @property
    def files(self):
        return self.commits[self.head][1]


class Hub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repos, self.downloads, self.large_files = {}, [], {}

    def create(self, name, private, files=None):
        self.repos[name] = Repo(private)
        self.repos[name].commit("initial commit", {".gitattributes": b"", **(files or {})})


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def answer(self, body, status=200, **headers):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {**headers, "Content_Length": len(data)}.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(data)

    def do_GET(self):
        hub, path = self.server, unquote(urlsplit(self.path).path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if path == "/api/validate-yaml":
            return self.answer({})
        if path == "/api/repos/create":
            asked = json.loads(body)
            name = f"{asked['organization']}/{asked['name']}"
            if not (existed := name in hub.repos):
                hub.create(name, asked.get("visibility") == "private")
            return self.answer({"url": f"{hub.url}/datasets/{name}"}, 409 if existed else 200)
        if path.endswith(".git/info/lfs/objects/batch"):
            objects = json.loads(body)["objects"]
            links = [
                one | {"actions": {"upload": {"href": f"{hub.url}/lfs/{one['oid']}"}}} for one in objects
            ]
            return self.answer({"transfer": "basic", "objects": links})
        if path.startswith("/lfs/"):
            hub.large_files[path.removeprefix("/lfs/")] = body
            return self.answer({})
        found = re.fullmatch(r"(?:/api)?/datasets/([^/]+/[^/]+)/?([^/]*)/?([^/]*)/?(.*)", path)
        if not found or found[1] not in hub.repos:
            return self.answer({}, 404, X_Error_Code="RepoNotFound")
        name, action, revision, file = found.groups()
        return getattr(self, f"on_{action or 'info'}")(name, hub.repos[name], revision, file, body)

    do_HEAD = do_POST = do_PUT = do_DELETE = do_GET

    def on_info(self, name, repo, *_):
        siblings = [{"rfilename": file} for file in repo.files]
        facts = {"private": repo.private, "gated": repo.gated, "sha": repo.head}
        self.answer({"id": name, **facts, "siblings": siblings})

    on_revision = on_info

    def on_tree(self, name, repo, revision, folder, body):
        files = [path for path in repo.files if path.startswith(folder)]
        if not files:
            return self.answer({}, 404, X_Error_Code="EntryNotFound")
        return self.answer(
            [{"type": "file", "path": p, "size": len(repo.files[p]), "oid": "0"} for p in files]
        )

    def on_settings(self, name, repo, revision, file, body):
        repo.gated = json.loads(body)["gated"]
        self.answer({})

    def on_branch(self, name, repo, branch, file, body):
        if self.command == "DELETE":
            del repo.branches[branch]
        else:
            repo.branches[branch] = json.loads(body)["startingPoint"]
        self.answer({})

    def on_refs(self, name, repo, *_):
        tags = [
            {"name": tag, "ref": f"refs/tags/{tag}", "targetCommit": oid} for tag, oid in repo.tags.items()
        ]
        self.answer({"branches": [], "converts": [], "tags": tags})

    def on_commits(self, name, repo, *_):
        common = {"authors": [], "date": "2026-01-01T00:00:00.000Z", "message": ""}
        self.answer(
            [{"id": oid, "title": title, **common} for oid, (title, _) in reversed(repo.commits.items())]
        )

    def on_preupload(self, name, repo, revision, file, body):
        paths = [item["path"] for item in json.loads(body)["files"]]
        modes = {path: "lfs" if path.endswith(".parquet") else "regular" for path in paths}
        self.answer({"files": [{"path": p, "uploadMode": modes[p], "shouldIgnore": False} for p in paths]})

    def on_commit(self, name, repo, revision, file, body):
        header, *changes = map(json.loads, body.splitlines())
        parent = repo.branches.get(revision, repo.head)
        if header["value"].get("parentCommit", parent) != parent:
            return self.answer({}, 412)
        files = dict(repo.commits[parent][1])
        for change in changes:
            if change["key"] == "file":
                files[change["value"]["path"]] = base64.b64decode(change["value"]["content"])
            elif change["key"] == "lfsFile":
                files[change["value"]["path"]] = self.server.large_files[change["value"]["oid"]]
            else:
                del files[change["value"]["path"]]
        oid = repo.commit(header["value"]["summary"], files, revision)
        return self.answer({"commitUrl": f"{self.server.url}/datasets/{name}/commit/{oid}", "commitOid": oid})

    def on_tag(self, name, repo, revision, file, body):
        repo.tags[json.loads(body)["tag"]] = revision
        self.answer({})

    def on_resolve(self, name, repo, revision, file, body):
        if repo.closed:
            return self.answer({}, 403, X_Error_Code="GatedRepo")
        oid = repo.head if revision == "main" else repo.tags.get(revision, revision)
        if oid not in repo.commits:
            return self.answer({}, 404, X_Error_Code="RevisionNotFound")
        if (data := repo.commits[oid][1].get(file)) is None:
            return self.answer({}, 404, X_Error_Code="EntryNotFound", X_Repo_Commit=oid)
        if self.command == "GET":
            self.server.downloads.append(file)
        return self.answer(data, ETag=f'"{hashlib.sha1(data).hexdigest()}"', X_Repo_Commit=oid)
