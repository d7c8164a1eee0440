import subprocess
from pathlib import Path

EXAMPLE = Path(__file__).parent.parent / "kubectl-rollout"


def replay(scenario: Path, *command: str | Path) -> str:
    """Runs a command against a scenario, and returns its stdout."""
    argv = ["cli-replay", "exec", scenario, "--", *command]
    done = subprocess.run(argv, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_deploy_waits_for_the_pods() -> None:
    output = replay(EXAMPLE / "scenario.yaml", EXAMPLE / "deploy.sh", "1.4.0")
    assert "ready after 2 retries" in output
