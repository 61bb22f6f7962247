"""What we know of the places on a host. Warnings, risk and the manual all read this table."""

from typing import NamedTuple

NOTHING: tuple[str, ...] = ()
READ_AND_RUN = ("read", "exec")
EVERYTHING = ("read", "write", "exec")


def _words(text: str) -> list[str]:
    return text.split()


class Zone(NamedTuple):
    """Some paths, and all below them that no other zone lists. A * stands for one name."""

    about: str
    routine: tuple[str, ...]  # the kinds of access that are routine here
    paths: list[str]


HOST = Zone(
    "The host's own",
    NOTHING,
    _words("""
        /etc /var /run /proc /sys /dev /dev/pts /boot /efi /root /lost+found /private /cores
        /Library /System /vmlinuz /initrd.img /swapfile /swap.img /nix/var /usr/local/var
        /opt/homebrew/var /host /sysroot /mnt/c /Users/*/Library
    """),
)
SOFTWARE = Zone(
    "Installed software",
    READ_AND_RUN,
    _words("""
        /usr /bin /sbin /lib /lib32 /lib64 /libx32 /opt /snap /nix /gnu /Applications
        /System/Library /System/Applications /System/Cryptexes /Library/Developer
        /Library/Frameworks /home/linuxbrew/.linuxbrew
    """),
)
PUBLIC = Zone(
    "What most programs read",
    READ_AND_RUN,
    _words("""
        /etc/ssl/certs /etc/ssl/cert.pem /etc/ssl/openssl.cnf /usr/lib/ssl /etc/pki/tls/certs
        /etc/pki/tls/cert.pem /etc/pki/ca-trust /etc/ca-certificates /etc/ca-certificates.conf
        /etc/resolv.conf /run/systemd/resolve/resolv.conf /run/systemd/resolve/stub-resolv.conf
        /etc/hosts /etc/host.conf /etc/hostname /etc/nsswitch.conf /etc/gai.conf /etc/services
        /etc/protocols /etc/passwd /etc/group /etc/ld.so.cache /etc/ld.so.conf /etc/ld.so.conf.d
        /etc/alternatives /etc/localtime /etc/timezone /etc/locale.alias /etc/os-release
        /etc/lsb-release /etc/debian_version /etc/mime.types /etc/fonts /etc/terminfo
        /proc/cpuinfo /proc/meminfo /proc/loadavg /proc/stat /proc/uptime /proc/version
        /proc/self/cgroup /sys/fs/cgroup /sys/devices/system/cpu /dev/random /dev/urandom
        /dev/stdin
    """),
)
DEVICES = Zone(
    "Harmless devices",
    EVERYTHING,
    ["/dev/null", "/dev/zero", "/dev/full", "/dev/tty", "/dev/stdout", "/dev/stderr"],
)
SHARED = Zone(
    "A site's data, but not the whole tree",
    EVERYTHING,
    ["/srv", "/tmp", "/var/tmp", "/dev/shm"],
)
DISKS = Zone("Mounted disks, but not all of them", EVERYTHING, ["/mnt", "/media", "/Volumes"])
HOMES = Zone("Homes, but not a whole one", EVERYTHING, ["/home", "/home/*", "/Users", "/Users/*"])
SITE = Zone("A container's app, and any other top-level folder", EVERYTHING, ["/usr/src/app", "/*"])
ZONES = (HOST, SOFTWARE, PUBLIC, DEVICES, SHARED, DISKS, HOMES, SITE)

# On most hosts the first is a link to the second, or on macOS the other way round.
SPELLINGS = {
    **{f"/private{path}": path for path in ("/etc", "/var", "/tmp")},
    "/var/run": "/run",
    "/var/lock": "/run/lock",
    **{f"/{name}": f"/usr/{name}" for name in ("bin", "sbin", "lib", "lib32", "lib64", "libx32")},
}
# A folder does not grant the target of a link in it, so these are never redundant.
OFTEN_LINKED = [
    *SPELLINGS,
    *_words("""
        /etc/resolv.conf /etc/localtime /etc/os-release /etc/mtab /etc/alternatives /etc/ssl/certs
        /etc/ssl/cert.pem /etc/pki/tls/certs /etc/pki/tls/cert.pem /usr/lib/ssl /dev/stdin
        /dev/stdout /dev/stderr /dev/shm /proc/self /proc/mounts /proc/net
    """),
]

# Writing at or below these draws `system-write`, unless one of the next is nearer.
SYSTEM = ["/etc", "/usr", "/bin", "/sbin", "/lib", "/lib64", "/boot", "/proc", "/sys", "/dev"]
NOT_SYSTEM = [*DEVICES.paths, "/dev/pts", "/dev/shm", "/usr/src/app"]

SECRET_NAMES = (".ssh", ".aws", ".gnupg", ".kube", ".docker", ".netrc")
SECRET_PATHS = ("/etc/shadow", "/etc/ssl/private")

# Whoever can write a service's state or socket controls that service.
HOST_STATE = {
    "cron": "/var/spool/cron /var/spool/at /var/spool/anacron",
    "systemd": "/run/systemd /run/dbus /run/user/*/systemd /run/user/*/bus /var/lib/systemd",
    "the container runtime": "/run/docker /run/containerd /run/podman /run/crio /run/runc "
    "/run/containers /run/k3s /run/user/*/podman /var/lib/docker /var/lib/containerd "
    "/var/lib/containers /var/lib/rancher",
    "the kubelet": "/var/lib/kubelet",
}
RUNTIME_SOCKETS = ("/docker.sock", "/containerd.sock", "/podman.sock", "/crio.sock")

RUN_LATER = {
    "git": ".git/hooks .git/config .gitconfig .config/git .pre-commit-config.yaml .husky",
    "a shell": ".bashrc .bash_profile .bash_login .bash_logout .bash_aliases .profile .zshrc "
    ".zshenv .zprofile .zlogin .envrc .config/fish",
    "a login": ".config/systemd .config/autostart",
    "CI": ".github/workflows .github/actions .gitlab-ci.yml",
    "an agent or an editor": ".claude .claude.json .mcp.json .codex .cursor .gemini "
    ".aider.conf.yml .vscode .qed qed.yaml policies.lock",
}
AGENT_RECORDS = ("projects", "sessions", "todos", "logs", "log", "cache", "tmp")  # not obeyed

# The names below make a gain risky in any zone. They are compared in lower case.
CREDENTIAL_WORDS = _words("""
    secret secrets credential credentials creds password passwords passwd htpasswd pgpass netrc
    shadow gshadow apikey apikeys privkey keystore keyring keyrings keychain keychains keytab
    letsencrypt kubeconfig serviceaccount tfstate tfvars gnupg krb5cc rsa ecdsa ed25519
""")
# These are everyday words too, so they count only as a name's last word: api-keys, not key-facts.
CREDENTIAL_LAST_WORDS = _words("""
    token tokens key keys private vault wallet auth cookies ssh ssl tls pki dsa
""")
CREDENTIAL_ENDINGS = ["key", "pem", "p8", "p12", "pfx", "jks", "ppk", "gpg", "kdbx", "env", "ovpn"]
# With or without a - or a _ after "host".
OTHER_ROOTS = ["etc", "rootfs"] + [
    f"host{name}"
    for name in ("fs", "root", "mnt", "etc", "proc", "sys", "dev", "var", "run", "home")
]
# Reading these is reading installed software, although they are hidden.
HIDDEN_SOFTWARE = [".venv", ".bin", ".pnpm"]
# What common tools keep in a project. In these patterns a * stands for any text.
CACHES = """.pytest_cache .mypy_cache .ruff_cache .hypothesis .coverage .coverage.* .nyc_output
    .next .nuxt .turbo .parcel-cache .svelte-kit .angular .astro .docusaurus .eslintcache
    .sass-cache .ipynb_checkpoints .vite"""
PLAIN_DOTFILES = """.editorconfig .env.example .env.sample .env.template .gitignore .gitattributes
    .gitkeep .dockerignore .prettier* .eslintrc* .eslintignore .stylelintrc* .babelrc .nvmrc
    .browserslistrc .*-version .tool-versions .flake8 .pylintrc .coveragerc .markdownlint*
    .yamllint* .clang-* .rubocop.yml .golangci.y*ml .pre-commit-config.yaml .ruff.toml .isort.cfg"""
# A grant on one of these is risky, as is one below it, or above it where it has no *.
GUARDED = {
    "a CI runner's own files": """/home/runner/work/_temp /home/runner/work/_actions
        /home/runner/runners /__w/_temp /__w/_actions /github/home /github/workflow
        /github/file_commands */_work/_* */actions-runner/[!_]* */_runner_file_commands
        */jenkins_home""",
    "ssh-agent's socket": """/tmp/ssh-* /tmp/com.apple.launchd.* */ssh[-_]agent* */ssh[-_]auth*
        */agent.[0-9]*""",
}
RUNNER_FOLDERS = ("_work", "actions-runner")  # they hold a runner's own files, and its checkouts
RUN_NAMES = _words("""
    codeowners bin sbin cgi-bin scripts hooks plugins venv site-packages dist-packages
    node_modules miniconda3 anaconda3 miniforge3 cron crontab crontabs cron.d systemd makefile
    gnumakefile justfile rakefile gemfile procfile vagrantfile jenkinsfile dockerfile
    containerfile docker-compose.yml docker-compose.yaml compose.yml compose.yaml package.json
    package-lock.json requirements.txt pyproject.toml setup.cfg tox.ini cargo.toml go.mod pom.xml
    build.gradle prek.toml lefthook.yml sharness-lint.toml qed.yml azure-pipelines.yml
    bitbucket-pipelines.yml agents.md claude.md gemini.md authorized_keys docker-entrypoint.d
    docker-entrypoint-initdb.d _actions file_commands _runner_file_commands
""")
RUN_ENDINGS = _words("""
    git sh bash zsh ps1 py pth pyc js mjs cjs lua rb pl php so dylib jar service timer sock socket
""")

ROUTINE_PORTS = (80, 443, 8080, 8443)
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
