"""One setting for a whole suite, wider fixtures, and the check."""

import pytest

SUITE = """
    import library
    @pytest.fixture(scope="session")
    def cluster():
        yield sh("ship up")
        sh("ship down")
    @pytest.fixture(scope="module", params=["a", "b"])
    def zone(request):
        return sh(f"ship zone {request.param}")
    def test_a(cluster):
        assert (cluster, library.VERSION) == ("real up\\n", b"real version\\n")
    def test_b(cluster, zone):
        import late
        assert sh("ship use") == "real use\\n"
    def test_quiet():
        pass
    """


@pytest.fixture
def suite(project):
    (project.root / "pytest.ini").write_text("[pytest]\ncli_replay_commands = ship")
    for name, word in [("library", "version"), ("late", "late"), ("conftest", "setup")]:
        call = f"subprocess.check_output([shutil.which('ship'), '{word}'])"
        source = f"import shutil, subprocess\nVERSION = {call}"
        (project.root / f"{name}.py").write_text(source)
    project.write(SUITE)
    return project


@pytest.mark.parametrize("workers", ["-n0", "-n2"])
def test_each_test_replays_alone_or_in_parallel(suite, workers):
    suite.run("--cli-record=missing", workers)
    suite.disarm()
    assert "test_quiet.yaml" not in suite.scenarios()
    for flags in [["-n2"], ["-k", "test_a"], ["test_it.py::test_b[b]"]]:
        suite.run(*flags)
    suite.run("--cli-record=missing")


@pytest.mark.parametrize(
    ("old", "new"),
    [("ship down", "ship drop"), ("ship zone", "ship area"), ("pass", "sh('ship x')")],
)
def test_a_wrong_call_fails_wherever_it_is(suite, old, new):
    suite.record(SUITE)
    suite.write(SUITE.replace(old, new))
    suite.run(says=["unexpected call"], code=1)


def test_an_import_with_no_scenario_says_how_to_record(suite):
    suite.disarm()
    suite.run(says=["import.conftest.yaml", "--cli-record=missing"], code=4)


def test_a_new_test_gets_the_real_fixture_and_leaves_its_scenario_alone(suite):
    suite.run("--cli-record=missing")
    stored = suite.root / "scenarios/test_it/fixture.cluster.yaml"
    before = stored.read_text()
    suite.tool("echo new")
    suite.write(SUITE + "def test_new(cluster): assert cluster == 'new\\n'")
    suite.run("--cli-record=missing", "-k", "test_new")
    assert stored.read_text() == before


def test_the_check_learns_what_varies_and_runs_nothing_twice(project):
    project.tool('echo "$1" >> "$TOOLS/log"; echo "made $2"')
    source = """
        import secrets
        pytestmark = pytest.mark.cli_replay("ship")
        @pytest.fixture(scope="session")
        def cluster():
            sh("ship up")
        def test_a(cluster, tmp_path):
            name = secrets.token_hex(4)
            assert sh(f"ship create {name} {tmp_path}") == f"made {name}\\n"
            sh(f"ship delete {name}")
        """
    project.write(source)
    project.run("--cli-record=missing", "--cli-check", says=["checked", "1 passed"])
    assert (project.tools / "log").read_text() == "up\ncreate\ndelete\n"
    project.disarm()
    project.run()
    project.write(source.replace("delete {name}", "delete {name[::-1]}x"))
    project.run(code=1)


def test_a_test_that_does_not_replay_fails_its_check(project):
    project.tool('echo on > "$TOOLS/state"')
    project.write("""
        @pytest.mark.cli_replay("ship")
        def test_a():
            sh("ship start")
            os.remove(os.environ["TOOLS"] + "/state")
        """)
    says = ["does not replay", "1 failed"]
    project.run("--cli-record=missing", "--cli-check", says=says, code=1)
