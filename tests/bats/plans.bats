# shellcheck disable=SC2016 # The lines of a plan are expanded at the call.
bats_require_minimum_version 1.5.0
eval "$(cli-replay init bats)"

@test "each line serves one call, in order, and commands are independent" {
    stub ship 'a : echo first' 'a : exit 3'
    stub pack ': echo packed'
    [ "$(pack)" = packed ]
    [ "$(ship a)" = first ]
    run -3 ship a
    unstub ship
    unstub pack
}

@test "lines can be added after calls, and a newline starts another" {
    stub ship 'a : echo 1'
    ship a
    stub ship $'b : echo 2\nc : echo 3'
    [ "$(ship b && ship c)" = $'2\n3' ]
    unstub ship
}

@test "the left side is shell words and no globs" {
    cd "$BATS_TEST_TMPDIR"
    stub ship "'a b' \"\" c\\ d b* {{.ID}} : true" 'b* $HOME : true' 'b* : true'
    ship 'a b' '' 'c d' 'b*' '{{.ID}}'
    ship 'b*' "$HOME"
    run -1 ship bin
    run -1 unstub ship
    [[ $output == *'line 3'* && $output != *'line '[12]* ]]
}

@test "words are expanded in the environment of the call" {
    stub ship '$WORDS "$WORDS" $(echo c) {d,e} $'"'f\\ng'"' : cat'
    [ "$(echo input | WORDS='a b' ship a b 'a b' c d e $'f\ng')" = input ]
    unstub ship
}

@test "words that bash cannot read take no call" {
    stub ship "'a : true" 'a; touch "$BATS_TEST_TMPDIR/made" : true'
    run -1 ship a
    run -1 ship a
    [ -z "$output" ]
    [ ! -e "$BATS_TEST_TMPDIR/made" ]
    run -1 unstub ship
    [[ $output == *'bash cannot expand the words'* ]]
}

@test "a star is exactly one argument" {
    stub ship 'a * : echo "$2"' 'a \* : true' 'a * : true' 'a * : true'
    [ "$(ship a 'b c')" = 'b c' ]
    ship a ''
    run -1 ship a
    run -1 ship a b c
}

@test "a line may take any arguments, or none" {
    stub ship 'echo $#' '::echo a : b' ': echo a : b' ': true' 'a : '
    [ "$(ship a b)" = 2 ]
    [ "$(ship c)" = 'a : b' ]
    [ "$(ship)" = 'a : b' ]
    run -1 ship a
    ship a
}

@test "the command has the arguments, variables, folder and streams of the call" {
    stub ship 'echo "$1 $STAGE $PWD $(cat)"; echo note >&2; echo more >&7'
    cd /
    STAGE=prod run --separate-stderr ship $'$(false) \xff' <<<input 7>"$BATS_TEST_TMPDIR/7"
    [ "$output" = $'$(false) \xff prod / input' ]
    [ "${stderr-}" = note ]
    [ "$(cat "$BATS_TEST_TMPDIR/7")" = more ]
}

@test "stdin is left to the command, and its signal reaches the caller" {
    stub ship 'a : true' 'b : true' 'yes' 'kill -TERM $$'
    while read -r word; do ship "$word"; done <<<$'a\nb'
    [ "$(ship 2>&1 | head -1)" = y ]
    run -143 ship
    unstub ship
}

@test "a wrong call is silent and uses up its line, and unstub explains" {
    stub ship 'to production : true' 'wait : true' 'report : true'
    run -1 ship to 'the moon'
    [ -z "$output" ]
    ship wait
    run -1 unstub ship
    [ "$output" = "cli-replay: ship did not follow its plan
  line 1: to production : true
    called as: ship to 'the moon'
    argument 2 is 'the moon', but the line has production
  line 3: report : true
    never called" ]
}

@test "a call with no line left fails, even if a line comes later" {
    stub ship
    run -1 ship a
    [ -z "$output" ]
    stub ship 'a : true'
    ship a
    run -1 unstub ship
    [[ $output == *'no line was left'*'called as: ship a'* ]]
}

@test "an explanation shows no password or well-known token" {
    token=ghp_$(printf 'f00dFace1%.0s' 1 2 3 4)
    stub ship "--password hunter2hunter2 $token : true"
    run -1 ship --password swordfish1234 "$token"
    run -1 unstub ship
    [[ $output != *hunter2* && $output != *swordfish* && $output != *f00dFace* ]]
}

@test "unstub removes the stub, also in a subshell, and the next plan is new" {
    stub ship 'a : true' 'b : true'
    ship a
    [ -x "$BATS_TEST_TMPDIR/bin/ship" ]
    run -1 unstub ship
    [ ! -e "$BATS_MOCK_BINDIR/ship" ]
    (stub ship 'c : true')
    ship c
    unstub ship
    [ "$(ship)" = REAL ]
}

@test "an unknown name fails unless it may be missing" {
    run -1 unstub ship
    [ "$output" = 'ship is not stubbed' ]
    unstub --allow-missing ship
    stub ship ': true'
    run -1 unstub --allow-missing ship
}

@test "a stub that is never unstubbed fails nothing" {
    stub ship ': true'
}

@test "and the next test does not have it" {
    [ "$(ship)" = REAL ]
}

@test "any file name can be stubbed" {
    for name in 'a b' A.EXE 7z ёж -x --help '$(a)'; do
        stub "$name" '-- --help : echo "$0"'
        [ "$("$name" -- --help)" = "$name" ]
        unstub "$name"
    done
}

@test "bad usage names its cause" {
    run -1 stub
    [[ $output == *'usage: stub'* ]]
    run -1 unstub a b
    [[ $output == *'usage: unstub'* ]]
    run -1 stub ../ship true
    [[ $output == *'path separator'* ]]
}
