import subprocess
import sys

import pytest

INLINE = """
    SCENARIO = {
        "meta": {"name": "n", "absent": ["pod"]},
        "steps": [{"match": {"argv": ["ship", "a"]}, "respond": {"stdout": "fake"}}],
    }
    def test_a(cli_replay, monkeypatch):
        cli_replay.use(SCENARIO, seal=os.environ.get("SEAL"))
        real = os.environ["TOOLS"] + "/ship"
        %s
    """


@pytest.mark.parametrize(
    ("body", "diagnostic"),
    [
        ("sh('ship a; ship hidden')", '"ship", "hidden"'),
        ("pass", "ship a"),
        ("sh('ship wrong'); assert False", "ship wrong"),
        ("sh('ship a; rm -rf .cli-replay')", "session"),
    ],
)
def test_wrong_calls_fail_the_test_itself_and_once(project, body, diagnostic):
    project.disarm()
    project.write(INLINE % body)
    output = project.run("--tb=short", says=[diagnostic, "1 failed in"], code=1)
    assert "_scope.py" not in output


@pytest.mark.parametrize(
    "arguments",
    [
        "[real, 'a']",
        "iter([os.fsencode(real), 'a'])",
        "['./ship', 'a'], cwd=os.environ['TOOLS']",
        "['name', 'a'], executable=real",
        "['ship', 'a'], env={'PATH': os.environ['TOOLS']}",
        "'ship a', shell=True, env={}",
        "[real, 'a'], close_fds=False",
    ],
)
def test_subprocess_cannot_miss_the_intercept(project, arguments):
    project.disarm()
    project.write(INLINE % f"assert subprocess.check_output({arguments}) == b'fake'")
    project.run()


def test_a_folder_that_the_test_puts_first_on_path_does_not_win(project):
    project.disarm()
    first = "monkeypatch.setenv('PATH', os.environ['TOOLS'], prepend=':')"
    project.write(INLINE % f"{first}; assert sh('ship a') == 'fake'")
    project.run()


def test_unsealed_other_ways_to_start_a_program_by_path_are_refused(project):
    project.disarm()
    project.write(
        INLINE
        % """sh("ship a")
        assert os.spawnv(os.P_WAIT, real, ["ship"]) != 0
        with pytest.raises(FileNotFoundError):
            subprocess.run(["/bin/pod"])
        with pytest.raises(PermissionError):
            os.posix_spawn(real, ["ship"], {})"""
    )
    says = ["os.posix_spawn was about to run the real", "1 failed in"]
    project.run(says=says, code=1, SEAL="off")


def test_the_calls_of_fixtures_are_verified_too(project):
    source = """
        @pytest.fixture
        def cluster():
            sh("ship up")
            yield
            sh("ship down")
        @pytest.mark.cli_replay("ship")
        def test_a(cluster, cli_replay):
            sh("ship use")
            assert [call["argv"][1] for call in cli_replay.calls] == ["up", "use"]
        """
    project.record(source)
    project.run()
    project.write(source.replace('sh("ship down")', "pass"))
    project.run(says=["ship down", "1 error"], code=1)


def test_scenarios_stack_and_leave_the_environment_as_it_was(project):
    project.disarm()
    (project.root / "b.yaml").write_text(
        "{meta: {name: b}, steps: [{match: {argv: [ship]}, respond: {stdout: b}}]}"
    )
    project.write(
        INLINE
        % """assert sh("ship a") == "fake"
        cli_replay.use("b.yaml")
        assert sh("ship") == "b"
        assert not cli_replay.recording
    def without_pytest():
        return {name: os.environ[name] for name in os.environ if "PYTEST" not in name}
    BEFORE = without_pytest()
    def test_b():
        assert without_pytest() == BEFORE"""
    )
    project.run("--cli-record=all", says=["2 passed"])


def test_a_bad_scenario_is_explained(project):
    project.write((INLINE % "pass").replace("stdout", "stdot"))
    project.run(says=["stdot", "1 failed in"], code=1)


def test_every_verdict_reaches_the_results_database_and_a_skip_is_none(project):
    project.write(
        """
        SCENARIO = {"meta": {"name": "n"}, "steps": [{"match": {"argv": ["ship"]}}]}
        def test_elsewhere(cli_replay, monkeypatch, tmp_path):
            monkeypatch.chdir(tmp_path)
            cli_replay.use(SCENARIO)
            sh("ship")
        def test_skipped(cli_replay):
            cli_replay.use(SCENARIO)
            pytest.skip()
        """
    )
    project.run(says=["1 passed, 1 skipped"], CLI_REPLAY_RESULTS="results.db")
    report = ["cli-replay", "report", project.root / "results.db"]
    done = subprocess.run(report, check=True, capture_output=True, text=True)
    assert "1 passed" in done.stdout + done.stderr


@pytest.mark.parametrize(
    "call",
    [
        "os.system('ship a')",
        "os.waitpid(os.posix_spawnp('ship', ['ship', 'a'], os.environ), 0)",
    ],
)
def test_a_changed_path_hides_no_intercept_from_the_os_module(project, call):
    project.disarm()
    project.write(INLINE % f"monkeypatch.setenv('PATH', os.environ['TOOLS']); {call}")
    project.run()


@pytest.mark.parametrize(
    "call",
    [
        "os.system(f'{real} a')",
        "sh(f'true && if A=b \"{real}\" a; then :; fi')",
        "sh(f'x=$(2>/dev/null exec {real})')",
        "subprocess.run(['sh', '-ec', './ship'], cwd=os.environ['TOOLS'])",
    ],
)
def test_unsealed_shell_code_that_starts_the_real_tool_is_refused(project, call):
    project.disarm()
    project.write(INLINE % call)
    project.run(says=["was about to run the real", "1 failed in"], code=1, SEAL="off")


def test_shell_code_may_mention_the_real_tool(project):
    project.disarm()
    code = "ls {real} '; {real}' # ; {real}\\n/bin/pod; ship a; cat <<E\\n{real}\\nE"
    project.write(INLINE % f'sh(f"{code}")')
    project.run()


@pytest.mark.parametrize(
    "change",
    [
        "monkeypatch.setenv('PATH', '/first', prepend=':')",
        "os.environ['PATH'] += ':/last'",
    ],
)
def test_a_scenario_lasts_through_the_clean_up_and_no_longer(project, change):
    project.disarm()
    project.write(f"""
        @pytest.fixture
        def cluster():
            yield
            assert sh("ship down") == "fake"
        def test_a(monkeypatch, cluster, cli_replay):
            down = dict(match=dict(argv=["ship", "down"]), respond=dict(stdout="fake"))
            cli_replay.use(dict(meta=dict(name="n"), stubs=[down]))
            {change}
        def test_b():
            assert "cli-replay" not in os.environ["PATH"]
        """)
    project.run(says=["2 passed"])


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has the seal")
@pytest.mark.parametrize(
    "call",
    [
        "subprocess.run(['timeout', '9', real, 'a'])",
        "sh(f'PATH={os.path.dirname(real)}; ship a')",
        "os.system(f'{real} a')",
        "os.spawnv(os.P_WAIT, real, ['ship', 'a'])",
        "os.waitpid(os.posix_spawnp('env', ['env', real, 'a'], {}), 0)",
    ],
)
def test_the_programs_that_a_test_starts_are_sealed(project, call):
    project.disarm()
    project.write(INLINE % call)
    project.run()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has the seal")
def test_a_background_job_stays_sealed_and_keeps_its_session(project):
    project.disarm()
    job = "sleep .2; {real} a; exec >/dev/null; until [ -e end ]; do sleep .1; done"
    project.write(INLINE % f"assert sh(f'({job}) &') == 'fake'")
    try:
        project.run(says=["still running in the session"], sessions_left=1)
    finally:
        (project.root / "end").touch()


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_workers_are_inside_the_session_of_their_test(project, method):
    project.disarm()
    project.write(f"""
        import multiprocessing
        def in_worker(script):
            with multiprocessing.get_context("{method}").Pool(1) as pool:
                return pool.apply(sh, [script])
        def test_first():
            in_worker("true")
        @pytest.mark.parametrize("word", ["one", "two"])
        def test_a(cli_replay, word):
            step = dict(match=dict(argv=["ship"]), respond=dict(stdout=word))
            cli_replay.use(dict(meta=dict(name="n"), steps=[step]))
            assert in_worker("ship") == word
        """)
    project.run(says=["3 passed"])


def test_a_thread_that_outlives_its_test_fails_the_run(project):
    project.disarm()
    project.write("""
        import threading
        go = threading.Event()
        thread = threading.Thread(target=lambda: (go.wait(), sh("ship late")))
        def test_a(cli_replay):
            cli_replay.use({"meta": {"name": "n", "intercept": ["ship"]}})
            thread.start()
        def test_b():
            go.set()
            thread.join()
        """)
    project.run(says=["left running", '"ship", "late"'], code=1)
