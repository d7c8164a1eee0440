import subprocess
from pathlib import Path

from cli_replay import CliReplay

EXAMPLE = Path(__file__).parent.parent / "kubectl-rollout"


def test_deploy_waits_for_the_pods(cli_replay: CliReplay) -> None:
    cli_replay.use(EXAMPLE / "scenario.yaml")
    output = subprocess.check_output([EXAMPLE / "deploy.sh", "1.4.0"], text=True)
    assert "ready after 2 retries" in output
