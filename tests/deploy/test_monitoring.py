"""The alert rules and the dashboard's queries, run by promtool on a real server's metrics."""

import json
import re

import pytest
import yaml
from support import Server
from tools import DEPLOY, output

ALERTS = DEPLOY / "monitoring/alerts.yaml"
RULES = yaml.safe_load(ALERTS.read_text())["groups"][0]["rules"]
DASHBOARD = json.loads((DEPLOY / "monitoring/dashboard.json").read_text())
RENDERS = 'fractile_http_requests_total{route="/v1/render",code="%d"}'


@pytest.fixture(scope="module")
def series(tmp_path_factory):
    """Half an hour of a healthy server, whose counters rise each minute by what it has counted."""
    server = Server(tmp_path_factory.mktemp("server"), "--no-opencl")
    try:
        server.render(width=8, height=8)
        server.get("/v1/tiles/0/0/0.png").ok()
        text = server.get("/metrics").body.decode()
    finally:
        server.stop()
    values = {'up{job="fractile"}': "1+0x30"}
    for name, value in re.findall(r"^(fractile_\S+) (\S+)$", text, re.M):
        rises = re.match(r"\w+_(total|bucket|sum|count)\b", name)
        values[name] = f"{value}+{value if rises else 0}x30"
    assert RENDERS % 200 in values
    return values


def check(folder, series, expected):
    """Each expression must have this many results after 20 minutes."""
    inputs = [
        {"series": re.sub(r"^(\w+)(?:{(.*)})?$", r'\1{instance="a",\2}', name), "values": values}
        for name, values in series.items()
    ]
    tests = [
        {"expr": f"scalar(count({expr}) or vector(0)) {count}", "eval_time": "20m"}
        | {"exp_samples": [{"labels": "", "value": 1}]}
        for expr, count in expected.items()
    ]
    suite = {"interval": "1m", "input_series": inputs, "promql_expr_test": tests}
    (folder / "test.yaml").write_text(yaml.dump({"rule_files": [str(ALERTS)], "tests": [suite]}))
    output("promtool", "test", "rules", folder / "test.yaml")


FAULTS = {
    None: {},
    "FractileDown": {'up{job="fractile"}': "0+0x30"},
    "FractileEngineFailing": {'fractile_engine_up{engine="cpu"}': "1 0 0 " * 10},
    "FractileErrors": {RENDERS % 500: "0+1x30"},
    "FractileOverloaded": {RENDERS % 503: "0+1x30"},
    "FractileHistoryLost": {"fractile_history_lost_total": "0+1x30"},
}


@pytest.mark.parametrize("alert", [None, *(rule["alert"] for rule in RULES)])
def test_each_fault_raises_its_own_alert_alone(series, tmp_path, alert):
    assert {name for name in FAULTS[alert] if "code=" not in name} <= set(series)
    output("promtool", "check", "rules", ALERTS)
    count = f"== bool {int(bool(alert))}"
    expected = {"ALERTS": count, f'ALERTS{{alertname="{alert}",alertstate="firing"}}': count}
    check(tmp_path, series | FAULTS[alert], expected)


def test_each_query_of_the_dashboard_finds_something(series, tmp_path):
    queries = [target["expr"] for panel in DASHBOARD["panels"] for target in panel["targets"]]
    filled = [text.replace("$instance", "a").replace("$__rate_interval", "5m") for text in queries]
    check(tmp_path, series, dict.fromkeys(filled, "> bool 0"))
