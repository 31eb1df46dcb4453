"""TLS: inventories, `check`, `tls render` and `tls probe`."""

import json
import shutil
import socket
import ssl
import subprocess
import sys
import threading
from pathlib import Path

import pytest
import yaml
from bed.cli import EXAMPLES, ROOT
from bed.tls_servers import self_sign, serving

CASES = ROOT / "tests" / "cases" / "inventory"
POLICY = EXAMPLES / "settings-tls.yaml"
RSA, ECDSA, CBC = "TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256", "TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256", "TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA"
CHACHA = "TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256"


def copy(cli, case):
    return next(Path(shutil.copytree(CASES / case, cli.folder / case)).glob("hosts*"))


def ansible(cli, hosts):
    command = [Path(sys.executable).with_name("ansible-inventory"), "-i", hosts, "--list"]
    done = subprocess.run(command, env={**cli.env, "LC_ALL": "C.UTF-8"}, stdin=subprocess.DEVNULL, capture_output=True, check=True)
    return json.loads(done.stdout)["_meta"]["hostvars"]


def rules(result):
    return sorted(each["rule"] for each in result.json["findings"] if each["severity"] != "note")


@pytest.mark.parametrize("case", sorted(path.name for path in CASES.iterdir()))
def test_inventories_are_read_as_ansible_reads_them(cli, case):
    assert cli("inventory", next((CASES / case).glob("hosts*"))).json == json.loads((CASES / case / "expected.json").read_text())


def test_the_dead_node_variables_are_pointed_at_and_rendered_into_every_group(cli):
    hosts = copy(cli, "node-tls-ignored")
    before = cli.json("check", hosts, code=1)
    assert [(each["line"], each["setting"]) for each in before.findings("tls-setting-ignored")] == [
        (14, "openshift_node_cipher_suites"),
        (11, "openshift_node_min_tls_version"),
    ]
    assert len(before.findings("tls-left-out")) == 3
    [mismatch] = cli.json("tls", "render", hosts, "--out", hosts.parent, code=1).json["findings"]
    assert mismatch["rule"] == "tls-key-mismatch" and ECDSA in mismatch["help"]
    variables = ansible(cli, hosts)["node1.example.com"]
    wanted = [
        {"key": "servingInfo.minTLSVersion", "value": "VersionTLS12"},
        {"key": "servingInfo.cipherSuites", "value": variables["openshift_node_cipher_suites"]},
    ]
    assert [group["edits"][-2:] for group in variables["openshift_node_groups"]] == [wanted] * 10
    assert set(rules(cli.json("check", hosts, code=1))) == {"tls-key-mismatch"}


@pytest.mark.parametrize("case", ["group-vars-folder", "node-groups-one-line", "node-tls-by-edits", "vault-value", "jinja-reference"])
def test_rendering_keeps_what_is_there_and_is_stable(cli, case):
    hosts = copy(cli, case)
    (hosts.parent / "group_vars" / "etcd.yml").unlink(missing_ok=True)
    before = ansible(cli, hosts)["master1.example.com"]
    cli("tls", "render", hosts, POLICY, "--out", hosts.parent)
    after = ansible(cli, hosts)["master1.example.com"]
    assert {name for name in before if before[name] != after[name] and "tls" not in name and "cipher" not in name} <= {
        "openshift_node_groups"
    }
    assert after["etcd_cipher_suites"] == f"{RSA},{ECDSA},{CHACHA.removesuffix('_SHA256')},{CBC}"
    if case != "jinja-reference":
        assert rules(cli.json("check", hosts, POLICY)) == []
        cli("tls", "render", hosts, POLICY, "--out", hosts.parent)
        assert ansible(cli, hosts)["master1.example.com"] == after


def inventory(*lines):
    return (
        "[OSEv3:children]\nmasters\nnodes\netcd\n[masters]\nm\n[etcd]\nm\n"
        "[nodes]\nm openshift_node_group_name=node-config-master\n[OSEv3:vars]\n" + "\n".join(lines)
    )


def groups(*edits, name="node-config-master"):
    return f"openshift_node_groups={[{'name': name, 'edits': list(edits)}]}"


def custom(*ciphers, version="VersionTLS12"):
    profile = {"type": "Custom", "custom": {"minTLSVersion": version, "ciphers": ciphers}}
    return {
        "apiVersion": "config.openshift.io/v1",
        "kind": "APIServer",
        "metadata": {"name": "cluster"},
        "spec": {"tlsSecurityProfile": profile},
    }


def pod(*command, **fields):
    return {"apiVersion": "v1", "kind": "Pod", "spec": {"containers": [{"name": "main", "command": command, **fields}]}}


def kubelet(**fields):
    return {"apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration", **fields}


BOTH = ("ECDHE-RSA-AES128-GCM-SHA256", "ECDHE-ECDSA-AES128-GCM-SHA256")


@pytest.mark.parametrize(
    ("content", "rule"),
    [
        (inventory("openshift_release=3.9", "openshift_node_min_tls_version=VersionTLS12"), None),
        (inventory("openshift_release=3.10", "openshift_node_min_tls_version=VersionTLS12"), "tls-setting-ignored"),
        (inventory("openshift_release=3.9", f"etcd_cipher_suites={RSA}"), "tls-setting-ignored"),
        (inventory("openshift_master_tls_min_version=VersionTLS12"), "tls-setting-ignored"),
        (inventory(f"openshift_master_cipher_suites=\"['{RSA}']\""), "tls-will-not-start"),
        (inventory(f"etcd_cipher_suites=['{RSA}']"), "tls-will-not-start"),
        (inventory(groups({"key": "servingInfo.minTlsVersion", "value": "VersionTLS12"})), "tls-setting-ignored"),
        (inventory(groups({"key": "servingInfo.minTLSVersion", "value": "VersionTLS12", "action": "update"})), "tls-setting-ignored"),
        (inventory(groups({"key": "servingInfo.cipherSuites", "value": [ECDSA], "action": "append"})), "tls-will-not-start"),
        (inventory(groups({"key": "servingInfo.cipherSuites", "value": f"['{ECDSA}']"})), None),
        (inventory(groups(name="mine")), "node-group-missing"),
        (custom(*BOTH), None),
        (custom(*BOTH, CBC), "tls-setting-ignored"),
        (custom(*BOTH, version="VersionTLS13"), "tls-setting-ignored"),
        (custom(BOTH[0]), "tls-key-mismatch"),
        ({**custom(*BOTH), "apiVersion": "machineconfiguration.openshift.io/v1", "kind": "KubeletConfig"}, "tls-setting-ignored"),
        (pod("kube-apiserver", f"--tls-cipher-suites={CBC},{RSA}"), None),
        (pod("kube-apiserver", f"--tls-cipher-suites={RSA}, {CBC}"), "tls-will-not-start"),
        (pod("kube-apiserver", "--tls-cipher-suites", CBC), "tls-will-not-start"),
        (pod("kube-apiserver", "--tls-min-version=TLSv1.2"), "tls-will-not-start"),
        (pod("/bin/sh", "-c", f"exec etcd --cipher-suites={CBC},{RSA}"), "tls-will-not-start"),
        (f'ETCD_CIPHER_SUITES="{RSA},{CHACHA}"\n', "tls-will-not-start"),
        ({"client-transport-security": {"cipher-suites": [RSA]}}, "tls-setting-ignored"),
        (kubelet(minTLSVersion="VersionTLS12"), "tls-setting-ignored"),
        (kubelet(tlsCipherSuites=RSA), "tls-will-not-start"),
        (kubelet(tlsCipherSuites=[RSA], serverTLSBootstrap=True), "tls-key-mismatch"),
    ],
    ids=lambda value: str(value)[-50:],
)
def test_each_trap_is_named(cli, content, rule):
    assert set(rules(cli.json("check", cli.file("input", content), code=None))) - {"tls-left-out"} == {rule} - {None}


MIN13, ETCD13 = "--tls-min-version=VersionTLS13", "--tls-min-version=TLS1.3"


def env(**values):
    return [{"name": name, "value": value} for name, value in values.items()]


@pytest.mark.parametrize(
    ("content", "minimums", "found"),
    [
        (pod("sh", "-c", f"exec kube-apiserver --v=2 # {MIN13}"), ["TLSv1.2"], ["tls-left-out"]),
        (pod("sh", "-c", f"kube-apiserver --v=2\n  {MIN13}"), ["TLSv1.2"], ["tls-left-out", "tls-setting-ignored"]),
        (pod("sh", "-c", args=["kube-apiserver", MIN13]), ["TLSv1.2"], ["tls-left-out", "tls-setting-ignored"]),
        (pod("sh", "-c", f"echo kube-apiserver {MIN13}; kube-apiserver --v=2"), ["TLSv1.2"], ["tls-left-out"]),
        (pod("sh", "-c", f"if a; then kube-apiserver {MIN13}; else kube-apiserver --v=2; fi"), ["TLSv1.3", "TLSv1.2"], ["tls-left-out"]),
        (pod("bash", "-ec", f"# it's ours\nexec kube-apiserver \\\n  --a=$(hostname -i) '{MIN13}' 2>&1 | tee log"), ["TLSv1.3"], []),
        (pod("sh", "-c", 'exec "$0" "$@"', "kube-apiserver", MIN13), ["TLSv1.3"], []),
        (pod("sh", "-c", f"exec flock a sh -c 'kube-apiserver {MIN13}'"), ["TLSv1.3"], []),
        (pod("sh", "-c", f"rm /var/lib/etcd --force; chown etcd $A; etcd --version; ionice -c 2 etcd {ETCD13}"), ["TLSv1.3"], []),
        (pod("bash", "-ceo", "pipefail", f"A=$(cut -d'(' -f1); ((a << 2))\netcd > >(tee log) {ETCD13}"), ["TLSv1.3"], []),
        (pod("sh", "-c", f"nc -z kube-apiserver 1; case $A in etcd) etcd -version;; esac; etcd {ETCD13[1:]}"), ["TLSv1.3"], []),
        (pod("sh", "-c", f"until nice etcd; do :; done & B=/a/kube-scheduler; $B {MIN13}"), ["TLSv1.2", "TLSv1.3"], ["tls-left-out"]),
        (pod("sh", "-c", f'etcd --name "$HOST" {ETCD13}; nice -n 1 etcd grpc-proxy --listen-cipher-suites A'), ["TLSv1.3"], []),
        (pod("kube-apiserver", "--", MIN13), ["TLSv1.2"], ["tls-left-out"]),
        (pod("hyperkube", "kube-apiserver", "--openshift-config=a.yaml"), [None], ["tls-unknown"]),
        (pod("sh", "-c", 'shift; etcd "$@"', "sh", ETCD13), [None], ["tls-unknown"]),
        (pod("sh", "-c", ". ./more; etcd", env=env(ETCD_TLS_MIN_VERSION="TLS1.3")), [None], ["tls-unknown"]),
        (pod("sh", "-c", f"etcd {ETCD13};" * 9999), ["TLSv1.3"] * 16 + [None], ["tls-unknown"]),
        (pod("sh", "-c", f'eval "etcd --name echo {ETCD13}"'), ["TLSv1.3"], []),
        (pod("/start.sh", "ionice", "-c", "2", "kube-apiserver", "--tls_min_version=VersionTLS13"), ["TLSv1.3"], []),
        (pod("sh", "-c", "etcd $1", "sh", ETCD13), [None], ["tls-unknown"]),
        (pod(name="kube-apiserver", args=[MIN13]), ["TLSv1.3"], []),
        (pod("sh", "-c", f"kube-apiserver {MIN13} $MORE"), ["TLSv1.3"], ["tls-unknown"]),
        (pod("bash", "-c", f'A=({MIN13}); kube-apiserver "${{A[@]}}"'), [None], ["tls-unknown"]),
        (pod("sh", "-c", "kube-apiserver --tls-min-version=${MIN}"), [None], ["tls-unknown"]),
        (pod("kube-apiserver", "--tls-min-version=$(B)", env=env(A="13", B="VersionTLS$(A)")), ["TLSv1.3"], []),
        (pod("kube-apiserver", "--tls-min-version=$(A)", env=[{"name": "A", "valueFrom": {}}]), [None], ["tls-unknown"]),
        (pod("kube-apiserver", "--tls-min-version=$(A)", envFrom=[{}]), [None], ["tls-unknown"]),
        (pod("kube-apiserver", "--tls-min-version=$(A)"), [None], ["tls-will-not-start"]),
        (pod("kube-apiserver", "--tls-min-version=$$(A)", env=env(A="VersionTLS13")), [None], ["tls-will-not-start"]),
        (pod("kube-apiserver", "--tls-cipher-suites=$(A)", envFrom=[{}]), ["TLSv1.2"], ["tls-outside-policy"]),
        (pod("kube-apiserver", "--tls-min-version=$(A)", env=env(A="1") + env(A="$(A)$(A)") * 99), [None], ["tls-unknown"]),
        (pod("etcd", env=env(ETCD_TLS_MIN_VERSION="TLS1.3") + env(ETCD_TLS_MIN_VERSION="TLS1.2")), ["TLSv1.2"], ["tls-outside-policy"]),
        (pod("etcd", ETCD13, env=env(ETCD_TLS_MIN_VERSION="TLS1.3")), ["TLSv1.3"], ["tls-will-not-start"]),
        (pod("etcd", ETCD13, env=env(ETCD_CONFIG_FILE="etcd.yaml")), [None], ["tls-setting-ignored"]),
        (pod("etcd", env=env(ETCD_TLS_MIN_VERSION="TLS1.3"), image="etcd:3.5.6-0"), ["TLSv1.2"], ["tls-left-out", "tls-setting-ignored"]),
        *[(pod("etcd", ETCD13, image=f"a:5000/etcd:{tag}"), ["TLSv1.3"], ["tls-will-not-start"]) for tag in ("3.3", "v3.4.24", "3.5.7-0")],
        *[(pod("etcd", ETCD13, image=f"a:5000/etcd:{tag}"), ["TLSv1.3"], []) for tag in ("3.4.25", "3.5", "v3.5.10", "3.6.0", "latest")],
    ],
    ids=lambda value: str(value)[-60:],
)
def test_only_what_reaches_a_pods_program_counts(cli, content, minimums, found):
    policy = cli.file("policy.json", {"apiVersion": "tightship/v1", "kind": "Settings", "tls": {"minVersion": "VersionTLS13"}})
    result = cli.json("check", policy, cli.file("pod.json", content), code=int(bool(set(found) - {"tls-unknown"})))
    assert ([each["minVersion"] for each in result.json["tls"]], sorted(rules(result))) == (minimums, found)


def test_components_are_held_to_the_policy_and_shown_as_a_table(cli):
    result = cli(
        "check",
        POLICY,
        cli.file("kubelet.json", kubelet()),
        cli.file("api.json", pod("kube-apiserver", "--tls-min-version=VersionTLS11")),
        code=1,
    )
    assert "the kubelet is left out of the TLS policy" in result.text and "kube-apiserver goes outside" in result.text
    assert "kube-apiserver TLSv1.1 TLS_ECDHE" in result.text


def test_what_is_rendered_for_openshift_4_passes_the_check(cli):
    cli("tls", "render", POLICY, "--out", "out")
    assert yaml.safe_load((cli.folder / "out/openshift/apiserver.yaml").read_text())["spec"]["tlsSecurityProfile"]["custom"]["ciphers"][
        1:3
    ] == list(BOTH)
    result = cli.json("check", POLICY, "out/openshift", "out/kubernetes/kubelet-config.yaml")
    assert result.json["findings"] == [] and len(result.json["tls"]) == 5


def test_an_inventorys_passwords_are_not_quoted(cli):
    text = cli("check", cli.file("hosts", "[nodes]\nn ansible_ssh_pass=hunter2 openshift_node_min_tls_version=VersionTLS12\n"), code=1).text
    assert "openshift_node_min_tls_version" in text and "hunter2" not in text
    assert "limit" in cli("inventory", cli.file("hosts", "[nodes]\nn[0:99999999999]\n"), code=2).text


def test_real_servers_accept_exactly_the_rendered_policy(cli):
    cli("tls", "render", POLICY, "--out", "out")
    flags = [(cli.folder / "out" / "kubernetes" / f"{name}.flags").read_text().split() for name in ("etcd", "kube-apiserver")]
    with serving(cli.folder, *flags) as addresses:
        result = cli.json("tls", "probe", *addresses, "--against", POLICY)
    assert result.json["findings"] == [] and len(result.json["endpoints"]) == 2
    for endpoint in result.json["endpoints"]:
        assert {version: set(suites) for version, suites in endpoint["versions"].items()} == {
            "TLSv1.2": {RSA, CBC, CHACHA},
            "TLSv1.3": {"TLS_AES_128_GCM_SHA256", "TLS_AES_256_GCM_SHA384", "TLS_CHACHA20_POLY1305_SHA256"},
        }
        assert endpoint["certificates"] == [{"keyType": "RSA", "names": ["127.0.0.1", "testbed"]}]


def test_real_servers_without_the_flags_fail_the_policy(cli):
    with serving(cli.folder, [], [f"--tls-cipher-suites={ECDSA}"]) as (etcd, apiserver):
        assert "3DES" in cli("tls", "probe", etcd, "--against", POLICY, code=1).text
        assert "refuses TLSv1.2, which should work" in cli("tls", "probe", apiserver, "--against", POLICY, code=1).text


def test_an_api_server_with_an_ecdsa_key_and_only_rsa_suites_is_a_mismatch(cli):
    with serving(cli.folder, [], [f"--tls-cipher-suites={RSA}"], "ec -pkeyopt ec_paramgen_curve:P-256") as (_, apiserver):
        assert cli.json("tls", "probe", apiserver, code=1).findings("tls-key-mismatch")


def test_no_answer_is_never_a_pass(cli):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        assert cli.json("tls", "probe", address, "--timeout", "1", "--against", POLICY, code=3).json["endpoints"][0]["versions"] == {}
    assert cli.json("tls", "probe", address, code=3).findings("tls-unknown")


def test_the_server_name_is_sent_over_ipv6(cli):
    key, certificate, names = cli.folder / "key", cli.folder / "certificate", set()
    self_sign(key, certificate, "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-subj", "/CN=apps")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    context.sni_callback = lambda _, name, __: names.add(name)

    def serve(listener):
        while listener.fileno() >= 0:
            try:
                context.wrap_socket(listener.accept()[0], server_side=True).close()
            except OSError:
                continue

    with socket.create_server(("::1", 0), family=socket.AF_INET6) as listener:
        threading.Thread(target=serve, args=[listener], daemon=True).start()
        [endpoint] = cli.json("tls", "probe", f"[::1]:{listener.getsockname()[1]}", "--server-name", "apps.example.com").json["endpoints"]
    assert "apps.example.com" in names and ECDSA in endpoint["versions"]["TLSv1.2"] and endpoint["certificates"][0]["keyType"] == "ECDSA"


def test_render_never_replaces_a_real_config_with_a_fragment(cli):
    hosts = copy(cli, "node-tls-ignored")
    for _ in range(2):
        cli("tls", "render", hosts, POLICY, "--out", "out")
    real = cli.file("out/etcd.conf", "ETCD_NAME=a\n")
    cli("tls", "render", hosts, POLICY, "--out", "out", code=2)
    assert real.read_text() == "ETCD_NAME=a\n"


def inventory(cli, variables, node="n openshift_node_group_name=g"):
    return cli.file(
        "hosts", f"[OSEv3:children]\nmasters\nnodes\netcd\n[masters]\nm\n[etcd]\nm\n[nodes]\n{node}\n[OSEv3:vars]\n{variables}\n"
    )


def test_render_never_loosens_a_group(cli):
    groups = [{"name": "g", "edits": [{"key": "servingInfo.cipherSuites", "value": [RSA, ECDSA]}]}]
    master = f"openshift_master_min_tls_version=VersionTLS10\nopenshift_master_cipher_suites={[RSA, ECDSA, CBC]}"
    cli("tls", "render", inventory(cli, f"{master}\nopenshift_node_groups={groups}"), "--out", "out")
    text = (cli.folder / "out/group_vars/OSEv3.yml").read_text()
    assert CBC + "\n" not in text and "VersionTLS10" not in text


@pytest.mark.parametrize(
    ("variables", "setting"),
    [
        (f"openshift_release=3.10.14\netcd_cipher_suites={RSA}", "etcd_cipher_suites"),
        (f"openshift_release={{{{ r }}}}\nopenshift_image_tag=v3.9.40\netcd_cipher_suites={RSA}", "etcd_cipher_suites"),
        ("openshift_node_groups=[{'name': 'g', 'edit': []}]", "edit"),
        (
            "openshift_node_groups=[{'name': 'g', 'edits': [{'key': 'servingInfo', 'value': {'minTlsVersion': 'x'}}]}]",
            "servingInfo.minTlsVersion",
        ),
    ],
)
def test_what_an_inventory_sets_in_vain_is_named(cli, variables, setting):
    assert setting in [each["setting"] for each in cli.json("check", inventory(cli, variables), code=1).findings("tls-setting-ignored")]


@pytest.mark.parametrize(("label", "profile"), [("true", {"type": "Modern", "modern": {}}), ("", {"Type": "Modern"}), ("", {"modern": {}})])
def test_a_kubelet_profile_that_reaches_nothing_is_an_error(cli, label, profile):
    selector = {"matchLabels": {"pools.operator.machineconfiguration.openshift.io/worker": label}}
    spec = {"machineConfigPoolSelector": selector, "tlsSecurityProfile": profile}
    config = {"apiVersion": "machineconfiguration.openshift.io/v1", "kind": "KubeletConfig", "metadata": {"name": "a"}, "spec": spec}
    assert cli.json("check", cli.file("k.json", config), code=1).findings("tls-setting-ignored")


def api_server(kind):
    spec = {"tlsSecurityProfile": {"type": kind, kind.lower(): {}}}
    return {"apiVersion": "config.openshift.io/v1", "kind": "APIServer", "metadata": {"name": "cluster"}, "spec": spec}


def asking_for(cli, **tls):
    return cli.file("settings.json", {"apiVersion": "tightship/v1", "kind": "Settings", "tls": tls})


def test_two_profiles_for_one_object_are_an_error(cli):
    assert "different profiles" in cli("check", cli.file("a.json", [api_server("Old"), api_server("Intermediate")]), code=2).text


@pytest.mark.parametrize("kinds", [("Old", "Intermediate"), ("Intermediate", "Old")], ids=str)
def test_two_files_with_different_profiles_are_an_error_in_either_order(cli, kinds):
    files = [cli.file(f"{kind}.json", api_server(kind)) for kind in kinds]
    assert "different profiles" in cli("check", *files, asking_for(cli, profile="Intermediate"), code=2).text


def test_a_policy_is_held_against_a_new_clusters_defaults(cli):
    config = EXAMPLES / "install-config-managed.yaml"
    assert len(cli.json("check", config, asking_for(cli, profile="Modern"), code=1).findings("tls-left-out")) == 4
    result = cli.json("check", config, asking_for(cli, profile="Intermediate"))
    assert len(result.json["tls"]) == 4 and not result.findings("tls-left-out")


def test_advice_does_not_lead_back_to_the_same_finding(cli):
    for kind in ("Modern", "Intermediate"):
        inputs = (cli.file("a.json", api_server(kind)), asking_for(cli, profile="Modern"))
        text = cli("check", *inputs, "--release", "4.18", code=1).text
        assert "use 4.19 or later" in text
    only_rsa = asking_for(cli, cipherSuites=[RSA])
    assert "to the policy in Settings" in cli("check", cli.file("a.json", custom(BOTH[0])), only_rsa, code=1).text


@pytest.mark.parametrize(
    "files",
    [
        {"hosts": "m[1:2].example.com a=1\n# c\nn1:2222 b='x y'\n"},
        {
            "hosts.yaml": "all:\n  children:\n    masters:\n      hosts: m1\n      vars: {a: 1}\n"
            "    etcd:\n      children: masters\n      vars: {b: 2}\n"
        },
        {"hosts.toml": '[OSEv3]\nchildren = ["masters"]\nvars = {a = 1}\n[masters.hosts]\nm1 = {b = "c"}\n'},
        {
            "in/1": "[masters]\nm1 a=1\n",
            "in/2.yml": "masters:\n  vars: {b: 2}\n",
            "in/3": "[masters:vars]\nc=d\n",
            "in/group_vars/all.yml": "e: f\n",
        },
    ],
    ids=lambda files: next(iter(files)),
)
def test_each_form_of_inventory_is_read_as_ansible_reads_it(cli, files):
    for name, text in files.items():
        cli.file(name, text)
    path = cli.folder / next(iter(files)).split("/")[0]
    assert cli("inventory", path).json["hostvars"] == ansible(cli, path) != {}
