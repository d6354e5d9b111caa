# shellcheck shell=sh
# What the tests of the apps share. They run in a temporary directory, on the default device.
set -u
data=$(cd "${srcdir:?}/data" && pwd)
export data
build=$PWD
PATH=$build/apps:$PATH
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch" || exit 99

fail() {
    echo "FAILED: $*"
    cat err
    exit 1
}

# expect STATUS WORDS COMMAND...: it ends so, with these words on standard error. Its output is `out`.
expect() {
    status=$1 words=$2
    shift 2
    "$@" >out 2>err
    found=$?
    [ "$found" = "$status" ] || fail "$* ended with $found, not $status"
    [ -z "$words" ] || holds err "$words"
}

holds() {
    grep -qF -- "$2" "$1" || fail "$1 lacks \"$2\": $(head -c 1000 "$1")"
}

same() {
    cmp "$1" "$2" || fail "$1 and $2 differ"
}

absent() {
    [ ! -e "$1" ] || fail "$1 exists"
}

# array_is FILE NUMBERS...: a Matrix Market array holds these, to six decimals.
array_is() {
    file=$1
    shift
    grep -v '^%' "$file" | awk -v expected="$*" '
        BEGIN { count = split(expected, want) }
        NR > 1 { for (f = 1; f <= NF; f++) if (!(($f - want[++k]) ^ 2 < 1e-12)) wrong++ }
        END { exit wrong || k != count }' || fail "$file is not $*: $(head -20 "$file")"
}

# A x = b, with x = (1, 2, 3).
cat >A.mtx <<END
%%MatrixMarket matrix coordinate real symmetric
3 3 5
1 1 4
2 1 -1
2 2 4
3 2 -1
3 3 4
END
printf '%%%%MatrixMarket matrix array real general\n3 1\n2\n4\n10\n' >b.mtx
