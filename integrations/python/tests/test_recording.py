import pytest

ONE_CALL = """
    @pytest.mark.cli_replay("ship")
    def test_a():
        assert sh("ship one") == "real one\\n"
    """


def test_a_missing_scenario_names_the_flag_and_no_variable_records(project):
    project.write(ONE_CALL)
    project.disarm()
    says = ["scenarios/test_it/test_a.yaml", "--cli-record=missing"]
    project.run(says=says, code=1, CLI_REPLAY_RECORD="all")


def test_missing_keeps_a_recording_and_all_replaces_it(project):
    project.write(ONE_CALL)
    project.run("--cli-record=missing", "-n2", says=["test_a.yaml"])
    project.tool("echo changed")
    project.run("--cli-record=missing")
    project.write(ONE_CALL.replace("real one", "changed"))
    project.run("--cli-record=all")
    project.disarm()
    project.run()


@pytest.mark.parametrize(
    ("ending", "clean_up", "code"),
    [
        ("assert False", "pass", 1),
        ("pytest.skip()", "pass", 0),
        ("raise KeyboardInterrupt", "pass", 2),
        ("pass", "assert False", 1),
    ],
)
def test_only_a_test_that_passes_is_saved(project, ending, clean_up, code):
    project.write(f"""
        @pytest.fixture
        def thing():
            yield
            {clean_up}
        @pytest.mark.cli_replay("ship")
        def test_a(thing):
            sh("ship one")
            {ending}
        """)
    project.run("--cli-record=all", code=code)
    assert project.scenarios() == []


def test_a_test_that_is_only_set_up_is_not_saved(project):
    project.write(ONE_CALL)
    project.run("--cli-record=all", "--setup-only")
    assert project.scenarios() == []


def test_each_test_has_a_file_of_its_own(project):
    project.record("""
        import unittest
        pytestmark = pytest.mark.cli_replay("ship")
        @pytest.mark.parametrize("word", ["a_b", "a/b", "a:b", "../..", "x" * 300])
        def test_a(word):
            assert sh(f"ship {word}") == f"real {word}\\n"
        class TestOne:
            def test_b(self): sh("ship one")
        class Two(unittest.TestCase):
            def test_b(self): sh("ship two")
        """)
    names = project.scenarios()
    assert len(names) == 7
    assert {"test_a[a_b].yaml", "TestOne.test_b.yaml", "Two.test_b.yaml"} < set(names)
    project.run("-n2", says=["7 passed"])


def test_tmp_path_and_its_files_replay_in_another_run(project, tmp_path):
    project.tool('cat in.txt > "$1"; echo "wrote $1 in $PWD"')
    project.record("""
        @pytest.mark.cli_replay("ship")
        def test_a(tmp_path, monkeypatch):
            monkeypatch.chdir(tmp_path)
            (tmp_path / "in.txt").write_text("data")
            out = tmp_path / "out.txt"
            assert sh(f"ship {out}") == f"wrote {out} in {tmp_path}\\n"
            assert out.read_text() == "data"
        """)
    project.run(f"--basetemp={tmp_path / 'elsewhere'}")


def test_the_options_of_a_marker_are_flags(project):
    project.record("""
        @pytest.mark.cli_replay("ship", scenario="own.yaml", redact=["acct-[0-9]+"])
        def test_a():
            sh("ship acct-12345678")
        """)
    assert "12345678" not in (project.root / "own.yaml").read_text()
    project.run()
    project.write(ONE_CALL.replace('("ship")', '("ship", redcat="x")'))
    project.run("--cli-record=all", says=["--redcat"], code=1)


def test_a_call_by_path_is_recorded_from_that_very_file(project, tmp_path):
    project.tool("echo other", folder=tmp_path)
    project.record(f"""
        @pytest.mark.cli_replay("ship")
        def test_a():
            assert subprocess.check_output(["{tmp_path}/ship"]) == b"other\\n"
        """)
    (tmp_path / "ship").unlink()
    project.run()


def test_names_that_differ_only_in_case_get_files_that_differ_in_more(project):
    project.record("""
        @pytest.mark.cli_replay("ship")
        @pytest.mark.parametrize("flag", ["v", "V", "Q"])
        def test_a(flag):
            sh(f"ship -{flag}")
        """)
    assert len({name.lower() for name in project.scenarios()}) == 3
    assert {"test_a[v].yaml", "test_a[Q].yaml"} < set(project.scenarios())
    project.run("test_it.py::test_a[V]", says=["1 passed"])


def test_every_temporary_folder_of_pytest_replays_under_xdist(project):
    project.tool('echo "$1" > "$1/out"')
    project.record("""
        import pathlib, tempfile
        pytestmark = pytest.mark.cli_replay("ship")
        def check(folder):
            pathlib.Path(folder, "old").touch()
            sh(f"ship {folder}")
            assert pathlib.Path(folder, "out").read_text() == f"{folder}\\n"
        @pytest.fixture(scope="session")
        def shared(tmp_path_factory):
            return tmp_path_factory.mktemp("shared")
        def test_shared(shared):
            check(shared)
        def test_late(request):
            check(request.getfixturevalue("tmp_path"))
        def test_inner(tmp_path):
            check(tempfile.mkdtemp(dir=tmp_path))
        def test_none():
            pass
        """)
    assert "dirs" not in (project.root / "scenarios/test_it/test_none.yaml").read_text()
    project.run("-n2", says=["4 passed"])


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [('"ship", record="all"', "only --cli-record"), ('["ship"]', "of its own")],
)
def test_a_marker_that_would_let_the_real_tool_run_is_refused(
    project, arguments, advice
):
    project.disarm()
    project.write(ONE_CALL.replace('("ship")', f"({arguments})"))
    project.run(says=[advice], code=1)


def test_other_recordings_and_servers_cast_no_doubt_on_tmp_path(project):
    project.tool("echo body > app")
    project.record("""
        import sys
        @pytest.fixture(scope="session")
        def neighbour():
            program = os.path.join(os.path.dirname(sys.executable), "cli-replay")
            command = [program, "session", "other.yaml", "--record=all", "-cship"]
            pipe = subprocess.PIPE
            with subprocess.Popen(command, stdin=pipe, stdout=pipe) as other:
                assert other.stdout.readline()
                yield
        @pytest.mark.cli_replay("ship")
        def test_a(neighbour, tmp_path):
            subprocess.run(["ship"], cwd=tmp_path, check=True)
            assert (tmp_path / "app").read_text() == "body\\n"
        """)
    project.run()


def test_an_expected_failure_is_recorded_and_a_missing_scenario_is_none(project):
    project.write("""
        @pytest.mark.xfail(strict=True)
        @pytest.mark.cli_replay("ship")
        def test_a():
            sh("ship one")
            assert os.environ.get("FIXED")
        """)
    project.run(says=["there is no scenario"], code=1)
    project.run("--cli-record=missing", says=["1 xfailed"])
    project.disarm()
    project.run(says=["1 xfailed"])
    project.run(says=["XPASS"], code=1, FIXED="yes")


def test_a_skipped_subtest_changes_nothing(project):
    project.record("""
        @pytest.mark.cli_replay("ship")
        def test_a(subtests):
            with subtests.test():
                pytest.skip()
            sh("ship one")
        """)
    project.run()


def test_what_a_test_puts_in_tmp_path_is_checked(project):
    project.record("""
        @pytest.mark.cli_replay("ship", "true")
        def test_a(tmp_path):
            for name in os.environ.get("NAMES", "a").split():
                (tmp_path / name).write_text(os.environ.get("TEXT", "right"))
            sh(f"ship {tmp_path}")
        """)
    project.run()
    project.run(says=["wrong"], code=1, TEXT="wrong")
    project.run(says=["extra"], code=1, NAMES="a extra")
