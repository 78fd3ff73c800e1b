"""The manifests before a real API server, which has no nodes, and the poster's commands."""

import io
import json
import os
import shutil
import subprocess
from contextlib import ExitStack

import pytest
import yaml
from PIL import Image
from support import FRACTILE, run, wait_until
from tools import DEPLOY, free_port, output, running, skip_without

POSTER = DEPLOY / "kubernetes/poster.yaml"


@pytest.fixture(scope="module")
def kubectl(tmp_path_factory):
    skip_without("etcd", "kube-apiserver", "kubectl")
    work = tmp_path_factory.mktemp("kubernetes")
    store, peer, port = f"http://127.0.0.1:{free_port()}", free_port(), free_port()
    (work / "tokens.csv").write_text("test-token,tester,1,system:masters\n")
    (work / "kubeconfig").touch()
    output("openssl", "genrsa", "-out", work / "key.pem", 2048)
    etcd = [
        "etcd",
        f"--data-dir={work}/etcd",
        f"--listen-client-urls={store}",
        f"--advertise-client-urls={store}",
        f"--listen-peer-urls=http://127.0.0.1:{peer}",
        "--unsafe-no-fsync",
    ]
    api_server = [
        "kube-apiserver",
        f"--etcd-servers={store}",
        f"--cert-dir={work}",
        f"--secure-port={port}",
        "--bind-address=127.0.0.1",
        "--advertise-address=127.0.0.1",
        "--endpoint-reconciler-type=none",
        f"--token-auth-file={work}/tokens.csv",
        "--service-account-issuer=test",
        f"--service-account-key-file={work}/key.pem",
        f"--service-account-signing-key-file={work}/key.pem",
        "--service-cluster-ip-range=10.0.0.0/24",
    ]
    client = [
        "kubectl",
        f"--kubeconfig={work}/kubeconfig",
        f"--cache-dir={work}/cache",
        f"--server=https://127.0.0.1:{port}",
        f"--certificate-authority={work}/apiserver.crt",
        "--token=test-token",
        "--warnings-as-errors",
    ]

    def call(*arguments, **options):
        command = [*client, *arguments]
        return subprocess.run(command, capture_output=True, text=True, timeout=60, **options)

    with ExitStack() as stack:
        stack.enter_context(running(work / "etcd.log", *etcd))
        stack.enter_context(running(work / "api.log", *api_server))
        wait_until(lambda: call("get", "--raw=/readyz").returncode == 0, 120)
        yield call


def test_the_api_server_takes_every_manifest_under_the_restricted_policy(kubectl):
    for source in (["-k", DEPLOY], ["-f", POSTER]):
        applied = kubectl("apply", "--validate=strict", *source)
        assert applied.returncode == 0, applied.stderr

    kinds = "statefulset,deployment,job,service,pdb,hpa,configmap"
    items = json.loads(kubectl("get", kinds, "-n", "fractile", "-o", "json").stdout)["items"]
    names = {(item["kind"], item["metadata"]["name"]) for item in items}
    pods = [item["spec"]["template"] for item in items if "template" in item.get("spec", {})]
    assert len(pods) == 3

    # The API server lets a name or a selector point at nothing.
    for item in items:
        spec = item.get("spec", {})
        if item["kind"] in ("Service", "PodDisruptionBudget"):
            wanted = spec["selector"].get("matchLabels", spec["selector"])
            assert sum(wanted.items() <= pod["metadata"]["labels"].items() for pod in pods) == 1
        if target := spec.get("scaleTargetRef"):
            assert (target["kind"], target["name"]) in names
    for volume in (volume for pod in pods for volume in pod["spec"]["volumes"]):
        assert "configMap" not in volume or ("ConfigMap", volume["configMap"]["name"]) in names


@pytest.mark.parametrize(
    ("component", "gpu", "groups", "runtime"),
    [
        ("amd", "amd.com/gpu", [109], None),
        ("intel", "gpu.intel.com/i915", [109], None),
        ("k3s", "nvidia.com/gpu", None, "nvidia"),
    ],
)
def test_a_component_fits_the_replicas_to_its_host(
    kubectl, tmp_path, component, gpu, groups, runtime
):
    copy = shutil.copytree(DEPLOY, tmp_path / "deploy")
    with (copy / "kustomization.yaml").open("a") as file:
        file.write(f"components: [kubernetes/{component}]\n")
    kubectl("create", "namespace", "fractile")
    applied = kubectl("apply", "--dry-run=server", "--validate=strict", "-k", copy, "-o", "json")
    assert applied.returncode == 0, applied.stderr
    [replicas] = (x for x in json.loads(applied.stdout)["items"] if x["kind"] == "StatefulSet")
    pod = replicas["spec"]["template"]["spec"]
    assert set(pod["containers"][0]["resources"]["limits"]) == {"cpu", "memory", gpu}
    assert pod["securityContext"].get("supplementalGroups") == groups
    assert pod.get("runtimeClassName") == runtime


def test_the_api_server_would_notice_a_misspelt_field(kubectl):
    misspelt = POSTER.read_text().replace("completionMode", "completionMood")
    kubectl("create", "namespace", "fractile")
    refused = kubectl("create", "--dry-run=server", "--validate=strict", "-f-", input=misspelt)
    assert "completionMood" in refused.stderr


def test_the_jobs_strips_join_into_the_whole_poster(tmp_path):
    settings, _, job = yaml.safe_load_all(POSTER.read_text())
    [container] = job["spec"]["template"]["spec"]["containers"]
    env = {variable["name"]: variable["value"] for variable in container["env"]}
    strips = job["spec"]["completions"]
    assert env["STRIPS"] == str(strips)

    location = tmp_path / "location"
    location.write_text(settings["data"]["location"])
    env |= {"WIDTH": "75", "HEIGHT": "53", "ENGINE": "cpu", "LOCATION": str(location)}
    env["PATH"] = f"{FRACTILE.parent}:{os.environ['PATH']}"
    for index in range(strips):
        output(*container["command"], env={**env, "JOB_COMPLETION_INDEX": str(index)}, cwd=tmp_path)

    def join(count):
        return subprocess.run([DEPLOY / "join-strips", tmp_path, str(count)], capture_output=True)

    joined = Image.open(io.BytesIO(join(strips).stdout))
    whole = run("render", "--width", 75, "--height", 53, "--format", "rgba", location, "-o", "-")
    assert joined.size == (75, 53)
    assert joined.convert("RGBA").tobytes() == whole.stdout

    assert b"more than" in join(strips - 1).stderr
    (tmp_path / "strip-7.png").unlink()
    assert b"strip-7.png is missing" in join(strips).stderr
