setup() {
    example=$BATS_TEST_DIRNAME/../kubectl-rollout
    eval "$(cli-replay run "$example/scenario.yaml")"
}

teardown() {
    # bats replaces the EXIT trap, so the session is removed here.
    local verdict=0
    cli-replay verify || verdict=$?
    cli-replay clean
    return "$verdict"
}

@test "deploy waits for the pods" {
    run "$example/deploy.sh" 1.4.0
    [ "$status" -eq 0 ]
    [ "${lines[1]}" = "web is ready after 2 retries" ]
}
