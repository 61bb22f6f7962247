"""`verify`: what is deployed, against a lock."""
# ruff: noqa: E501 (each sample file stays on one line)

import json
import shutil

import pytest
from bundles import rule, write_bundle
from gates import grants
from support import Folder, posix_only

WEB = grants("web", write=["/srv/web"])
CONFIG_MAP = f"kind: ConfigMap\ndata:\n  web.json: {json.dumps(WEB)}\n"


@pytest.fixture
def deployed(team):
    team.write("web.json", WEB)
    team.start()
    place = Folder(team.path.parent / "deployed")
    place.verify = lambda *names, **how: place.lint(
        "verify", "--lock", str(team / "policies.lock"), *names, **how
    )
    return place


@pytest.mark.parametrize("text", [WEB, CONFIG_MAP, json.dumps({"items": [{"data": {"a": WEB}}]})])
def test_standard_input(deployed, text):
    assert deployed.verify("-", stdin=text.encode()).status == 0
    result = deployed.verify("-", stdin=text.replace("/srv/web", "/etc").encode())
    assert result.status == 1 and "+ write /etc" in result.out


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("new.json", grants("new")),
        ("narrower.json", grants("web")),
        ("broken.json", WEB[:-3]),
        ("node_modules/agent", grants("new")),
        ("run.sh", f"cat <<EOF\n{grants('new')}EOF"),
    ],
)
def test_anything_else_fails_whatever_the_deployed_settings_say(deployed, name, text):
    deployed.write("web.json", WEB)
    deployed.write("sharness-lint.toml", 'exclude = ["*"]\nnonsense')
    assert deployed.verify(".", env={"PATH": ""}).status == 0
    deployed.write(name, text)
    assert deployed.verify(".").status == 1
    assert json.loads(deployed.verify(".", "--format", "json").out)["verified"] is False


def test_no_policy_is_status_1_and_no_lock_status_2(deployed):
    assert deployed.verify(".").status == deployed.verify("-", stdin=b"kind: Pod").status == 1
    assert deployed.verify("gone").status == deployed.verify(".", "--lock", "gone").status == 2


def test_any_of_several_locks_may_approve(deployed):
    deployed.write("a.json", WEB)
    deployed.write("other/web.json", grants("web"))
    deployed.lint("lock", cwd="other")
    assert (
        deployed.verify(".").status,
        deployed.verify(".", "--lock", "other/policies.lock").status,
    ) == (1, 0)


@posix_only
def test_links_are_followed_as_a_launcher_would(deployed):
    deployed.write("mount/..2027/web.json", WEB)
    deployed.link("mount/..data", "..2027")
    deployed.link("mount/web.json", "..data/web.json")
    assert "Verified 1 policy" in deployed.verify("mount").out
    deployed.write("elsewhere/a.json", grants("new"))
    deployed.link("mount/more", "../elsewhere")
    assert deployed.verify("mount").status == 1


def test_a_bundle_that_was_flipped_to_shadow(team, deployed):
    write_bundle(team, rule())
    team.write("qed.yaml", "instance_id: ops\nmode: enforce\npolicies: [rules]\n")
    team.lock()
    shutil.copytree(team.path, deployed / "app")
    assert deployed.verify("app", "--qed-builtin", "none").status == 0
    deployed.replace("app/qed.yaml", "enforce", "shadow")
    assert "mode enforce -> shadow" in deployed.verify("app", "--qed-builtin", "none").out


@pytest.mark.skipif(not (shutil.which("helm") and shutil.which("kustomize")), reason="needs both")
def test_the_real_output_of_helm_and_kustomize(team):
    team.write("chart/Chart.yaml", "apiVersion: v2\nname: agent\nversion: 1.0.0\n")
    team.write(
        "chart/values.yaml", "policy: {pbp: 1, id: a, files: {write: [/srv/a]}, network: none}"
    )
    team.write("chart/files/web.json", WEB)
    team.write(
        "chart/templates/map.yaml",
        "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ .Release.Name }}\ndata:\n"
        "  a.json: {{ toJson .Values.policy | quote }}\n  b.json: |\n{{ toPrettyJson .Values.policy | indent 4 }}\n"
        '{{ (.Files.Glob "files/*").AsConfig | indent 2 }}\n',
    )
    team.write(
        "kustomization.yaml", "configMapGenerator:\n- name: a\n  files: [chart/files/web.json]\n"
    )
    team.start()

    def verified(*command):
        return team.lint("verify", "--lock", "policies.lock", "-", stdin=team.run(*command).raw).out

    assert "Verified 3 policies" in verified("helm", "template", "chart")
    assert "Verified 1 policy" in verified("kustomize", "build")
    assert "+ write /etc" in verified(
        "helm", "template", "chart", "--set", "policy.files.write={/etc}"
    )


@pytest.mark.parametrize(
    ("members", "is_read"),
    [
        ("<<: [*nested, *narrow]", True),
        ("<<: *narrow, <<: *wide", False),
        ("files: {}, <<: *wide", False),
    ],
)
def test_a_yaml_merge_hides_no_grant(team, members, is_read):
    team.write("a.json", '{"pbp": 1, "id": "a", "files": {}, "network": "none"}')
    team.approve()
    anchors = 'w: &wide {files: {write: ["/"]}}\nx: &nested {<<: *wide}\nn: &narrow {files: {}}\n'
    values = f"{anchors}policy: {{{members}, pbp: 1, id: a, network: none}}\n"
    result = team.lint("verify", "--lock", "policies.lock", "-", stdin=values.encode())
    assert result.status == 1 and ("+ write /" if is_read else "unread") in result.text


def test_a_qed_config_of_another_name_is_not_passed_over(team):
    team.policy("out/a.json", "a")
    team.approve()
    team.write("out/qed.prod.yaml", "mode: shadow\n")
    result = team.lint("verify", "--lock", "policies.lock", "out")
    assert result.status == 1 and "qed.prod.yaml: unread" in result.text


@pytest.mark.parametrize("name", ["b.json.bak", "b.bak"])
def test_a_backup_is_verified_too(team, name):
    team.policy("out/a.json", "a")
    team.approve()
    team.policy(f"out/{name}", "b", write=["/"])
    result = team.lint("verify", "--lock", "policies.lock", "out")
    assert result.status == 1 and "+ write /" in result.text
