# shellcheck shell=bash disable=SC2154
# stub, stub_repeated and unstub for bats. The code before this sets _cli_replay_program.
# bats runs a trap before every command, so the work is left to the program.

# Outside a test, as in setup_file, there is no folder for stubs.
BATS_MOCK_TMPDIR=${BATS_TEST_TMPDIR-}
BATS_MOCK_BINDIR=${BATS_MOCK_TMPDIR:+$BATS_MOCK_TMPDIR/bin}

# The plans lie outside the test's folder, which the script under test may empty. Their folder has
# the stubs too, and follows on PATH, so that even then no real tool runs.
_cli_replay_stubs=${BATS_RUN_TMPDIR:-$BATS_MOCK_TMPDIR}/cli-replay-stubs/${BATS_SUITE_TEST_NUMBER:-0}-${BATS_TEST_TRY_NUMBER:-1}
PATH=${BATS_MOCK_BINDIR:+$BATS_MOCK_BINDIR:$_cli_replay_stubs/programs:}$PATH

stub() { _cli_replay_stub bats-stub "$@"; }

stub_repeated() { _cli_replay_stub bats-stub-repeated "$@"; }

_cli_replay_stub() {
    # The test may have put other folders in front. Setting PATH also makes bash forget where it
    # last found the real tool.
    PATH=${BATS_MOCK_BINDIR:+$BATS_MOCK_BINDIR:$_cli_replay_stubs/programs:}${PATH#"$BATS_MOCK_BINDIR:$_cli_replay_stubs/programs:"}
    "$_cli_replay_program" "$1" -- "$_cli_replay_stubs" "$BATS_MOCK_BINDIR" "${BATS_OUT-}" "${@:2}"
}

unstub() {
    # shellcheck disable=SC2269 # This makes bash forget where it found the stub.
    PATH=$PATH
    "$_cli_replay_program" bats-unstub -- "$_cli_replay_stubs" "$BATS_MOCK_BINDIR" "${BATS_OUT-}" "$@"
}
