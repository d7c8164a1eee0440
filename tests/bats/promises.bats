# shellcheck disable=SC2016 # The lines of a plan are expanded at the call.
# shellcheck disable=SC2030,SC2031 # Each test means its PATH for itself alone.
bats_require_minimum_version 1.5.0

setup() {
    eval "$(cli-replay init bats)"
    real=$(command -v ship)
}

@test "a stub hides a tool that bash has found before, or that was put in front" {
    PATH=${real%/*}:$PATH
    ship || true
    stub ship ': echo stubbed'
    [ "$(ship)" = stubbed ]
}

@test "a call needs no variable" {
    stub ship 'a : ship b' 'b : echo stubbed'
    [ "$(env -i PATH="${real%/*}" "$BATS_MOCK_BINDIR/ship" a)" = stubbed ]
    unstub ship
}

@test "a real folder before the stubs does not reach the command of a line" {
    stub ship 'a : ship b' 'b : echo stubbed'
    [ "$(PATH=${real%/*}:$PATH "$BATS_MOCK_BINDIR/ship" a)" = stubbed ]
    unstub ship
}

@test "a real folder that has only another stubbed command does not reach it either" {
    stub pack ': ship'
    stub ship ': echo stubbed'
    [ "$(PATH=${real%/*}:$PATH pack)" = stubbed ]
    unstub pack
    unstub ship
}

@test "a link to a stub, a copy of it and another first argument are the stub" {
    stub ship true true true
    cd "$BATS_TEST_TMPDIR"
    ln -s "$BATS_MOCK_BINDIR/ship" alias
    cp "$BATS_MOCK_BINDIR/ship" ship
    ./alias
    ./ship
    (exec -a cli-replay ship schema)
    unstub ship
}

@test "a script that empties the folder of the test is still stubbed and judged" {
    stub ship 'a : echo stubbed'
    rm -r "${BATS_TEST_TMPDIR:?}"/*
    [ "$(bash -c 'ship a; ship b')" = stubbed ]
    run -1 unstub ship
    [[ $output == *'called as: ship b'* ]]
}

@test "a call that cannot be noted fails unstub" {
    stub ship ': true'
    ship
    run -1 bash -c 'ulimit -f 0; ship again'
    run -1 unstub ship
    [[ $output == *'a call could not be noted'* ]]
}

@test "parallel calls take one line each" {
    for number in {1..40}; do
        stub ship "echo $number"
    done
    [ "$(for _ in {1..40}; do ship & done | sort -n)" = "$(seq 40)" ]
    unstub ship
}

@test "background jobs can stub one name at once" {
    jobs=()
    for _ in {1..20}; do
        stub ship true &
        jobs+=($!)
    done
    for job in "${jobs[@]}"; do wait "$job"; done
    for _ in {1..20}; do ship; done
    unstub ship
}

@test "a command that calls its own name takes the next line" {
    stub ship ship
    run -1 ship
    [ -z "$output" ]
    run -1 unstub ship
}

@test "bash and the usual utilities can be stubbed" {
    names=(bash sh env rm ln mkdir tr)
    for name in "${names[@]}"; do stub "$name"; done
    stub ship '$HOME : echo stubbed'
    run ship "$HOME"
    for name in "${names[@]}"; do unstub "$name"; done
    [ "$output" = stubbed ]
}

@test "an unset variable in a line is no wildcard" {
    stub ship '"$NO_SUCH_NAME" : true'
    run -1 ship a
    run -1 unstub ship
}

@test "stubs work under nounset, and in a folder of the test's choice" {
    set -u
    BATS_MOCK_BINDIR="$BATS_TEST_TMPDIR/it's \$here"
    stub ship ': true'
    [ "$(command -v ship)" = "$BATS_MOCK_BINDIR/ship" ]
    ship
    unstub ship
    set +u
}

@test "a folder that cannot go on PATH is refused" {
    BATS_MOCK_BINDIR=$BATS_TEST_TMPDIR/a:b
    run -1 stub ship true
    [[ $output == *'on PATH'* ]]
}

@test "a stub and a session work side by side" {
    cd "$BATS_TEST_TMPDIR"
    echo '{meta: {name: a}, steps: [{match: {argv: [pack]}, respond: {run: ship b}}]}' >s.yaml
    stub ship 'a : pack' 'b : echo stubbed'
    [ "$(cli-replay exec s.yaml -- ship a)" = stubbed ]
    unstub ship
}
