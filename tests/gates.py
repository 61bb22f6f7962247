"""A repository with a main branch and a proposed change, held to the two commands of CI."""

import json

from support import Folder


def grants(name, *, write=(), read=(), ports=None, **more):
    files = {"read": [*read], "write": [*write], "exec": ["/usr"]}
    network = {"connect_tcp_ports": ports} if ports else "none"
    members = {"pbp": 1, "id": name, "files": files, "network": network, **more}
    return json.dumps(members, indent=2) + "\n"


class Team(Folder):
    def policy(self, path, name, **members):
        self.write(path, grants(name, **members))

    def settings(self, text, folder="."):
        path = f"{folder}/sharness-lint.toml"
        self.write(path, (self.read(path) if (self / path).exists() else "") + text + "\n")

    def project(self, *folders):
        for folder in folders:
            self.write(f"{folder}/policies.lock", "version = 1\n")

    def commit(self):
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", "change")

    def approve(self):
        self.git("add", "-A")
        self.lock()
        self.commit()

    def start(self):
        """Lock and commit on main, and go on in a branch."""
        self.approve()
        self.git("checkout", "-q", "-b", "topic")

    def propose(self):
        """As an author who wants the change in: relock if that is allowed, and commit."""
        self.git("add", "-A")
        self.lint("lock")
        self.commit()

    def hash(self, path):
        return self.lint("hash", path).out.strip()

    def hook(self, **options):
        names = self.git("diff", "--cached", "--name-only", "--diff-filter=d").splitlines()
        return self.lint("hook", "check", "--", *names, **options)

    def json(self, *arguments, **options):
        result = self.lint(*arguments, "--format", "json", **options)
        assert result.out.startswith("{"), result
        return json.loads(result.out)

    def review(self, *arguments, **options):
        """The id, status and verdict of each policy in the review of the proposed change."""
        self.propose()
        review = self.json("review", "--base", "main", *arguments, **options)
        return sorted((p["id"], p["status"], p["verdict"]) for p in review["policies"])

    def land(self):
        """Main takes the branch's commits."""
        self.git("branch", "--force", "main")

    def is_risky(self):
        """Whether the proposed change, which has no errors, fails the gate on risk."""
        self.propose()
        result = self.lint("review", "--base", "main", "--fail-on", "risky")
        assert "Verdict:" in result.out, result
        return result.status == 1

    def gates(self):
        self.propose()
        commands = ("lock", "--check"), ("review", "--fail-on", "wider")
        return [self.lint(*command, "--base", "main").status for command in commands]
