"""Places on a host that advice warns of."""

from sharness_lint.formats.v0.coverage import covers

SECRET_NAMES = (".ssh", ".aws", ".gnupg", ".kube", ".docker", ".netrc")
SECRET_PATHS = ("/etc/shadow", "/etc/ssl/private")
ADMIN_PORTS = {
    22: "SSH",
    23: "Telnet",
    2375: "Docker",
    2376: "Docker",
    2379: "etcd",
    3389: "Remote Desktop",
    5900: "VNC",
    6443: "the Kubernetes API",
    10250: "the kubelet",
}

_STATE = {
    "cron": "/var/spool/cron /var/spool/at /var/spool/anacron",
    "systemd": "/run/systemd /run/dbus /run/user/*/systemd /run/user/*/bus /var/lib/systemd",
    "the container runtime": "/run/docker /run/containerd /run/podman /run/crio /run/runc "
    "/run/containers /run/k3s /run/user/*/podman /var/lib/docker /var/lib/containerd "
    "/var/lib/containers /var/lib/rancher",
    "the kubelet": "/var/lib/kubelet",
}
_STATE_PARTS = [(o, path.split("/")) for o, paths in _STATE.items() for path in paths.split()]
_DEEPEST_STATE = max(len(parts) for _, parts in _STATE_PARTS)
_RUNTIME_SOCKETS = ("/docker.sock", "/containerd.sock", "/podman.sock", "/crio.sock")

_RUN_LATER = {
    "git": ".git/hooks .git/config .gitconfig .config/git .pre-commit-config.yaml .husky",
    "a shell": ".bashrc .bash_profile .bash_login .bash_logout .bash_aliases .profile .zshrc "
    ".zshenv .zprofile .zlogin .envrc .config/fish",
    "a login": ".config/systemd .config/autostart",
    "CI": ".github/workflows .github/actions .gitlab-ci.yml",
    "an agent or an editor": ".claude .claude.json .mcp.json .codex .cursor .gemini "
    ".aider.conf.yml .vscode .qed qed.yaml policies.lock",
}
_RUNNERS = {name: runner for runner, names in _RUN_LATER.items() for name in names.split()}
# A folder such as .git holds one of the above, though not all that is in it does.
_HOLDERS = {name.partition("/")[0]: runner for name, runner in reversed(_RUNNERS.items())}
_AGENT_RECORDS = ("projects", "sessions", "todos", "logs", "log", "cache", "tmp")


def controlled_through(path: str) -> list[str]:
    """The services of the host whose state a write entry covers, or lies in."""
    if path.endswith(_RUNTIME_SOCKETS):
        return ["the container runtime"]
    if not path.startswith(("/var", "/run")):
        return []
    names = (path.removeprefix("/var") if covers("/var/run", path) else path).split("/")
    places = _STATE_PARTS
    for depth, name in enumerate(names[1:], start=1):
        places = [
            (o, parts) for o, parts in places if depth >= len(parts) or parts[depth] in (name, "*")
        ]
        if not places or depth == _DEEPEST_STATE:
            break
    return list(dict.fromkeys(owner for owner, _ in places))


def run_later_by(path: str) -> str | None:
    """What runs or obeys a file that a write entry reaches."""
    names = path.split("/")
    if _HOLDERS.keys().isdisjoint(names):
        return None
    for index, name in enumerate(names):
        below = names[index + 1] if index + 1 < len(names) else None
        if below is None:
            return _HOLDERS.get(name)
        if runner := _RUNNERS.get(f"{name}/{below}"):
            return runner
        if name in _RUNNERS and below not in _AGENT_RECORDS:
            return _RUNNERS[name]
    return None


def secrets_below(path: str) -> list[str]:
    """The well-known secrets that lie strictly below an entry."""
    found = [secret for secret in SECRET_PATHS if path != secret and covers(path, secret)]
    is_home = path == "/root" or (path.startswith("/home/") and path.count("/") == 2)
    if is_home or path in ("/", "/home"):
        found += [f"{path if is_home else '/home/*'}/{name}" for name in SECRET_NAMES]
    return found
