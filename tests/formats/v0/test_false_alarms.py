"""Policies as users would write them, each added to a repository with no settings. Model-labelled.

A grant marked ! deserves a look. One marked ? is harmless where it stands, so it is a false alarm.
"""

import json

from gates import Team

LOADER = "exec /usr, exec /lib, exec /lib64, read /etc/ld.so.cache"
TLS = "read /etc/ssl/certs, read /etc/resolv.conf, read /etc/hosts, read /etc/nsswitch.conf"
POLICIES = {
    "python-agent": f"{LOADER}, {TLS}, exec /srv/agent/.venv, read /srv/agent/src, "
    "write /srv/agent/out, write /dev/null, read /dev/urandom, port 443",
    "coding-agent": f"{LOADER}, {TLS}, exec /bin, write /work/repo, !write /tmp, read /etc/passwd, "
    "?read /home/dev/.gitconfig, write /dev/tty, port 443",
    "rag-indexer": f"{LOADER}, read /data/corpus, write /data/index, read /models/tokenizer",
    "sql-assistant": f"{LOADER}, {TLS}, read /opt/assistant, !read /run/secrets/db, !port 5432",
    "notebook": "exec /opt/conda, exec /lib64, write /home/jovyan/work, "
    "?write /home/jovyan/.cache, read /proc/cpuinfo, read /proc/meminfo",
    "node-tool": f"!{LOADER}, {TLS}, read /usr/src/app, !write /usr/src/app/dist, "
    "read /etc/localtime, port 443",
    "node-mcp": f"{LOADER}, read /app, exec /app/node_modules/.bin, write /tmp/mcp, "
    "write /dev/stdout, write /dev/stderr",
    "node-nvm": "?exec /home/dev/.nvm/versions/node, exec /lib64, read /home/dev/projects/site",
    "browser": f"{LOADER}, {TLS}, exec /opt/chromium, read /etc/fonts, ?write /dev/shm, "
    "write /tmp/browser, port 80, port 443",
    "ci-test": f"{LOADER}, exec /bin, read /builds/app, write /builds/app/reports, write /tmp/ci",
    "ci-build": f"{LOADER}, {TLS}, exec /opt/hostedtoolcache, write /home/runner/work/app/build, "
    "read /home/runner/work/app/src, port 443",
    "ci-deploy": f"{LOADER}, {TLS}, read /builds/app/manifests, !read /home/ci/.kube, !port 6443",
    "container-api": f"{LOADER}, {TLS}, read /app, write /data, write /dev/stdout, "
    "read /sys/fs/cgroup, port 8080",
    "container-worker": f"{LOADER}, read /app, read /config/worker.yaml, write /spool, !port 6379",
    "k8s-operator": f"{LOADER}, {TLS}, !read /var/run/secrets/kubernetes.io, !port 443",
    "log-summariser": f"{LOADER}, !read /var/log/nginx, write /srv/reports",
    "pdf-converter": f"{LOADER}, read /etc/fonts, read /srv/inbox, write /srv/outbox, "
    "write /var/tmp/convert",
    "java-service": f"{LOADER}, {TLS}, ?read /etc/java-17-openjdk, read /opt/service/app.jar, "
    "write /srv/service/logs, port 8443",
    "mac-assistant": "exec /usr/bin, exec /opt/homebrew, read /System/Library, "
    "read /Users/dev/Documents/notes, write /private/tmp/assistant",
    "go-fetcher": f"exec /srv/fetcher/bin, {TLS}, write /mnt/archive/pages, port 443",
}


def test_the_alarms_on_twenty_policies(repo):
    team, wanted = Team(repo.path), set()
    for name, text in POLICIES.items():
        files, ports = {}, []
        for grant in text.split(", "):
            access, value = grant.lstrip("!?").split(" ")
            ports.append(int(value)) if access == "port" else files.setdefault(access, []).append(
                value
            )
            wanted |= {(name, f"+ {grant[1:]}")} if grant[0] in "!?" else set()
        network = {"connect_tcp_ports": ports} if ports else "none"
        team.write(
            f"{name}.json", json.dumps({"pbp": 1, "id": name, "files": files, "network": network})
        )
    reviews = team.json("review")["policies"]
    assert {(p["id"], c["text"]) for p in reviews for c in p["changes"] if c["rules"]} == wanted
